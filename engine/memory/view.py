"""What one sentence consults: the datastore, and any entries that were encoded for it alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints, Records
from engine.memory.datastore import Datastore, Visit, spread_of

OWN_SUBJECT = 0.8
"""The familiarity below which a source is on another subject."""


@dataclass(frozen=True)
class View:
    """The visitors' rows and passages have negative numbers: they stand before the datastore's own."""

    datastore: Datastore
    source: Ints
    visit: Visit | None

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    @cached_property
    def _parts(self) -> list[Datastore]:
        return [self.datastore, self.visit.visitors] if self.visit else [self.datastore]

    @cached_property
    def spread(self) -> float:
        return spread_of(self._parts)

    @cached_property
    def similarities(self) -> list[Floats]:
        """Of this source to each passage's: first the datastore's, then the visitors'."""
        return [part.similarity(self.source) for part in self._parts]

    @cached_property
    def acquaintance(self) -> float:
        return max(self._own_acquaintance, self.visit.acquaintance if self.visit else 0)

    @cached_property
    def _own_acquaintance(self) -> float:
        return self.datastore.acquaintance(self.source)

    @cached_property
    def familiarity(self) -> float:
        """Above 1, the source shares more with the memory than text on another subject would."""
        own = self._own_acquaintance / self.datastore.chance_acquaintance
        return max(own, self.visit.familiarity) if self.visit else own

    @property
    def is_foreign(self) -> bool:
        """Whether there are enough sources to tell that this one is on another subject."""
        return (self.datastore.can_tell_subjects or self.visit is not None) and self.familiarity < OWN_SUBJECT

    def records(self, rows: Ints) -> Records:
        """A row past the end gives the last one."""
        rows = np.minimum(rows, len(self.datastore) - 1)
        found = np.empty(rows.shape, self.datastore.index.records.dtype)
        for part, own in zip(self._parts, (rows >= 0, rows < 0), strict=False):
            found[own] = part.index.records[rows[own]]
        return found

    def closest_target(self) -> list[int]:
        """The tokens of the passage whose source is most like this one."""
        part, scores = max(zip(self._parts, self.similarities, strict=True), key=lambda each: each[1].max(initial=-1))
        return part.target(int(scores.argmax()))
