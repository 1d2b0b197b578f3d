"""Text to tokens and back. Targets lose nothing: a character that the vocabulary lacks becomes a literal."""

import unicodedata
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from engine.arrays import Bools, Ints

type Span = tuple[int, int]

VARIANT = 1 << 21
GAPS = (" ", "\u00a0", "\u202f", "")
"""The token n·VARIANT + t is t after the nth of these, from 1. The model reads it as t, and so is not thrown."""
LITERAL = 1 << 24
"""The token LITERAL + n stands for the character with code point n. The model reads it as its unknown token.

With m·LITERAL instead, it reads the ASCII letter m.
"""
FINAL = "</w>"
"""Ends the last piece of a word, in a vocabulary whose pieces hold no spaces."""
UNKNOWN = "\ufffd"
"""How the model's unknown token is spelt until the text layer finds what it stood for."""


class Tokeniser(Protocol):
    ids: Mapping[str, int]
    unknown: int

    def split(self, text: str) -> tuple[list[int], list[Span]]:
        """Tokens as the model was trained to read them, and where each stands in the text."""


@dataclass(frozen=True)
class Frame:
    """The special tokens around a sentence."""

    start: int
    end: int
    padding: int
    prompt: Sequence[int] = ()
    """Opens each source, and tells a model of several languages which are meant."""
    lead: int | None = None
    """Goes to the decoder before `start`, where `start` names the target language."""
    cutoff: int | None = None
    """A length at which the model writes `end`, whether or not it has finished."""


def after_gap(token: int, gap: str) -> int:
    return token + VARIANT * (GAPS.index(gap) + 1)


def bare(token: int) -> int:
    """Whatever gap stands before it."""
    return token - token % LITERAL + token % VARIANT


def stated_gap(token: int) -> str | None:
    return GAPS[kind - 1] if (kind := token % LITERAL // VARIANT) else None


class Vocabulary(ABC):
    def __init__(self, source: Tokeniser, target: Tokeniser, frame: Frame, spellings: dict[int, str]) -> None:
        self.source, self.target, self.unknown = source, target, target.unknown
        self.start, self.end, self.prompt, self.lead = frame.start, frame.end, frame.prompt, frame.lead
        self.cutoff = frame.cutoff
        self._spellings = spellings | {frame.start: "", frame.padding: "", frame.end: "", self.unknown: UNKNOWN}

    @abstractmethod
    def write(self, text: str) -> list[int]:
        """Target tokens that spell a space and then exactly `text`."""

    @abstractmethod
    def spell(self, tokens: Iterable[int]) -> list[str]:
        """What each token adds to the text, with the space before it. Later tokens never change that."""

    @abstractmethod
    def opens_word(self, tokens: Ints, previous: Ints) -> Bools:
        """Whether each token begins a word or is punctuation, rather than going on with the previous one's word."""

    @abstractmethod
    def continuing(self, before: Sequence[int], text: str) -> Ints:
        """The tokens that, after these, spell a beginning of `text`, or all of it and more."""

    def read(self, text: str) -> tuple[list[int], list[Span]]:
        """The encoder's input for a source, and each token's span; those of the prompt and the end are empty."""
        tokens, spans = self.source.split(text)
        return [*self.prompt, *tokens, self.end], [*[(0, 0)] * len(self.prompt), *spans, (len(text), len(text))]

    def unreadable(self, text: str) -> str:
        """The characters of a source that the model would not see: unknown to it, or dropped by its normaliser."""
        return "".join(sorted(filter(self._is_unreadable, set(text) - self._plainly_readable)))

    @cached_property
    def _plainly_readable(self) -> set[str]:
        pieces = (piece.removesuffix(FINAL) for piece in self.source.ids)
        return set("".join(piece for piece in pieces if not piece.startswith(("<", ">>", "__")))) - {"▁"} | {
            " ",
            "\u00ad",
        }

    def _is_unreadable(self, character: str) -> bool:
        if character.isspace() or unicodedata.category(character) == "Mn":
            return False  # the normaliser makes plain spaces of the one kind, and joins the other to its letter
        tokens = self.source.split(character)[0]
        return not tokens or self.source.unknown in tokens

    def spelling(self, token: int) -> str:
        """Of a token by itself."""
        if token < VARIANT:
            return self._spellings.get(token, "")
        own, gap = chr(token % VARIANT) if token >= LITERAL else self.spelling(token % VARIANT), stated_gap(token)
        return own if gap is None else gap + (own if token >= LITERAL else own.removeprefix(" "))

    def text(self, tokens: Iterable[int]) -> str:
        return "".join(self.spell(tokens)).removeprefix(" ")

    def readable(self, tokens: Ints) -> Ints:
        """Tokens as the network takes them."""
        return np.where(tokens >= LITERAL, self._letters[tokens // LITERAL], tokens % VARIANT)

    @cached_property
    def _letters(self) -> Ints:
        return np.array([self.target.ids.get(chr(code), self.unknown) for code in range(128)])

    @cached_property
    def bare_numbers(self) -> dict[int, int]:
        """For each token of digits and a closing mark, the token of those digits alone."""
        digits = {text: token for token, text in self._spellings.items() if text.lstrip().isdigit()}
        marked = ((token, text[:-1]) for token, text in self._spellings.items() if text.endswith((".", ",", ")")))
        return {token: digits[text] for token, text in marked if text in digits}

    def _table(self, tokens: Iterable[int], otherwise: bool) -> Bools:
        """True for these tokens. With `take(mode="clip")`, literals and variants get `otherwise`."""
        table = np.zeros(max(self._spellings) + 2, bool)
        table[list(tokens)], table[-1] = True, otherwise
        return table

    @cached_property
    def _alphabetical(self) -> tuple[list[str], Ints]:
        ordered = sorted((text, token) for token, text in self._spellings.items() if text not in ("", UNKNOWN))
        return [text for text, _ in ordered], np.array([token for _, token in ordered])

    def _spelling_start_of(self, text: str) -> Ints:
        spellings, tokens = self._alphabetical
        starts = [(text[:n], text[:n] + "\0") for n in range(1, len(text))] + [(text, text + "\U0010ffff")]
        return np.concatenate([tokens[bisect_left(spellings, a) : bisect_left(spellings, b)] for a, b in starts])
