"""What every policy is given, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self, cast

import numpy as np

from engine.arrays import Bools, Floats, Ints, Weights, first_occurrences, pad, pick
from engine.errors import InputError
from engine.memory.datastore import Datastore, Neighbours, Visit
from engine.memory.passages import Source, histories
from engine.memory.policy_store import Feedback, PolicyStore
from engine.memory.view import View
from engine.models.runtime import Model, Step
from engine.retrieval.base import Request, Retriever
from engine.retrieval.table import RETRIEVERS

HISTORY = 32
NEAREST = 16
TINY = 1e-30
PAPER_SCALE = 100
"""Brings distances between unit keys to the size that the papers' constants assume."""


@dataclass(frozen=True)
class Settings:
    """The published methods' dials. Keys have unit length, so 0.1 here is the papers' T = 10."""

    k: int = 8
    temperature: float = 0.1
    weight: float = 0.3
    """λ, for `vanilla`."""
    gate: Path | None = None
    """Weights for `auto` other than the shipped ones."""
    retrieval: str = "full"

    def __post_init__(self) -> None:
        if not (1 <= self.k <= 256 and self.temperature > 0 and 0 <= self.weight <= 1):
            raise InputError("k must be from 1 to 256, the temperature above 0, and λ from 0 to 1.")
        if self.retrieval not in RETRIEVERS:
            raise InputError(f"There is no retrieval '{self.retrieval}'. Choose from: {', '.join(RETRIEVERS)}.")


class _Remembering:
    def once[T](self, work: Callable[[Self], T]) -> T:
        """`work(self)`, worked out on the first call only."""
        results = self.__dict__.setdefault("_results", {})
        if work not in results:
            results[work] = work(self)
        return cast(T, results[work])


class Batch(_Remembering):
    """Sentences that are decoded together, and the datastore that they consult."""

    def __init__(
        self,
        model: Model,
        datastore: Datastore,
        sources: Sequence[Source],
        visits: Sequence[Visit | None] | None = None,
        retriever: Callable[[Model, Datastore, Sequence[Source]], Retriever] = Retriever,
    ) -> None:
        self.model, self.datastore, self.sources = model, datastore, sources
        self.views = [
            View(datastore, each.text_tokens, visits[i] if visits else None) for i, each in enumerate(sources)
        ]
        self.retriever, self.has_keys = retriever(model, datastore, sources), any(map(len, self.views))

    @cached_property
    def spreads(self) -> Floats:
        return np.array([view.spread for view in self.views], np.float32)

    @cached_property
    def bindings(self) -> Ints:
        return pad([[0, *source.bindings] for source in self.sources], 0)


@dataclass
class Query(_Remembering):
    """Target positions that want their next token, one row each."""

    batch: Batch
    step: Step
    sentences: Ints  # [rows], which of the batch
    history: Ints  # [rows, HISTORY], the tokens before, nearest first
    coverage: Floats  # [rows, S], the attention spent before

    @classmethod
    def along(cls, batch: Batch, step: Step, target: Ints) -> Query:
        """Each position of a given target, for a batch of one sentence."""
        coverage = step.attention.cumsum(0) - step.attention
        return cls(batch, step, np.zeros(len(target), np.int64), histories(target, HISTORY), coverage)

    def rows(self, part: slice) -> Query:
        return Query(self.batch, self.step.rows(part), self.sentences[part], self.history[part], self.coverage[part])

    @cached_property
    def _usual_neighbours(self) -> Neighbours:
        return self._search(NEAREST)

    def _search(self, k: int) -> Neighbours:
        request = Request(self.batch.datastore.projected(self.step.keys), self.sentences, k)
        return self.batch.retriever.with_visitors(request, self.batch.views)

    @property
    def spreads(self) -> Floats:
        return self.batch.spreads[self.sentences]

    def nearest(self, k: int) -> Neighbours:
        """One search serves all the policies that learn from a confirmation."""
        found = self._usual_neighbours if k <= NEAREST else self._search(k)
        return found.columns(slice(k))

    def usable(self, neighbours: Neighbours) -> Bools:
        """False for a neighbour that is part of a number or name which this source lacks."""
        known = self.batch.bindings[self.sentences]
        usable: Bools = (neighbours.records["binding"][:, :, None] == known[:, None, :]).any(-1)
        return usable

    def filled(self, neighbours: Neighbours) -> tuple[Neighbours, Bools]:
        """NEAREST neighbours, and which are usable. A memory of a few words fills up with ones that have no say."""
        usable = self.usable(neighbours)
        if (found := usable.shape[1]) == NEAREST:
            return neighbours, usable
        places = np.minimum(np.arange(NEAREST), found - 1)
        return neighbours.columns(places), usable[:, places] & (np.arange(NEAREST) < found)

    def model_log_probs(self, tokens: Ints) -> Floats:
        return self.batch.model.log_probs_of(self.step, tokens)


@dataclass(frozen=True, slots=True)
class Proposal:
    """The few tokens that can win at each row. The rest of the vocabulary is never touched."""

    tokens: Ints  # [rows, n]
    log_probs: Floats  # [rows, n]; -inf where a token is listed again
    from_memory: Floats  # [rows, n], the share of each probability that the neighbours supplied
    weight: Floats  # [rows], λ
    neighbours: Neighbours | None = None

    @classmethod
    def plain(cls, step: Step) -> Proposal:
        nothing = np.zeros_like(step.top_log_probs)
        return cls(step.top_tokens, step.top_log_probs, nothing, nothing[:, 0])

    @property
    def best(self) -> Ints:
        return pick(self.tokens, self.log_probs.argmax(1)[:, None])[:, 0]


def mix(query: Query, neighbours: Neighbours, votes: Floats) -> Proposal:
    """(1 - λ)·p_MT + λ·p_kNN, where `votes` [rows, k] is λ times each neighbour's share."""
    votes = votes * query.usable(neighbours)
    weight, stored = votes.sum(1), neighbours.records["token"]
    tokens = np.hstack([query.step.top_tokens, stored])
    memory = ((tokens[:, :, None] == stored[:, None, :]) * votes[:, None, :]).sum(-1)
    mixed = memory + np.maximum(1 - weight[:, None], 0) * np.exp(query.model_log_probs(tokens)) + TINY
    log_probs = np.where(first_occurrences(tokens), np.log(mixed), -np.inf)
    return Proposal(tokens, log_probs, memory / mixed, weight, neighbours)


class Policy:
    """Turns the model's distribution and the neighbours into one distribution. This one, `none`, ignores them."""

    uses_datastore: ClassVar[bool] = False
    uses_text: ClassVar[bool] = False
    """Whether exact matches and terms apply too."""
    needs_weights: ClassVar[bool] = False
    """Whether it must be trained for the memory first."""
    needs_full_keys: ClassVar[bool] = False
    """Whether it reads the stored keys themselves, and so cannot use compacted ones or those made on demand."""
    has_dials: ClassVar[bool] = False
    """Whether k, λ and T apply."""
    store_width: ClassVar[int] = 0
    """The width of its policy store's keys; 0 if it learns nothing from feedback."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.weights: Weights = {}
        self.store = PolicyStore(max(self.store_width, 1))

    def batch(self, model: Model, datastore: Datastore, sources: Sequence[Source]) -> Batch:
        if not self.uses_datastore:
            return Batch(model, datastore, sources)
        visits = datastore.archive.covering(model, sources) if datastore.archive and not self.needs_full_keys else None
        return Batch(model, datastore, sources, visits, RETRIEVERS[self.settings.retrieval])

    def answer(self, query: Query) -> Proposal:
        return self.propose(query) if query.batch.has_keys else Proposal.plain(query.step)

    def propose(self, query: Query) -> Proposal:
        """Called only while there are keys to consult."""
        return Proposal.plain(query.step)

    def review(self, query: Query, target: Ints) -> Feedback | None:
        """Rows for the policy store from a confirmed target that the datastore does not hold yet."""
        return None

    def describe(self) -> str:
        """Its settings, for signatures."""
        return ""
