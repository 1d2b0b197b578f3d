"""Telling a repetition loop from repetition that the source asks for."""

from collections.abc import Sequence

_LONGEST_UNIT = 24


def repeats(tokens: Sequence[int]) -> int:
    """How many times in a row the most repeated unit at the end of `tokens` stands there."""
    most, size = 1, len(tokens)
    for period in range(1, min(size // 2, _LONGEST_UNIT) + 1):
        run = 0
        while run + period < size and tokens[-1 - run] == tokens[-1 - run - period]:
            run += 1
        most = max(most, 1 + run // period)
    return most


def allowance(source: Sequence[int]) -> int:
    """Repeats that a translation of this source may have."""
    return max(2, *(repeats(source[:end]) for end in range(1, len(source) + 1)))
