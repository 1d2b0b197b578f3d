"""Faster kNN-MT (Wang et al. 2022): Fast kNN-MT on clusters, so that a step compares only a few centroids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.memory.datastore import Neighbours
from engine.memory.index import clusters_of
from engine.retrieval.base import Request, nearest_of
from engine.retrieval.fast import Fast

_CLUSTER_SIZE = 16


@dataclass(frozen=True)
class _Cluster:
    context: Floats
    centroid: Floats
    rows: Ints
    distances: Floats
    """Of each row from the centroid."""


class Faster(Fast):
    def _clusters(self, token: int, rows: Ints) -> list[_Cluster]:
        """A token's occurrences, grouped by context. They are kept until the datastore changes."""
        known: dict[int, list[_Cluster]] = self.datastore.notes.setdefault("clusters", {})
        if token not in known:
            contexts, keys, found = self.stored_contexts.vectors(rows), self.datastore.index.vectors(rows), []
            groups = clusters_of(contexts, min(-(-len(rows) // _CLUSTER_SIZE), 64))
            for members in (groups == group for group in np.unique(groups)):
                distances = ((keys[members] - (centroid := keys[members].mean(0))) ** 2).sum(1)
                found.append(_Cluster(contexts[members].mean(0), centroid, rows[members], distances))
            known[token] = found
        return known[token]

    @cached_property
    def _chosen(self) -> list[tuple[list[_Cluster], Floats]]:
        """For each sentence, the nearest cluster of each token, and their centroids."""
        chosen = []
        for tokens in self.occurrences():
            nearest = []
            for token, context, rows in tokens:
                clusters = self._clusters(token, rows)
                nearest.append(clusters[((np.array([c.context for c in clusters]) - context) ** 2).sum(1).argmin()])
            chosen.append((nearest, np.array([cluster.centroid for cluster in nearest])))
        return chosen

    def search(self, request: Request) -> Neighbours:
        found, records = Neighbours.absent(len(request.keys), request.k), self.datastore.index.records
        for row, (key, sentence) in enumerate(zip(request.keys, request.sentences, strict=True)):
            clusters, centroids = self._chosen[sentence]
            if clusters:
                distances = ((centroids - key) ** 2).sum(1)
                best = clusters[distances.argmin()]
                found.put(
                    np.array([row]), nearest_of(distances.min() + best.distances[None], best.rows, records, request.k)
                )
        return found
