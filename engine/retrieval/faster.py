"""Faster kNN-MT (Wang et al. 2022): Fast kNN-MT on clusters, so that a step compares only a few centroids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.memory.datastore import Neighbours
from engine.memory.index import clusters_of
from engine.retrieval.base import Request, nearest_of
from engine.retrieval.fast import Fast

_CLUSTER_SIZE = 64


@dataclass(frozen=True)
class _Part:
    """The rows of a cluster that have one target token. Attention ties several to a source token, unlike an aligner."""

    centroid: Floats
    rows: Ints
    distances: Floats
    """Of each row from the centroid."""


class Faster(Fast):
    def _clusters(self, token: int, rows: Ints) -> tuple[Floats, list[Ints]]:
        """A token's occurrences, grouped by context: each group's mean context, and its rows."""
        if (name := f"clusters {token}") not in (notes := self.datastore.notes):
            contexts = self.stored_contexts.vectors(rows)
            groups = clusters_of(contexts, min(-(-len(rows) // _CLUSTER_SIZE), 64))
            members = [groups == group for group in np.unique(groups)]
            notes[name] = np.array([contexts[each].mean(0) for each in members]), [rows[each] for each in members]
        clusters: tuple[Floats, list[Ints]] = notes[name]
        return clusters

    def _parts(self, rows: Ints) -> list[_Part]:
        if (name := f"parts {rows[0]}") not in (notes := self.datastore.notes):
            keys, tokens = self.datastore.index.vectors(rows), self.datastore.index.records["token"][rows]
            centroids = [(own, keys[own].mean(0)) for own in tokens == np.unique(tokens)[:, None]]
            notes[name] = [_Part(mean, rows[own], ((keys[own] - mean) ** 2).sum(1)) for own, mean in centroids]
        return list(notes[name])

    @cached_property
    def _chosen(self) -> list[tuple[list[_Part], Floats]]:
        """For each sentence, the parts of each token's nearest cluster, and their centroids."""
        chosen = []
        for tokens in self.occurrences():
            parts = []
            for token, context, rows in tokens:
                contexts, members = self._clusters(token, rows)
                parts += self._parts(members[((contexts - context) ** 2).sum(1).argmin()])
            parts = list({id(part): part for part in parts}.values())
            chosen.append((parts, np.array([part.centroid for part in parts])))
        return chosen

    def search(self, request: Request) -> Neighbours:
        found, records = Neighbours.absent(len(request.keys), request.k), self.datastore.index.records
        for row, (key, sentence) in enumerate(zip(request.keys, request.sentences, strict=True)):
            parts, centroids = self._chosen[sentence]
            if parts:
                apart = ((centroids - key) ** 2).sum(1)
                nearest = apart.argsort()[: request.k].tolist()
                distances = np.concatenate([apart[i] + parts[i].distances for i in nearest])
                rows = np.concatenate([parts[i].rows for i in nearest])
                found.put(np.array([row]), nearest_of(distances[None], rows, records, request.k))
        return found
