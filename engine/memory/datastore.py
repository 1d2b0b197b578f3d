"""The datastore in RAM: a key and a token for each target token of each entry."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from engine.arrays import Floats, Ints, Records, pick
from engine.memory.index import Index
from engine.memory.passages import POSITION, REACH, Passage, histories, surroundings

SUFFIX = 8
"""How many of the tokens before it a row remembers."""
_ENOUGH_TO_TELL = 1500
"""Distinct pairs of tokens: about a hundred sentences."""
ROW = np.dtype(
    [
        *POSITION.descr,
        ("entry", "<i8"),
        ("passage", "<i4"),
        ("confirmed", "?"),
        ("history", "<i4", SUFFIX),
        ("surroundings", "<i4", 2 * REACH + 1),
    ],
    align=True,
)


@dataclass(frozen=True, slots=True)
class Neighbours:
    distances: Floats  # [queries, k], squared
    records: Records  # [queries, k] of ROW
    rows: Ints  # [queries, k]

    def columns(self, chosen: slice | Ints) -> "Neighbours":
        return Neighbours(self.distances[:, chosen], self.records[:, chosen], self.rows[:, chosen])


def _as_string(tokens: Ints) -> str:
    """One character for each token, which is the form that rapidfuzz compares fastest."""
    return "".join(map(chr, tokens.tolist()))


class Datastore:
    def __init__(self, key_width: int) -> None:
        self.index = Index(key_width, ROW)
        self._sources: list[str] = []
        self._bigrams = Counter[tuple[str, str]]()
        self._key_sum = np.zeros(key_width)
        self.spread = 1.0
        """The mean squared distance between two keys: the yardstick that makes models comparable."""

    def __len__(self) -> int:
        return len(self.index)

    @property
    def passage_count(self) -> int:
        return len(self._sources)

    def add(self, entry: int, passage: Passage, confirmed: bool) -> None:
        rows = np.empty(len(passage.positions), ROW)
        rows[list(POSITION.names or ())] = passage.positions
        rows["entry"], rows["passage"], rows["confirmed"] = entry, self.passage_count, confirmed
        rows["history"] = histories(rows["token"], SUFFIX)
        rows["surroundings"] = surroundings(passage.source)[rows["focus"]]
        self.index.add(passage.keys, rows)
        self._sources.append(source := _as_string(passage.source))
        self._bigrams.update(pairwise(source))
        self._tally(passage.keys, 1)

    def remove(self, entries: Collection[int]) -> None:
        doomed = np.isin(self.index.records["entry"], list(entries))
        if not doomed.any():
            return
        keys = self.index.vectors(np.flatnonzero(doomed))
        for passage in np.unique(self.index.records["passage"][doomed]):
            for pair in pairwise(self._sources[passage]):
                self._bigrams[pair] -= 1
                if not self._bigrams[pair]:
                    del self._bigrams[pair]
        self.index.remove(doomed)
        passages = self.index.records["passage"]
        kept, passages[:] = np.unique(passages, return_inverse=True)
        self._sources = [self._sources[passage] for passage in kept]
        self._tally(keys, -1)

    def _tally(self, keys: Floats, sign: int) -> None:
        self._key_sum += sign * keys.sum(0, dtype=np.float64)
        if (size := len(self)) > 1:
            self.spread = max(2 * (size**2 - float(self._key_sum @ self._key_sum)) / (size * (size - 1)), 0.05)
        else:
            self.spread = 1.0

    def search(self, keys: Floats, k: int) -> Neighbours:
        """Nearest first; among equals, the newest."""
        distances, rows = self.index.search(keys, k)
        order = np.lexsort((-rows, distances.round(4)))
        rows = pick(rows, order)
        return Neighbours(pick(distances, order), self.index.records[rows], rows)

    @property
    def chance_acquaintance(self) -> float:
        """Roughly the most that text on another subject reaches, which grows with the stored sources."""
        return 0.2 + 0.22 * math.log10(1 + len(self._bigrams) / _ENOUGH_TO_TELL)

    def acquaintance(self, source: Ints) -> float:
        """The share of a source's pairs of tokens that stored sources have too. It is low for another subject."""
        return sum(self._bigrams[pair] > 0 for pair in pairwise(_as_string(source))) / max(len(source) - 1, 1)

    def is_foreign(self, source: Ints) -> bool:
        """Whether there are enough sources to tell that this one is on another subject."""
        return len(self._bigrams) > _ENOUGH_TO_TELL and self.acquaintance(source) < 0.8 * self.chance_acquaintance

    def similarity(self, source: Ints) -> Floats:
        """How alike each passage's source is to this one, from 0 to 1."""
        scores: Floats = process.cdist([_as_string(source)], self._sources, scorer=Indel.normalized_similarity)[0]
        return scores
