"""A policy store in RAM: situations in which the neighbours were consulted, and how that turned out."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Records
from engine.memory.index import Index

RELIED = 8
_ROOM = 20_000
"""Rows: some 1,500 confirmations. Beyond it the oldest give way, so that drafting does not slow down."""
OUTCOME = np.dtype(
    [
        ("entry", "<i8"),  # the confirmation that gave this feedback
        ("relied", "<i8", RELIED),  # the entries of its nearest neighbours
        ("label", "<f4"),  # how far the neighbours deserved trust
        ("expected", "<f4"),  # how far the policy would have trusted them untaught
    ]
)


@dataclass(frozen=True)
class Feedback:
    situations: Floats  # [rows, width], float16
    outcomes: Records  # [rows] of OUTCOME

    @classmethod
    def of(cls, situations: Floats, neighbours: Records, labels: Floats, expected: Floats | float = 0.0) -> Feedback:
        outcomes = np.zeros(len(labels), OUTCOME)
        relied = neighbours["entry"][:, :RELIED]
        outcomes["relied"][:, : relied.shape[1]] = relied
        outcomes["label"], outcomes["expected"] = labels, expected
        return cls(situations.astype("<f2"), outcomes)

    def after(self, earlier: Feedback | None) -> Feedback:
        if earlier is None:
            return self
        return Feedback(np.vstack([earlier.situations, self.situations]), np.hstack([earlier.outcomes, self.outcomes]))

    def without(self, entries: Collection[int]) -> Feedback:
        """What is left when these entries are forgotten."""
        kept = ~np.isin(self.outcomes["relied"], list(entries)).any(1)
        return Feedback(self.situations[kept], self.outcomes[kept])


class PolicyStore:
    def __init__(self, width: int) -> None:
        self._spare = -width % 8  # FAISS is several times as quick on whole SIMD registers
        self.index = Index(width + self._spare, OUTCOME)

    def _padded(self, situations: Floats) -> Floats:
        return np.hstack([situations, np.zeros((len(situations), self._spare), situations.dtype)])

    def __len__(self) -> int:
        return len(self.index)

    def add(self, entry: int, feedback: Feedback) -> None:
        if count := len(feedback.outcomes):
            self.index.add(self._padded(feedback.situations), feedback.outcomes)
            self.index.records["entry"][-count:] = entry
        if len(self) > _ROOM:
            self.index.remove(np.arange(len(self)) < _ROOM // 4)

    def remove(self, entries: Collection[int], forgotten: Collection[int]) -> None:
        """Drop the feedback that `entries` gave, and that which relied on the `forgotten`."""
        outcomes = self.index.records
        self.index.remove(
            np.isin(outcomes["entry"], list(entries)) | np.isin(outcomes["relied"], list(forgotten)).any(1)
        )

    def search(self, situations: Floats, k: int) -> tuple[Floats, Records]:
        distances, rows = self.index.search(self._padded(situations), k)
        return distances, self.index.records[rows]
