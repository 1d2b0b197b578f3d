"""Digests of the words and letter groups of many texts at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints

SHORT = 32
"""Characters. A shorter source may share no whole word with a close match, so its letters count too."""
_ODD = np.uint32(2654435761)
_POWERS = np.cumprod(np.full(32, _ODD), dtype=np.uint32)


class Grams(NamedTuple):
    digests: Ints
    owners: Ints
    """The text that each stands in."""


class Letters:
    """Texts end to end, each after a space and before a NUL. They must be casefolded, and hold no NUL."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._codes = np.frombuffer("".join(f" {text}\0" for text in texts).encode("utf-32-le"), "<u4")
        self._lengths = np.array(list(map(len, texts)), np.int64)
        self._owners = np.repeat(np.arange(len(texts), dtype=np.int32), self._lengths + 2)

    def words(self) -> Grams:
        """In a script that is written without spaces, each letter counts as a word."""
        codes = self._codes
        places = np.flatnonzero(np.strings.isalnum(codes.view("<U1")))
        letters = codes[places]
        is_alone = ((letters >= 0x2E80) & (letters < 0xAC00)) | (letters >> 8 == 0x0E)
        is_first = (np.diff(places, prepend=-2) > 1) | is_alone | np.roll(is_alone, 1)
        starts = np.flatnonzero(is_first)
        depths = np.arange(len(places)) - starts[is_first.cumsum() - 1]
        digests = np.add.reduceat(_stirred(letters) * _POWERS[depths % len(_POWERS)], starts, dtype=np.uint32)
        return Grams(_stirred(digests), self._owners[places[starts]])

    def groups(self, size: int, shorter_than: int | None = None) -> Grams:
        """Each run of so many characters, in all texts or in the short ones."""
        codes, owners = self._codes, self._owners
        if shorter_than:
            is_short = (self._lengths < shorter_than)[owners]
            codes, owners = codes[is_short], owners[is_short]
        count = max(len(codes) - size + 1, 0)
        digests = np.zeros(count, np.uint32)
        for offset in range(size):
            digests = (digests + codes[offset : offset + count]) * _ODD
        is_inside = owners[:count] == owners[size - 1 : size - 1 + count]
        return Grams(_stirred(digests[is_inside]), owners[:count][is_inside])


def word_pairs(words: Grams) -> Grams:
    is_inside = words.owners[:-1] == words.owners[1:]
    return Grams(_stirred(words.digests[:-1] * _ODD + words.digests[1:])[is_inside], words.owners[1:][is_inside])


def _stirred(values: Ints) -> Ints:
    values = (values ^ (values >> 15)) * _ODD
    return values ^ (values >> 13)
