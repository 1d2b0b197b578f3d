"""The lines under the editor that say where a draft came from."""

import re
from typing import TYPE_CHECKING

from rich.text import Text

from workbench.display import one_line

if TYPE_CHECKING:
    from engine import Draft
    from engine.memory.fuzzy import Match


def _whole_words(draft: "Draft") -> list[str]:
    """As the eye divides them, so that I.E. is not listed as I and E."""
    starts = [start for start, _ in draft.memory_words()]
    return [
        word[0] for word in re.finditer(r"\S+", draft.text) if any(word.start() <= each < word.end() for each in starts)
    ]


def describe(draft: "Draft | None", matches: list["Match"]) -> Text:
    """`draft` is None when the editor holds the translator's own text."""
    lines = []
    if draft and draft.match:
        lines.append(Text.assemble(("Exact match", "bold"), f" from the memory (entry {draft.match.id}) · λ 1.00"))
    elif draft and draft.text:
        words = " ".join(_whole_words(draft))
        origin = Text.assemble("From the memory: ", (one_line(words), "bold")) if words else Text("From the model")
        lines.append(Text.assemble(f"λ {draft.weight:.2f} · ", origin))
    if draft and draft.doubts:
        lines.append(Text(f"! Check: {'; '.join(draft.doubts)}", "bold"))
    for match in [] if draft and draft.match else matches:
        pair = one_line(f"{match.entry.source} → {match.entry.target}")
        lines.append(Text.assemble((f"{match.score}% match", "bold"), f" {pair}"))
    return Text("\n").join(lines)
