"""What the gate is told about the neighbours and the candidate tokens.

Nothing here depends on a model's width, vocabulary or key geometry: distances are in units of the datastore's own
spread, and the rest are probabilities, ranks and comparisons of tokens.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Bools, Floats, Ints, first_occurrences, pad, pick, softmax
from engine.memory.datastore import SUFFIX, Neighbours
from engine.memory.passages import REACH, surroundings
from engine.models.vocabulary import VARIANT
from engine.policies.base import HISTORY, NEAREST, Batch, Query

CANDIDATES = 14
FROM_MODEL = 6
"""The first so many candidates are the model's own, best first."""
_FOCUS_WEIGHTS = np.array([0.1, 0.2, 0.4, 0.2, 0.1], np.float32)
_TEMPERATURES = np.array([[0.05], [0.2]], np.float32)
_RANKS = np.arange(NEAREST) / NEAREST
_OLD = 300
"""Passages. Imported ones count as this old."""


@dataclass(frozen=True)
class Evidence:
    neighbours: Neighbours
    about_neighbours: Floats  # [rows, NEAREST, features]
    usable: Bools  # [rows, NEAREST]
    candidates: Ints  # [rows, CANDIDATES]
    about_candidates: Floats  # [rows, CANDIDATES, features]
    distinct: Bools  # [rows, CANDIDATES]
    log_probs: Floats  # [rows, CANDIDATES], the model's
    holds: Bools  # [rows, CANDIDATES, NEAREST]: the neighbour is this token
    refused: Bools  # [rows, CANDIDATES, NEAREST]: the model guessed this token there, and the translator did not
    similarity: Floats  # [rows, NEAREST], of each neighbour's source to this one
    fit: Floats  # [rows, NEAREST], of the source around each neighbour's focus to its best place in this one
    familiarity: Floats  # [rows], of this source to the memory


@dataclass(frozen=True)
class _Gaze:
    """Where in the source the model looks now, and has looked."""

    words: Floats  # [rows, S], 1 for text
    on_words: Floats  # [rows, 1]
    attention: Floats  # [rows, S], summing to 1 over the text
    coverage: Floats  # [rows, S]


class Witness:
    """Gathers the evidence for a batch. What holds for a whole sentence is worked out once."""

    def __init__(self, batch: Batch) -> None:
        sources = batch.sources
        most = max(sum(map(len, view.similarities)) for view in batch.views)
        self._similarity = np.zeros((len(sources), most), np.float32)
        for line, (own, *visiting) in zip(self._similarity, (view.similarities for view in batch.views), strict=True):
            line[: len(own)] = own
            for scores in visiting:  # their numbers count from the end
                line[most - len(scores) :] = scores
        self._best = self._similarity.max(1)
        self._acquaintance = np.array([view.acquaintance for view in batch.views])
        self._familiarity = np.array([view.familiarity for view in batch.views])
        self._words = pad([source.words.astype(int) for source in sources], 0).astype(np.float32)
        self._surroundings = np.full((len(sources), 2 * REACH + 1, self._words.shape[1]), -2, np.int32)
        for places, source in zip(self._surroundings, sources, strict=True):
            places[:, np.flatnonzero(source.words)] = surroundings(source.text_tokens).T
        self._copies = pad([[-1, *source.copies] for source in sources], -2)

    def gather(self, query: Query, stretch: float = 1.0) -> Evidence:
        """`stretch` distorts the distances, so that training does not come to rely on one model's."""
        words, top = self._words[query.sentences], query.step.top_tokens
        attention = query.step.attention * words
        on_words = attention.sum(1, keepdims=True) + 1e-6
        gaze = _Gaze(words, on_words, attention / on_words, np.minimum(query.coverage * words, 1))
        neighbours, usable = query.filled(query.nearest(NEAREST))
        stored, guesses = neighbours.records["token"], neighbours.records["guess"]
        distance = neighbours.distances * (stretch / query.spreads[:, None])

        offered = np.concatenate([top[:, :FROM_MODEL], np.where(usable, stored, top[:, :1])], 1)
        firsts = first_occurrences(offered)
        order = np.argsort(~firsts, axis=1, kind="stable")[:, :CANDIDATES]
        candidates = pick(offered, order)
        holds = (candidates[:, :, None] == stored[:, None]) & usable[:, None]
        refused = (candidates[:, :, None] == guesses[:, None]) & ((guesses != stored) & usable)[:, None]
        votes = softmax(np.where(usable, -distance, -99)[:, None, :] / _TEMPERATURES) @ holds.transpose(0, 2, 1)
        log_probs = query.model_log_probs(candidates)
        similarity = self._similarity[query.sentences[:, None], neighbours.records["passage"]]
        # The second key: how the source around a neighbour's focus fits each place in this source.
        same = neighbours.records["surroundings"][..., None] == self._surroundings[query.sentences[:, None]]
        fits = _FOCUS_WEIGHTS @ same.astype(np.float32), same[:, :, REACH]  # each [rows, k, S]
        return Evidence(
            neighbours,
            self._about_neighbours(query, neighbours, distance, similarity, *fits, gaze),
            usable,
            candidates,
            self._about_candidates(query, candidates, np.maximum(log_probs, -20), votes, distance[:, :1], gaze),
            pick(firsts, order),
            log_probs,
            holds,
            refused,
            similarity,
            fits[0].max(2),
            self._familiarity[query.sentences],
        )

    def _about_neighbours(
        self,
        query: Query,
        neighbours: Neighbours,
        distance: Floats,
        similarity: Floats,
        fit: Floats,
        focus_fit: Bools,
        gaze: _Gaze,
    ) -> Floats:
        records, sentences = neighbours.records, query.sentences[:, None]
        agreeing = records["history"] == query.history[:, None, :SUFFIX]
        suffix = np.logical_and.accumulate(agreeing, 2).sum(2)
        here, there = np.maximum(query.model_log_probs(records["token"]), -20), np.maximum(records["log_prob"], -20)
        age = np.where(records["confirmed"], query.batch.datastore.passage_count - records["passage"], _OLD)
        return _stack(
            distance,
            np.log(distance + 0.01) / 3,
            distance - distance[:, :1],
            _RANKS,
            here / 10,
            there / 10,
            np.exp(there),
            np.abs(here - there) / 5,
            records["guess"] == query.step.top_tokens[:, :1],
            records["guess"] == records["token"],
            suffix / SUFFIX,
            suffix > 0,
            suffix > 1,
            agreeing[:, :, 1:4].sum(2) / 3,
            similarity,
            self._best[sentences] - similarity,
            np.log(np.minimum(age, _OLD)) / 5,
            fit.max(2),
            focus_fit.any(2),
            (fit @ gaze.attention[:, :, None])[..., 0],
            (focus_fit @ gaze.attention[:, :, None])[..., 0],
            pick(gaze.coverage, fit.argmax(2)),
            records["binding"] != 0,
        )

    def _about_candidates(
        self, query: Query, candidates: Ints, log_probs: Floats, votes: Floats, nearest: Floats, gaze: _Gaze
    ) -> Floats:
        vocabulary, history, copies = query.batch.model.vocabulary, query.history, self._copies[query.sentences]
        copied, written = candidates[:, :, None] == copies[:, None, 1:], candidates[:, :, None] == history[:, None, :]
        probabilities, length = np.exp(log_probs), gaze.words.sum(1, keepdims=True)
        return _stack(
            log_probs / 10,
            probabilities,
            probabilities[:, :1],
            votes[:, 0],
            votes[:, 1],
            candidates == candidates[:, :1],
            candidates == vocabulary.end,
            vocabulary.opens_word(candidates, history[:, :1]),
            copied.any(2),
            (copied & (copies[:, None, :-1] == history[:, :1, None])).any(2),
            written[:, :, :6].any(2),
            (written[:, :, :-1] & (history[:, None, 1:] == history[:, :1, None])).any(2),
            nearest,
            self._best[query.sentences, None],
            self._acquaintance[query.sentences, None],
            candidates >= VARIANT,
            gaze.on_words,
            gaze.attention.max(1, keepdims=True),
            gaze.coverage.sum(1, keepdims=True) / length,
            (gaze.coverage * gaze.attention).sum(1, keepdims=True),
            (history >= 0).sum(1, keepdims=True) / HISTORY,
            np.log(length) / 4,
        )


def _stack(first: Floats, *others: ArrayLike) -> Floats:
    """Features along a new last axis, each broadcast to the shape of the first."""
    stacked = np.empty((*first.shape, 1 + len(others)), np.float32)
    for i, feature in enumerate((first, *others)):
        stacked[..., i] = feature
    return stacked
