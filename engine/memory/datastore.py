"""The datastore in RAM: a key and a token for each target token of each entry."""

import math
import threading
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from engine.arrays import Floats, Ints, Records, pick
from engine.memory.index import Index
from engine.memory.passages import POSITION, REACH, Passage, Source, histories, surroundings
from engine.memory.space import Space
from engine.models.runtime import Model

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


_ABSENT = np.zeros((), ROW)
_ABSENT["binding"], _ABSENT["weight"] = 0xFFFFFFFF, 1  # no source has this digest, so it never has a say
_shadowing = threading.Lock()


@dataclass(frozen=True, slots=True)
class Neighbours:
    distances: Floats  # [queries, k], squared
    records: Records  # [queries, k] of ROW
    rows: Ints  # [queries, k]

    @classmethod
    def absent(cls, queries: int, k: int) -> Neighbours:
        """Stand-ins, far away and of no entry, for where fewer than k are found."""
        shape = queries, k
        return cls(np.full(shape, 4, np.float32), np.full(shape, _ABSENT), np.zeros(shape, np.int64))

    def arrays(self) -> tuple[Floats, Records, Ints]:
        return self.distances, self.records, self.rows

    def columns(self, chosen: slice | Ints) -> Neighbours:
        return Neighbours(self.distances[:, chosen], self.records[:, chosen], self.rows[:, chosen])

    def put(self, queries: Ints, found: Neighbours) -> None:
        for ours, theirs in zip(self.arrays(), found.arrays(), strict=True):
            ours[queries, : theirs.shape[1]] = theirs

    def picked(self, order: Ints) -> Neighbours:
        return Neighbours(*(pick(each, order) for each in self.arrays()))

    def merged(self, other: Neighbours, k: int) -> Neighbours:
        """The nearest k of both. Among equals, these come first."""
        if not self.rows.shape[1]:
            return other
        both = Neighbours(
            *(np.concatenate(each, 1, dtype=each[0].dtype) for each in zip(self.arrays(), other.arrays(), strict=True))
        )
        return both.picked(both.distances.round(4).argsort(1, kind="stable")[:, :k])


@dataclass(frozen=True)
class Visit:
    """Entries that were encoded for one source, and what the text index knows of that source."""

    visitors: Datastore
    acquaintance: float
    familiarity: float


class Archive(Protocol):
    """The entries that have no keys in RAM. Each method gives a visit for each source."""

    def covering(self, model: Model, sources: Sequence[Source]) -> Sequence[Visit] | None:
        """Those that cover each source best; None if the datastore has all the entries."""

    def nearest(self, model: Model, sources: Sequence[Source], count: int) -> Sequence[Visit]:
        """The best fuzzy matches, whether or not the datastore has them."""


def _as_string(tokens: Ints) -> str:
    """One character for each token, which is the form that rapidfuzz compares fastest."""
    return "".join(map(chr, tokens.tolist()))


def spread_of(parts: Sequence[Datastore]) -> float:
    """The mean squared distance between two keys: the yardstick that makes models comparable."""
    if (size := sum(map(len, parts))) < 2:
        return 1.0
    total, squares = np.sum([part.key_sum for part in parts], 0), sum(part.square_sum for part in parts)
    return max(2 * (size * squares - float(total @ total)) / (size * (size - 1)), 0.05)


class Datastore:
    def __init__(self, key_width: int, space: Space | None = None) -> None:
        self.index, self.space = Index(key_width, ROW), space
        self.archive: Archive | None = None
        self.notes: dict[str, Any] = {}
        """For what a retriever works out from the rows. It is emptied when they change."""
        self._shadows: dict[str, Index] = {}
        self._sources: list[str] = []
        self._bigrams = Counter[tuple[str, str]]()
        self.key_sum, self.square_sum = np.zeros(key_width), 0.0

    def __len__(self) -> int:
        return len(self.index)

    @property
    def passage_count(self) -> int:
        return len(self._sources)

    @property
    def spread(self) -> float:
        return spread_of([self])

    def projected(self, keys: Floats) -> Floats:
        return self.space.project(keys) if self.space else keys

    def reduced(self, passage: Passage) -> Passage:
        """A passage that the model has just read, with its keys as this datastore would store them."""
        if not self.space:
            return passage
        return replace(passage, keys=self.space.decode(self.space.encode(self.projected(passage.keys))))

    def add(self, entry: int, passage: Passage, confirmed: bool) -> None:
        if not len(passage.keys):
            return
        rows = rows_of(passage)
        rows["entry"], rows["passage"], rows["confirmed"] = entry, self.passage_count, confirmed
        self.index.add(passage.keys, rows if len(rows) == len(passage.keys) else rows[rows["weight"] > 0])
        self._sources.append(source := _as_string(passage.source))
        self._bigrams.update(pairwise(source))
        self._tally(passage.keys.astype(np.float32), 1)

    def remove(self, entries: Collection[int]) -> None:
        doomed = np.isin(self.index.records["entry"], list(entries))
        if not doomed.any():
            return
        self._tally(self.index.vectors(np.flatnonzero(doomed)), -1)
        for passage in np.unique(self.index.records["passage"][doomed]):
            for pair in pairwise(self._sources[passage]):
                self._bigrams[pair] -= 1
                if not self._bigrams[pair]:
                    del self._bigrams[pair]
        for index in (self.index, *self._shadows.values()):
            index.remove(doomed[: len(index)])
        passages = self.index.records["passage"]
        kept, passages[:] = np.unique(passages, return_inverse=True)
        self._sources = [self._sources[passage] for passage in kept]

    def _tally(self, keys: Floats, sign: int) -> None:
        self.key_sum += sign * keys.sum(0, dtype=np.float64)
        self.square_sum += sign * float(np.square(keys).sum(dtype=np.float64))
        self.notes = {}

    def shadow(self, name: str, derive: Callable[[slice], Floats]) -> Index:
        """Another vector for each row. It is derived when first needed, and goes with its row."""
        with _shadowing:
            while (done := len(self._shadows.get(name, ()))) < len(self):
                vectors = derive(slice(done, min(done + 16384, len(self))))
                index = self._shadows.setdefault(name, Index(vectors.shape[1], np.dtype(bool)))
                index.add(vectors, np.zeros(len(vectors), bool))
        return self._shadows[name]

    def search(self, keys: Floats, k: int) -> Neighbours:
        """For projected keys. Nearest first; among equals, the newest."""
        distances, rows = self.index.search(keys, k)
        order = np.lexsort((-rows, distances.round(4)))
        rows = pick(rows, order)
        return Neighbours(pick(distances, order), self.index.records.take(rows), rows)

    def source(self, passage: int) -> Ints:
        return np.array(list(map(ord, self._sources[passage])))

    def target(self, passage: int) -> list[int]:
        passages = self.index.records["passage"]
        return list(
            self.index.records["token"][bisect_left(passages, passage) : bisect_right(passages, passage)].tolist()
        )

    @property
    def chance_acquaintance(self) -> float:
        """Roughly the most that text on another subject reaches, which grows with the stored sources."""
        return 0.2 + 0.22 * math.log10(1 + len(self._bigrams) / _ENOUGH_TO_TELL)

    @property
    def can_tell_subjects(self) -> bool:
        return len(self._bigrams) > _ENOUGH_TO_TELL

    def acquaintance(self, source: Ints) -> float:
        """The share of a source's pairs of tokens that stored sources have too. It is low for another subject."""
        return sum(pair in self._bigrams for pair in pairwise(_as_string(source))) / max(len(source) - 1, 1)

    def similarity(self, source: Ints) -> Floats:
        """How alike each passage's source is to this one, from 0 to 1."""
        scores: Floats = process.cdist([_as_string(source)], self._sources, scorer=Indel.normalized_similarity)[0]
        return scores


def rows_of(passage: Passage) -> Records:
    """One for each position, and still without its entry."""
    rows = np.zeros(len(passage.positions), ROW)
    rows[list(POSITION.names or ())] = passage.positions
    rows["history"] = histories(rows["token"], SUFFIX)
    rows["surroundings"] = surroundings(passage.source)[rows["focus"]]
    return rows
