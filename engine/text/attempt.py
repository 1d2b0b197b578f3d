"""One try at translating a sentence: what the decoder wrote, repaired, and turned back into the user's text."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import regex

from engine.arrays import Floats
from engine.decoding.hypothesis import Hypothesis
from engine.models.vocabulary import UNKNOWN
from engine.text.alignment import Alignment
from engine.text.case import has_needless_capital, lower
from engine.text.lexicon import guess_letter, per_million
from engine.text.marks import place_marks
from engine.text.numbers import check_numbers
from engine.text.plain import Mark
from engine.text.rendering import Rendering
from engine.text.sentence import STAND_IN, Sentence
from engine.text.spans import Kind, find_protected

_LETTERS, _LETTERS_BEFORE = regex.compile(r"\w*"), regex.compile(r"(?r)\w*")
_QUOTES = regex.compile(r'^\s*["„“«]\s*|\s*["“”»](?=\W{0,2}$)')
_SMALL_START, _FULL_STOP = regex.compile(r"\p{Ll}+\b"), regex.compile(r"(?:\p{L}{5}|\))\.$")
"""A shorter word before the stop may be an abbreviation."""
_OPEN_BRACKET = regex.compile(r"\([^()]+(?=[.,;]$)")
_SPARE_SPACES = regex.compile(r"^ +| +$|(?<= ) +")


def _occurrences(required: str, text: str) -> list[regex.Match[str]]:
    return list(regex.finditer(regex.escape(required) + (r"(?!\d)" if required[-1].isdigit() else ""), text))


@dataclass
class Attempt:
    sentence: Sentence
    hypothesis: Hypothesis
    typed: int = 0
    """How many of the characters that its tokens spell were typed by the translator."""
    edited: bool = False
    """It spells an earlier attempt's text, and so has no quotation marks of our making."""
    rendering: Rendering = field(init=False)
    lost_character: bool = field(init=False, default=False)
    wrong_number: bool = field(init=False)
    missing: list[str] = field(init=False)

    def __post_init__(self) -> None:
        """Make the repairs that need no second try. The text stays as the model sees it, with stand-ins."""
        sentence, self.rendering = self.sentence, Rendering()
        rendering = self.rendering
        for text, choice in zip(
            sentence.vocabulary.spell(self.hypothesis.tokens), self.hypothesis.choices, strict=True
        ):
            rendering.append(text, choice)
        rendering.typed = self.typed
        if sentence.quoted and not self.edited:
            rendering.edit((*quote.span(), "") for quote in _QUOTES.finditer(rendering.text))
        self._spell_unknown()
        self._drop_invented_codes()
        rendering.edit((*spaces.span(), "") for spaces in _SPARE_SPACES.finditer(rendering.text))
        if "…" in sentence.shown:
            rendering.edit((*dots.span(), "…") for dots in regex.finditer(r"\.\.\.", rendering.text))
        self._leave_open()
        self._close_bracket()
        numbers = check_numbers(self._without_codes(sentence.shown), self._without_codes(rendering.text), sentence.pair)
        rendering.edit(numbers.edits)
        self.wrong_number = numbers.wrong
        counts = Counter(sentence.required)
        self.missing = [text for text in counts for _ in range(counts[text] - len(_occurrences(text, rendering.text)))]

    def _leave_open(self) -> None:
        """A model makes a whole sentence of a clause or a list item. Its capital and its full stop go again."""
        rendering, shown = self.rendering, self.sentence.shown
        if self.edited or not rendering.text:
            return
        has_own_start = not rendering.typed and not rendering.overruled(0, 1) and _SMALL_START.match(shown)
        if has_own_start and has_needless_capital(rendering.text, self.sentence.pair.bases[1]):
            rendering.replace(0, 1, lower(rendering.text[0]))
        end, mark = len(rendering.text), shown[-1] * (shown[-1] in ",;")
        has_own_stop = _FULL_STOP.search(rendering.text, rendering.typed) and not rendering.overruled(end - 1, end)
        if has_own_stop and (mark or self.sentence.goes_on):
            rendering.replace(end - 1, end, mark)

    def _close_bracket(self) -> None:
        """A bracket from the memory stays open, since the model sees none to close in the source."""
        rendering, shown = self.rendering, self.sentence.shown
        found = _OPEN_BRACKET.search(rendering.text, rendering.typed)
        if found and shown.count("(") == shown.count(")") and rendering.text.count("(") > rendering.text.count(")"):
            rendering.replace(found.end(), found.end(), ")")

    def _without_codes(self, text: str) -> str:
        for required in self.sentence.required:
            text = text.replace(required, "_" * len(required))
        return text

    def _spell_unknown(self) -> None:
        start = 0
        while (at := self.rendering.text.find(UNKNOWN, start)) >= 0:
            text = self.rendering.text
            character = self._unknown_between(_LETTERS_BEFORE.match(text, 0, at)[0], _LETTERS.match(text, at + 1)[0])  # type: ignore[index]
            self.lost_character |= not character
            self.rendering.replace(at, at + 1, character)
            start = at + len(character)

    def _unknown_between(self, before: str, after: str) -> str:
        """What an unknown token stood for: a character of the source, a letter that makes a word, or a quote."""
        sentence, text = self.sentence, self.rendering.text
        shown, language = sentence.shown, sentence.pair.bases[1]
        lacking = sentence.vocabulary.unreadable(shown)
        unused = [each for each in shown if each in lacking and text.count(each) < shown.count(each)]
        if (before or after) and (fitting := [each for each in unused if before[-2:] + each + after[:2] in shown]):
            return fitting[0]
        is_whole_word = not before and after[:1].isupper() and per_million(after, language, rare=True) > 0
        letter = "" if is_whole_word else guess_letter(before, after, language)
        if unused and not (letter and (before + after).isalpha()):
            return unused[0]
        opening = "" if before else "".join(regex.findall(r"\p{Pi}", shown)[:1])
        return letter or (opening if opening not in text else "")

    def _drop_invented_codes(self) -> None:
        """A placeholder too many breaks a program as surely as one too few."""
        shown, text = self.sentence.shown, self.rendering.text
        codes = [(span.start, span.end) for span in find_protected(text) if span.kind is Kind.PLACEHOLDER]
        codes += [name.span() for name in STAND_IN.finditer(text)]
        seen, edits = Counter[str](), []
        for start, end in codes:
            seen[code := text[start:end]] += 1
            if seen[code] > len(_occurrences(code, shown)) and start >= self.rendering.typed:
                edits.append((start, end, ""))
        self.rendering.edit(edits)

    @cached_property
    def attention(self) -> Floats:
        """[target tokens, S]"""
        width = len(self.sentence.source.tokens)
        return np.array([choice.attention[:width] for choice in self.hypothesis.choices]).reshape(-1, width)

    @property
    def stopped_early(self) -> bool:
        """It ended with the end of the source unread, as models do at a full stop that only marks an abbreviation."""
        coverage = self.attention[:-1, self.sentence.source.words].sum(0)
        has_ended = self.hypothesis.tokens[-1:] == (self.sentence.vocabulary.end,) and len(self.hypothesis.tokens) > 1
        return has_ended and bool(coverage[-5:].mean() < 0.6 * coverage.mean())

    def align(self) -> Alignment:
        rows = {id(choice): row for row, choice in enumerate(self.hypothesis.choices)}
        owners = np.array([rows.get(id(owner), 0) for owner in self.rendering.owners], np.int64)
        return Alignment.of(self.sentence, self.rendering.text, owners, self.attention)

    def finish(self, marks: list[Mark]) -> Rendering:
        """The user's text: nothing missing, capitals and tags in place, originals for the stand-ins. Call it once."""
        sentence, rendering = self.sentence, self.rendering
        for required in self.missing:
            self._insert(required)
        for first, last in sentence.shouted_runs:
            if run := self.align().counterpart((sentence.shown_offset(first), sentence.shown_offset(last))):
                self._shout(*run)
        if sentence.shouted:
            self._shout(0, len(rendering.text))
        names = [name for name in STAND_IN.finditer(rendering.text) if name[0] in sentence.stand_ins]
        edits = [(*sentence.unpadded(name), sentence.stand_ins[name[0]]) for name in names]
        if marks:
            codes = [code for required in sentence.required for code in _occurrences(required, rendering.text)]
            for start, end, text in place_marks(sentence, marks, rendering.text, self.align()):
                moved = next((code.end() for code in codes if code.start() < start < code.end()), start)
                moved = max(moved, rendering.typed)
                edits.append((moved, moved + (end - start) * (moved == start), text))
        rendering.edit(edits)
        return rendering

    def _shout(self, start: int, end: int) -> None:
        prose = self._without_codes(self.rendering.text)
        self.rendering.edit((i, i + 1, prose[i].upper()) for i in range(start, end) if prose[i].islower())

    def _insert(self, required: str) -> None:
        """Put a span that the model dropped after the translation of the word before it."""
        shown, rendering = self.sentence.shown, self.rendering
        alignment, at = self.align(), shown.rfind(required)
        before = [word for word in alignment.source if word[1] <= at]
        place = alignment.counterpart(before[-1]) if before else None
        if place or rendering.typed:
            offset = place[1] if place else 0
            offset = offset if offset >= rendering.typed else len(rendering.text)
            rendering.replace(offset, offset, " " + required)
        else:
            rendering.replace(0, 0, required + " " * bool(rendering.text))
