"""Nearest-neighbour search over rows that come and go."""

import threading
from typing import Any

import faiss
import numpy as np

from engine.arrays import Bools, Floats, Ints, Records

_EXACT_ROWS = 2048
_EXACT_WIDTH = 16
"""Up to this many rows, or this width, every vector is compared in full."""
_SHORTLIST = 8
"""Times k. With 12,000 keys it holds 99.4% of the true nearest 8, in a tenth of the time."""
_LEAST_BITS = 512
_sketching = threading.Lock()


class Index:
    """Float16 vectors in FAISS, with a record for each. Many wide ones are shortlisted by one bit a dimension."""

    def __init__(self, width: int, record: np.dtype) -> None:
        self._vectors = faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_L2)
        self.width = width
        self._sketches: Any = None
        self._both: Any = None
        self._room: Records = np.empty(256, record)
        self.records: Records = self._room[:0]

    def __len__(self) -> int:
        return len(self.records)

    def add(self, vectors: Floats, records: Records) -> None:
        start, stop = len(self), len(self) + len(records)
        if stop > len(self._room):
            self._room = np.concatenate([self.records, np.empty(stop, self._room.dtype)])
        self._room[start:stop] = records
        self.records = self._room[:stop]
        self._vectors.add_sa_codes(np.ascontiguousarray(vectors, np.float16).view(np.uint8))

    def remove(self, doomed: Bools) -> None:
        if doomed.any():
            for index in filter(None, (self._vectors, self._sketches)):
                index.remove_ids(faiss.IDSelectorBatch(np.flatnonzero(doomed)))
            self._room = self.records = self.records[~doomed]

    def vectors(self, rows: Ints) -> Floats:
        _use_one_thread()
        return np.asarray(self._vectors.reconstruct_batch(rows.astype(np.int64)))

    def search(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """Squared distances and rows, [queries, min(k, size)], nearest first. The distances are always exact."""
        _use_one_thread()
        queries = np.asarray(queries, np.float32)
        if len(self) <= _EXACT_ROWS or self._vectors.d <= _EXACT_WIDTH:
            return self._vectors.search(queries, min(k, len(self)))
        with _sketching:
            both = self._sketched()
        found: tuple[Floats, Ints] = both.search(queries, k)
        return found

    def _sketched(self) -> Any:
        if not self._sketches:
            # A threshold for each bit. Narrow vectors are first spread over more dimensions.
            self._sketches = faiss.IndexLSH(self.width, max(self.width, _LEAST_BITS), self.width < _LEAST_BITS, True)
            self._sketches.train(self.vectors(np.arange(_EXACT_ROWS)))
        while (done := self._sketches.ntotal) < len(self):
            self._sketches.add(self.vectors(np.arange(done, min(done + 16384, len(self)))))
        if not self._both:
            self._both = faiss.IndexRefine(self._sketches, self._vectors)
            self._both.k_factor = _SHORTLIST
        self._both.ntotal = len(self)
        return self._both


def clusters_of(vectors: Floats, count: int) -> Ints:
    """The number of each vector's cluster, by k-means."""
    if count < 2:
        return np.zeros(len(vectors), np.int64)
    _use_one_thread()
    means = faiss.Kmeans(vectors.shape[1], count, niter=5, min_points_per_centroid=1)
    means.train(points := np.asarray(vectors, np.float32))
    return np.asarray(means.assign(points)[1])


def _use_one_thread() -> None:
    """FAISS's threads spin after their work, which made the model's next call three times as slow."""
    faiss.omp_set_num_threads(1)
