"""The machine's proposal for a segment, and why it says what it says."""

from dataclasses import dataclass, field
from enum import Enum
from itertools import groupby

import numpy as np

from engine.decoding.hypothesis import Choice
from engine.memory.entry import Entry
from engine.models.vocabulary import Span, Vocabulary
from engine.text.lexicon import WORD
from engine.text.rendering import Rendering

_SHOWN = 5
_UNSURE = 0.25


class Origin(Enum):
    SUPPLIED = "supplied"
    """The model alone would have written something else."""
    BACKED = "backed"
    """The memory gave most of its probability, and the model agrees."""
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class Candidate:
    text: str
    probability: float


@dataclass(frozen=True)
class Neighbour:
    entry_id: int
    text: str
    distance: float


@dataclass(frozen=True)
class Explanation:
    """One token of a draft."""

    start: int
    end: int
    text: str
    weight: float
    """λ: how far the policy trusted the neighbours here."""
    from_memory: float
    """The share of this token's probability that they supplied."""
    model: list[Candidate]
    mixed: list[Candidate]
    neighbours: list[Neighbour]


@dataclass(frozen=True)
class Draft:
    text: str
    match: Entry | None = None
    """The entry whose target this is, if it is an exact match."""
    doubts: tuple[str, ...] = ()
    """Why the translator should look twice."""
    terms: tuple[str, ...] = ()
    """The terms that were put into it."""
    choices: tuple[tuple[Span, Choice], ...] = field(default=(), repr=False, compare=False)
    vocabulary: Vocabulary | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, rendering: Rendering, vocabulary: Vocabulary, doubts: list[str], terms: list[str]) -> Draft:
        choices, start = [], 0
        for _, run in groupby(rendering.owners, id):
            owners = list(run)
            if owners[0] is not None:
                choices.append(((start, start + len(owners)), owners[0]))
            start += len(owners)
        unique_doubts, unique_terms = tuple(dict.fromkeys(doubts)), tuple(dict.fromkeys(terms))
        return cls(rendering.text, None, unique_doubts, unique_terms, tuple(choices), vocabulary)

    @property
    def weight(self) -> float:
        """The mean λ of its tokens; 1 for an exact match."""
        weights = [choice.moment.proposal.weight[choice.row] for _, choice in self.choices]
        return 1.0 if self.match else float(np.mean(weights or 0))

    def memory_words(self) -> list[Span]:
        """The words that came from the memory rather than from the model."""
        supplied = np.full(len(self.text), self.match is not None)
        for (start, end), choice in self.choices:
            supplied[start:end] = choice.overrules_model and choice.from_memory > 0.5
        for term in self.terms:
            if (start := self.text.casefold().find(term.casefold())) >= 0:
                supplied[start : start + len(term)] = True
        return [word.span() for word in WORD.finditer(self.text) if supplied[slice(*word.span())].any()]

    def origins(self) -> list[tuple[Span, Origin]]:
        """The words that deserve a mark."""
        shares, probabilities = np.zeros(len(self.text)), np.ones(len(self.text))
        for (start, end), choice in self.choices:
            shares[start:end], probabilities[start:end] = choice.from_memory, np.exp(choice.log_prob)
        supplied, found = set(self.memory_words()), []
        for span in (word.span() for word in WORD.finditer(self.text)):
            if span in supplied:
                found.append((span, Origin.SUPPLIED))
            elif probabilities[slice(*span)].min() < _UNSURE:
                found.append((span, Origin.DOUBTFUL))
            elif shares[slice(*span)].mean() > 0.5:
                found.append((span, Origin.BACKED))
        return found

    def explain(self) -> list[Explanation]:
        """Each token that the decoder wrote. An exact match has none."""
        return [self._explain(span, choice) for span, choice in self.choices]

    def _explain(self, span: Span, choice: Choice) -> Explanation:
        assert self.vocabulary
        spelling, moment, row = self.vocabulary.spelling, choice.moment, choice.row

        def best(tokens: np.ndarray, log_probs: np.ndarray) -> list[Candidate]:
            order = [i for i in np.argsort(-log_probs[row])[:_SHOWN] if np.isfinite(log_probs[row, i])]
            return [Candidate(spelling(int(tokens[row, i])), float(np.exp(log_probs[row, i]))) for i in order]

        neighbours = []
        if found := moment.proposal.neighbours:
            for record, distance in zip(found.records[row], found.distances[row].tolist(), strict=True):
                if record["entry"]:
                    neighbours.append(Neighbour(int(record["entry"]), spelling(int(record["token"])), distance))
        return Explanation(
            *span,
            self.text[slice(*span)],
            float(moment.proposal.weight[row]),
            choice.from_memory,
            best(moment.top_tokens, moment.top_log_probs),
            best(moment.proposal.tokens, moment.proposal.log_probs),
            neighbours,
        )
