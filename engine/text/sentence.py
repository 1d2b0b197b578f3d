"""One sentence as the model is shown it: stand-ins for what it would damage, and ordinary letter case."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
import regex

from engine.arrays import Ints
from engine.languages import LanguagePair
from engine.memory.passages import Source
from engine.models.vocabulary import Span, Vocabulary
from engine.text import case
from engine.text.lexicon import WORD, is_content, is_name
from engine.text.numbers import NUMBER, digits
from engine.text.plain import INLINE_CODE, OBJECT, Plain
from engine.text.spans import Kind, Protected, find_protected

STAND_IN = regex.compile(r"X\d+")
_BETWEEN_WORDS = regex.compile(r"(?<=\w) [\w–—]")
_PLACEHOLDER_OR_NAME = (Kind.PLACEHOLDER, Kind.NAME)


def _digest(text: str) -> int:
    return zlib.crc32(text.casefold().encode(errors="replace")) or 1


def _clings(span: Protected, text: str) -> tuple[bool, bool]:
    """On which sides a stand-in needs a space that the text lacks, so that the words beside it can be read."""
    before, after = text[max(span.start - 1, 0) : span.start], text[span.end : span.end + 1]
    is_code = bool(INLINE_CODE.fullmatch(span.text))
    return is_code and before.isalnum(), after.isdigit() or (is_code and after.isalpha())


@dataclass(frozen=True)
class Sentence:
    plain: Plain
    span: Span
    vocabulary: Vocabulary
    pair: LanguagePair
    cautious: bool = False
    """Give stand-ins even to what the model usually copies."""
    quoted: bool = False
    """Show it in quotation marks, which keeps a small model from taking it for the start of a story."""

    def part(self, start: int, end: int) -> Sentence:
        return replace(self, span=self.plain.trimmed(start, end))

    @property
    def goes_on(self) -> bool:
        """Whether it was cut between two words."""
        return bool(_BETWEEN_WORDS.match(self.plain.text, self.span[1]))

    @cached_property
    def _spans(self) -> list[Protected]:
        """Its protected spans, and each run of characters that the vocabulary lacks."""
        spans, text = self.plain.within(*self.span), self.plain.text
        if lacking := self.vocabulary.unreadable(text[slice(*self.span)]):
            for run in regex.compile(f"[{regex.escape(lacking)}]+").finditer(text, *self.span):
                lone_letter = regex.fullmatch(r"\p{Latin}", run[0])  # part of a word that may well be translated
                if not lone_letter and not any(span.start < run.end() and run.start() < span.end for span in spans):
                    spans.append(Protected(*run.span(), run[0], Kind.NAME if len(run[0]) == 1 else Kind.OPAQUE))
        return sorted(spans, key=lambda span: span.start)

    @cached_property
    def _prose(self) -> str:
        """Its text with the protected spans blanked."""
        characters = list(self.plain.text[slice(*self.span)])
        for span in self._spans:
            characters[span.start - self.span[0] : span.end - self.span[0]] = " " * (span.end - span.start)
        return "".join(characters)

    @cached_property
    def shouted(self) -> bool:
        return case.is_shouted(self._prose, self.pair.bases[0])

    @cached_property
    def shouted_runs(self) -> list[Span]:
        runs = [] if self.shouted else case.shouted_runs(self._prose, self.pair.bases[0])
        return [(self.span[0] + start, self.span[0] + end) for start, end in runs]

    @cached_property
    def _shown(self) -> tuple[list[str], dict[str, str]]:
        """What the model sees for each character, and what each stand-in stands for."""
        start, text = self.span[0], self.plain.text[slice(*self.span)]
        shown = list(case.capitalise(case.lower(text)) if self.shouted else text)
        for first, last in self.shouted_runs:
            lowered = case.lower(self.plain.text[first:last])
            shown[first - start : last - start] = case.capitalise(lowered) if first == start else lowered
        names, stand_ins = (name for n in count(1) if (name := f"X{n}") not in text), {}
        for span in self._spans:
            first, last = span.start - start, span.end - start
            if self.cautious or span.kind not in _PLACEHOLDER_OR_NAME:
                stand_ins[name := next(names)] = span.text
                before, after = _clings(span, self.plain.text)
                shown[first:last] = [" " * before + name + " " * after, *[""] * (last - first - 1)]
            else:
                shown[first:last] = span.text
        if self.quoted:
            shown[0], shown[-1] = '"' + shown[0], shown[-1] + '"' if len(shown) > 1 else f'"{shown[0]}"'
        return shown, stand_ins

    @cached_property
    def shown(self) -> str:
        return "".join(self._shown[0])

    @property
    def stand_ins(self) -> dict[str, str]:
        return self._shown[1]

    @cached_property
    def required(self) -> list[str]:
        """What a translation must contain, once for each time that it is listed, as the model sees it."""
        copied = [] if self.cautious else [span.text for span in self._spans if span.kind in _PLACEHOLDER_OR_NAME]
        return [*self.stand_ins, *copied]

    def unpadded(self, name: regex.Match[str]) -> Span:
        """A stand-in's place in a translation, with the spaces that were added to a code for the model's sake."""
        original, text, (start, end) = self.stand_ins[name[0]], name.string, name.span()
        own = next(span for span in self._spans if span.text == original)
        before, after = _clings(own, self.plain.text) if INLINE_CODE.fullmatch(original) else (False, False)
        before, after = before and text[start - 1 : start] == " ", after and text[end : end + 1] == " "
        return start - before, end + (after and not before)  # two words stay apart

    def shown_offset(self, offset: int) -> int:
        return sum(map(len, self._shown[0][: max(offset - self.span[0], 0)]))

    @cached_property
    def _reading(self) -> tuple[list[int], list[Span]]:
        return self.vocabulary.read(self.shown)

    @property
    def token_spans(self) -> list[Span]:
        return self._reading[1]

    @cached_property
    def source(self) -> Source:
        tokens, shown = np.array(self._reading[0]), self.shown
        words = np.zeros(len(tokens), bool)
        words[len(self.vocabulary.prompt) : -1] = True
        known = [
            *WORD.findall(shown),
            *regex.findall(r"\d+", shown),
            *map(digits, NUMBER.findall(shown)),
            *self.required,
        ]
        return Source(
            shown, tokens, words, np.array(self.vocabulary.write(shown)), np.array([*{*map(_digest, known)}], np.int64)
        )

    def disguise(self, target: Plain, span: Span) -> str:
        """Part of a translation as the model would have written it for this sentence."""
        text, unused, done, parts = target.text, dict(self.stand_ins), span[0], []
        recase = self.shouted and case.lower(text[slice(*span)]) != text[slice(*span)]
        for each in target.within(*span):
            name = next((name for name, original in unused.items() if original == each.text), None)
            before, after = _clings(each, text)
            parts += [text[done : each.start], " " * before + name + " " * after if name else each.text]
            unused.pop(name or "", None)
            done = each.end
        parts.append(text[done : span[1]])
        if recase and "".join(parts[::2]).isupper():
            recased = case.true_case(OBJECT.join(parts[::2]), lambda word: len(self.vocabulary.write(word)))
            parts[::2] = recased.split(OBJECT, len(parts) // 2)
        disguised = "".join(parts)
        for name, original in unused.items():
            disguised = disguised.replace(original, name, 1)
        return disguised

    def bindings(self, target: str, tokens: list[int], is_copy: bool = False) -> Ints:
        """For each token of a disguised target, the digest of the number or copied name that it is part of, or 0."""
        digests, language = np.zeros(len(target) + 2, np.int64), self.pair.bases[1]
        names = {word for word in WORD.findall(self.shown) if not word.islower()}
        names |= {word for word in WORD.findall(self.shown.lower()) if len(word) < 5 and is_content(word, language)}
        if is_copy:
            names = {word for word in names if is_name(word, *self.pair.bases)}
        bound = [
            (word.span(), word[0]) for word in WORD.finditer(target) if word[0] in names or STAND_IN.fullmatch(word[0])
        ]
        bound += [(number.span(), digits(number[0])) for number in NUMBER.finditer(target)]
        for span in find_protected(target):
            if span.text in self.required or span.kind is not Kind.NAME:
                bound.append(((span.start, span.end), span.text))
        for (start, end), text in bound:
            digests[start + 1 : end + 1] = _digest(text)
        starts = np.cumsum([0, *map(len, self.vocabulary.spell(tokens[:-1]))])
        return np.maximum.reduceat(digests, starts)
