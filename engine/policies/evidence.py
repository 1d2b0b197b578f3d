"""What the gate is told about the neighbours and the candidate tokens.

Nothing here depends on a model's width, vocabulary or key geometry: distances are in units of the datastore's own
spread, and the rest are probabilities, ranks, counts and comparisons of tokens.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints, first_occurrences, pad, pick, softmax
from engine.memory.counts import contexts
from engine.memory.datastore import SUFFIX, Neighbours
from engine.memory.passages import REACH, Source, surroundings
from engine.policies.base import HISTORY, NEAREST, Batch, Query

FROM_MATCHES = 8
NEIGHBOURS = NEAREST + FROM_MATCHES
CANDIDATES = 14
_FROM_MODEL = 6
_MATCHES = 6
_FOCUS_WEIGHTS = np.array([0.1, 0.2, 0.4, 0.2, 0.1], np.float32)
_PLACES = np.arange(NEIGHBOURS)
_INTERLEAVED = np.argsort(np.where(_PLACES < NEAREST, _PLACES, _PLACES - NEAREST + 0.5))


@dataclass(frozen=True)
class Evidence:
    neighbours: Neighbours
    about_neighbours: Floats  # [rows, NEIGHBOURS, features]
    usable: Bools  # [rows, NEIGHBOURS]
    candidates: Ints  # [rows, CANDIDATES]
    about_candidates: Floats  # [rows, CANDIDATES, features]
    distinct: Bools  # [rows, CANDIDATES]
    log_probs: Floats  # [rows, CANDIDATES], the model's
    holds: Bools  # [rows, CANDIDATES, NEIGHBOURS]: the neighbour is this token
    refused: Bools  # [rows, CANDIDATES, NEIGHBOURS]: the model guessed this token there, and the translator did not

    @property
    def from_model(self) -> Bools:
        return np.arange(CANDIDATES) < _FROM_MODEL


class _Matches:
    """The passages whose sources are most like one sentence. Their rows are the second way to find neighbours."""

    def __init__(self, batch: Batch, source: Source) -> None:
        datastore = batch.datastore
        self.similarity = datastore.similarity(source.text_tokens)
        ranking = self.similarity + np.arange(len(self.similarity)) * (1e-4 / len(self.similarity))
        self.rows = datastore.rows_of(np.argsort(-ranking)[:_MATCHES])
        self.records, self.keys = datastore.index.records[self.rows], datastore.index.vectors(self.rows)
        self.history = np.ascontiguousarray(self.records["history"][:, :4].T)
        own = surroundings(source.text_tokens)
        fit = (self.records["surroundings"][:, None, :] == own) @ _FOCUS_WEIGHTS
        self.fit = np.zeros((len(source.tokens), len(self.rows)), np.float32)  # [S, rows]
        self.fit[source.words] = fit.T
        self.prior = self.similarity[self.records["passage"]] + 1e-7 * np.arange(len(self.rows))

    def follow(self, keys: Floats, history: Ints, attention: Floats, spread: float) -> tuple[Floats, Ints]:
        """The rows that best continue what has been written, at the place in the source that is in focus."""
        distances = 2 - 2 * np.einsum("rd,nd->rn", keys, self.keys)
        score = self.prior - distances / spread + 2 * np.einsum("rs,sn->rn", attention[:, : len(self.fit)], self.fit)
        agreeing = np.ones(score.shape, bool)
        for back, weight in enumerate((0.4, 0.2, 0.15, 0.15)):
            agreeing &= history[:, back, None] == self.history[back]
            score += weight * agreeing
        best = np.argsort(-score, axis=1)[:, :FROM_MATCHES]
        return pick(distances, best), self.rows[best]


class Witness:
    """Gathers the evidence for a batch. What holds for a whole sentence is worked out once."""

    def __init__(self, batch: Batch) -> None:
        sources = batch.sources
        self._matches = [_Matches(batch, source) for source in sources]
        self._similarity = np.array([matches.similarity for matches in self._matches])
        self._best = self._similarity.max(1)
        self._words = pad([source.words.astype(int) for source in sources], 0).astype(np.float32)
        self._surroundings = np.full((*self._words.shape, 2 * REACH + 1), -2, np.int32)
        for line, source in zip(self._surroundings, sources, strict=True):
            line[: len(source.words)][source.words] = surroundings(source.text_tokens)
        self._copies = pad([[-1, *source.copies] for source in sources], -2)

    def gather(self, query: Query, stretch: float = 1.0) -> Evidence:
        """`stretch` distorts the distances, so that training does not come to rely on one model's."""
        step, datastore, sentences = query.step, query.batch.datastore, query.sentences
        words = self._words[sentences]
        attention = step.attention * words
        on_words = attention.sum(1, keepdims=True) + 1e-6
        attention /= on_words
        coverage = np.minimum(query.coverage * words, 1)
        neighbours, present = self._neighbours(query, attention)
        records, usable = neighbours.records, present & query.usable(neighbours)
        stored, guesses, top = records["token"], records["guess"], step.top_tokens[:, :1]

        distance = np.maximum(neighbours.distances, 0) * np.float32(stretch / datastore.spread)
        nearest = distance[:, :1]
        own = self._surroundings[sentences]  # [rows, S, 5]
        same = records["surroundings"][:, :, None, :] == own[:, None]  # [rows, k, S, 5]
        fit, focus_fit = same @ _FOCUS_WEIGHTS, same[..., REACH]
        suffix = np.logical_and.accumulate(records["history"] == query.history[:, None, :SUFFIX], 2).sum(2)
        similarity, best = self._similarity[sentences[:, None], records["passage"]], self._best[sentences, None]
        here, there = np.maximum(query.model_log_probs(stored), -20), np.maximum(records["log_prob"], -20)
        age = np.where(records["confirmed"], datastore.passage_count - records["passage"], 300)
        place = fit.argmax(2)
        about_neighbours = _stack(
            distance.shape,
            distance,
            np.log(distance + 0.01) / 3,
            distance - nearest,
            _PLACES < NEAREST,
            (_PLACES % NEAREST) / NEAREST,
            here / 10,
            there / 10,
            np.exp(there),
            np.abs(here - there) / 5,
            guesses == top,
            guesses == stored,
            suffix / SUFFIX,
            suffix > 0,
            suffix > 1,
            (records["history"][:, :, 1:4] == query.history[:, None, 1:4]).mean(2),
            similarity,
            best - similarity,
            np.log(np.minimum(age, 300)) / 5,
            fit.max(2),
            focus_fit.any(2),
            (fit @ attention[:, :, None])[..., 0],
            (focus_fit @ attention[:, :, None])[..., 0],
            pick(coverage, place),
            records["binding"] != 0,
        )

        offered = np.hstack([step.top_tokens[:, :_FROM_MODEL], np.where(usable, stored, top)[:, _INTERLEAVED]])
        firsts = first_occurrences(offered)
        order = np.argsort(~firsts, axis=1, kind="stable")[:, :CANDIDATES]
        candidates, distinct = pick(offered, order), pick(firsts, order)
        each = candidates[:, :, None]
        holds = (each == stored[:, None]) & usable[:, None]
        refused = (each == guesses[:, None]) & ((guesses != stored) & usable)[:, None]
        log_probs = query.model_log_probs(candidates)
        clipped = np.maximum(log_probs, -20)

        focus = own[np.arange(len(own)), attention.argmax(1), REACH]
        seen, totals = datastore.counts.look_up(contexts(query.history, focus, top[:, 0]), candidates)
        copies, history = self._copies[sentences], query.history
        copied, written = each == copies[:, None, 1:], each == history[:, None, :]
        votes = softmax(np.where(usable, -distance, -99)[:, None, :] / np.array([[0.05], [0.2]], np.float32))
        length = words.sum(1, keepdims=True)
        about_candidates = np.concatenate(
            [
                np.log1p(seen, dtype=np.float32) / 3,
                seen / (totals + np.float32(0.5)),
                np.broadcast_to(np.log1p(totals[:, :, 1:], dtype=np.float32) / 3, seen[:, :, 1:].shape),
                holds @ votes.transpose(0, 2, 1),
                _stack(
                    candidates.shape,
                    clipped / 10,
                    np.exp(clipped),
                    candidates == top,
                    np.exp(step.top_log_probs[:, :1]),
                    candidates == query.batch.model.vocabulary.end,
                    query.batch.model.vocabulary.opens_word(candidates),
                    copied.any(2),
                    (copied & (copies[:, None, :-1] == history[:, :1, None])).any(2),
                    written[:, :, :6].any(2),
                    (written[:, :, :-1] & (history[:, None, 1:] == history[:, :1, None])).any(2),
                    nearest,
                    best,
                    on_words,
                    attention.max(1, keepdims=True),
                    coverage.sum(1, keepdims=True) / length,
                    (coverage * attention).sum(1, keepdims=True),
                    (history >= 0).sum(1, keepdims=True) / HISTORY,
                    np.log(length) / 4,
                ),
            ],
            axis=2,
            dtype=np.float32,
        )
        return Evidence(
            neighbours, about_neighbours, usable, candidates, about_candidates, distinct, log_probs, holds, refused
        )

    def _neighbours(self, query: Query, attention: Floats) -> tuple[Neighbours, Bools]:
        """Those nearest by key, then those from the fuzzy matches; and which of the places a small memory filled."""
        datastore, count = query.batch.datastore, len(query.sentences)
        distances, rows = np.full((count, NEIGHBOURS), 2, np.float32), np.full((count, NEIGHBOURS), -1)
        found = query.nearest(NEAREST)
        distances[:, : found.rows.shape[1]], rows[:, : found.rows.shape[1]] = found.distances, found.rows
        sentences, starts = np.unique(query.sentences, return_index=True)
        for sentence, start, stop in zip(sentences, starts, [*starts[1:], count], strict=True):
            part = slice(start, stop)
            far, followed = self._matches[sentence].follow(
                query.step.keys[part], query.history[part], attention[part], datastore.spread
            )
            places = slice(NEAREST, NEAREST + followed.shape[1])
            distances[part, places], rows[part, places] = far, followed
        return Neighbours(distances, rows, datastore.index.records[rows]), rows >= 0


def _stack(shape: tuple[int, ...], *columns: np.ndarray) -> Floats:
    stacked = np.empty((*shape, len(columns)), np.float32)
    for i, column in enumerate(columns):
        stacked[..., i] = column
    return stacked
