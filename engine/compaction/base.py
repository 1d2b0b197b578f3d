"""The interface of all the ways to make a datastore smaller: each takes the stock, and changes it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records
from engine.errors import InputError
from engine.memory.index import Index
from engine.memory.space import Projection
from engine.models.runtime import Model
from engine.progress import Progress

_CHUNK = 512


@dataclass
class Stock:
    """A whole datastore. A method sets its projection, or lowers weights; a row of weight 0 is dropped."""

    model: Model
    keys: Floats
    records: Records
    progress: Progress
    width: int | None = None
    share: float | None = None
    """What was asked for: the projection's width, and the share of the keys to drop."""
    projection: Projection | None = None

    def __post_init__(self) -> None:
        if self.width is not None and not 8 <= self.width <= self.keys.shape[1]:
            raise InputError(f"The width must be from 8 to {self.keys.shape[1]}.")
        if self.share is not None and not 0 <= self.share < 1:
            raise InputError("The share to drop must be at least 0 and under 1.")
        self.chance = np.random.default_rng(0)

    @property
    def droppable(self) -> Bools:
        """What a translator confirmed is never dropped."""
        droppable: Bools = (self.records["weight"] == 1) & ~self.records["confirmed"]
        return droppable

    def nearest_others(self, rows: Ints, count: int) -> Ints:
        """[rows, count], among the rows that are left."""
        index, left = Index(self.keys.shape[1], np.dtype(np.int64)), np.flatnonzero(self.records["weight"])
        index.add(self.keys[left], left)
        found = [np.zeros((0, min(count, len(left) - 1)), np.int64)]
        for start in range(0, len(rows), _CHUNK):
            self.progress("Finding neighbours", start, len(rows))
            own = rows[start : start + _CHUNK]
            near = left[index.search(self.keys[own], count + 1)[1]]
            found.append(np.take_along_axis(near, (near == own[:, None]).argsort(1, kind="stable")[:, :-1], 1))
        return np.concatenate(found)


type Method = Callable[[Stock], None]
