"""Exact nearest-neighbour search over rows that come and go."""

import faiss
import numpy as np

from engine.arrays import Bools, Floats, Ints, Records

_PARALLEL_FROM = 8
"""Queries. For fewer, waking FAISS's threads costs more than it saves, and takes the cores from the model."""


class Index:
    """A FAISS index of float16 vectors, with a record for each."""

    def __init__(self, width: int, record: np.dtype) -> None:
        self._vectors = faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_L2)
        self._room: Records = np.empty(256, record)
        self._threads = faiss.omp_get_max_threads()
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
            self._vectors.remove_ids(faiss.IDSelectorBatch(np.flatnonzero(doomed)))
            self._room = self.records = self.records[~doomed]

    def vectors(self, rows: Ints) -> Floats:
        faiss.omp_set_num_threads(1)
        return np.asarray(self._vectors.reconstruct_batch(rows.astype(np.int64)))

    def search(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """Squared distances and rows, [queries, min(k, size)], nearest first."""
        faiss.omp_set_num_threads(self._threads if len(queries) >= _PARALLEL_FROM else 1)
        distances, rows = self._vectors.search(queries, min(k, len(self)))
        return distances, rows
