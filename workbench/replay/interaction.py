"""Measures of what a translator feels, beside the corpus scores."""

from collections import Counter
from collections.abc import Callable, Sequence
from os.path import commonprefix

from engine.text.lexicon import WORD, is_content


def recalls(drafts: Sequence[str], references: Sequence[str], language: str) -> tuple[float | None, float | None]:
    """R0 and R1 (Simianer et al. 2019): percent of content words drafted on their first and second appearance."""
    appearances, wanted, found = Counter[str](), Counter[int](), Counter[int]()
    for draft, reference in zip(drafts, references, strict=True):
        drafted = set(WORD.findall(draft))
        for word in {word for word in WORD.findall(reference) if is_content(word, language)}:
            wanted[appearances[word]] += 1
            found[appearances[word]] += word in drafted
            appearances[word] += 1
    first, second = (100 * found[n] / wanted[n] if wanted[n] else None for n in (0, 1))
    return first, second


def actions(draft: str, reference: str, complete: Callable[[str], str]) -> int:
    """Keystrokes and mouse actions to reach the reference (Barrachina et al. 2009).

    The user moves to the first wrong character unless already there, types it, and gets a new completion.
    Accepting costs one action, and cuts off anything past the reference's end.
    """
    count, cursor = 1, 0
    while (agreed := len(commonprefix([draft, reference]))) < len(reference):
        count += 1 + (agreed != cursor)
        cursor = agreed + 1
        draft = complete(reference[:cursor]) if cursor < len(reference) else reference
    return count
