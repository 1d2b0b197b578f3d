"""Finding the terms that a source holds, in any inflection."""

from collections.abc import Iterable
from dataclasses import dataclass

import regex

from engine.languages import LanguagePair
from engine.memory.terms import Term
from engine.models.vocabulary import Span
from engine.terms.grammar import term_forms
from engine.text.lexicon import WORD, fold, lemma, stem


@dataclass(frozen=True)
class Occurrence:
    span: Span
    choices: list[Term]
    """The term in force, then its synonyms in the glossary. There may be none."""
    forbidden: list[Term]
    is_in_own_number: bool
    """Singular like the term's source, or plural like it."""

    @property
    def term(self) -> Term:
        return self.choices[0]


class Termbase:
    def __init__(self, pair: LanguagePair, terms: Iterable[Term]) -> None:
        """`terms` come weakest first."""
        self._pair = pair
        self._by_key: dict[tuple[str, ...], list[Term]] = {}
        self._longest = 0
        for term in terms:
            self.add(term)

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def _key(self, text: str) -> tuple[str, ...]:
        return tuple(lemma(word, self._pair.bases[0]) for word in WORD.findall(text))

    def add(self, term: Term) -> None:
        """It outranks those before it, except that the glossary outranks all learnt terms."""
        held = self._by_key.setdefault(key := self._key(term.source), [])
        held.insert(0, term)
        held.sort(key=lambda each: each.entry_id is not None)
        self._longest = max(self._longest, len(key))

    def remove(self, entries: set[int]) -> None:
        for held in self._by_key.values():
            held[:] = [term for term in held if term.entry_id not in entries]

    def taught_by(self, entry: int) -> list[Term]:
        own = (held for held in self._by_key.values() if any(term.entry_id == entry for term in held))
        return [term for held in own for term in self._in_force(held) if term.entry_id == entry]

    def all_for(self, source: str) -> list[Term]:
        return self._by_key.get(self._key(source), [])

    @staticmethod
    def _in_force(held: list[Term]) -> list[Term]:
        """Forbidden ones last."""
        forbidden, allowed = ([term for term in held if term.forbidden == each] for each in (True, False))
        barred = {"", *(term.target.casefold() for term in forbidden)}
        listed = [term for term in allowed if term.entry_id is None]
        return (listed or [term for term in allowed[:1] if term.target.casefold() not in barred]) + forbidden

    def listed(self) -> list[Term]:
        return [term for key in sorted(self._by_key) for term in self._in_force(self._by_key[key])]

    def find(self, text: str) -> list[Occurrence]:
        """From left to right; a longer term hides those inside it."""
        words, keys = list(WORD.finditer(text)), self._key(text)
        found, first = [], 0
        while first < len(words):
            for size in range(min(self._longest, len(words) - first), 0, -1):
                if choices := self._in_force(self._by_key.get(keys[first : first + size], [])):
                    span = words[first].start(), words[first + size - 1].end()
                    if _gaps(text[slice(*span)]) == _gaps(choices[0].source):
                        allowed, forbidden = ([t for t in choices if t.forbidden == each] for each in (False, True))
                        in_own_number = fold(text[: span[1]][-2:]) == fold(choices[0].source[-2:])
                        found.append(Occurrence(span, allowed, forbidden, in_own_number))
                        first += size - 1
                        break
            first += 1
        return found

    def uses(self, occurrence: Occurrence, target: str) -> int:
        """How often a translation has the term or a synonym: inflected, or as part of a compound."""
        language = self._pair.bases[1]
        return sum(
            max(
                count_term(form, target, language)
                for form in [term.target, *term_forms(term.target, language, occurrence.is_in_own_number)]
            )
            for term in occurrence.choices
        )

    def forbidden_in(self, occurrence: Occurrence, target: str) -> list[Span]:
        """As whole words, in any inflection, and not as part of a term that is allowed."""

        def places(terms: list[Term]) -> list[Span]:
            forms = {
                form
                for term in terms
                for own_number in (True, False)
                for form in [term.target, *term_forms(term.target, self._pair.bases[1], own_number)]
            }
            return (
                [each.span() for each in regex.finditer(r"(?i)(?<!\w)\L<forms>(?!\w)", target, forms=forms)]
                if forms
                else []
            )

        if not (found := places(occurrence.forbidden)):
            return []
        allowed = places(occurrence.choices)
        return [span for span in found if not any(start <= span[0] and span[1] <= end for start, end in allowed)]


def _gaps(text: str) -> list[str]:
    """The punctuation between words; a hyphen counts as a space."""
    return [gap.replace("-", " ").strip() for gap in WORD.split(text)[1:-1]]


def count_term(term: str, text: str, language: str) -> int:
    wanted, words = WORD.findall(term), WORD.findall(text)

    def fits(ours: str, theirs: str) -> bool:
        if fold(ours) in fold(theirs):
            return len(ours) > 3 or len(theirs) <= len(ours) + 1
        return (len(wanted) > 1 or ours.islower() or ours.endswith("er")) and stem(ours, language) == stem(
            theirs, language
        )

    if not wanted:
        return text.count(term)
    return sum(
        all(map(fits, wanted, words[i : i + len(wanted)], strict=False)) for i in range(len(words) - len(wanted) + 1)
    )
