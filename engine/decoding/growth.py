"""Growing the translations of one sentence by a token."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Ints
from engine.decoding.hypothesis import Choice, Hypothesis, Moment
from engine.decoding.loops import allowance, repeats
from engine.memory.passages import Source
from engine.models.spec import TOP
from engine.models.vocabulary import bare
from engine.policies.base import TINY, Query


def mixed_log_probs(query: Query, moment: Moment, row: int, tokens: Ints) -> list[float]:
    """Of any tokens, proposed or not."""
    proposal, vocabulary = moment.proposal, query.batch.model.vocabulary
    own = query.step.log_probs[row, vocabulary.readable(tokens)] + np.log(max(1 - float(proposal.weight[row]), TINY))
    proposed = np.where(tokens[:, None] == proposal.tokens[row], proposal.log_probs[row], -np.inf).max(1)
    return list(np.where(np.isfinite(proposed), proposed, own).tolist())


def _continuations(
    query: Query, moment: Moment, first_row: int, live: list[Hypothesis]
) -> Iterator[tuple[int, Choice]]:
    """Each live hypothesis's possible next tokens, best total first, with the index of the hypothesis."""
    vocabulary, options = query.batch.model.vocabulary, []
    for i, hypothesis in enumerate(live):
        row = first_row + i
        if hypothesis.unspelt:
            tokens = vocabulary.continuing(hypothesis.tokens, hypothesis.unspelt)
            likeliest = np.argsort(-query.step.log_probs[row, vocabulary.readable(tokens)])[:TOP]
            tokens = np.union1d(tokens[likeliest], np.intersect1d(tokens, moment.proposal.tokens[row]))
            log_probs = mixed_log_probs(query, moment, row, tokens)
        else:
            tokens, log_probs = moment.proposal.tokens[row], moment.proposal.log_probs[row].tolist()
        score = hypothesis.score
        options += [(-score - each, i, token, each) for token, each in zip(tokens.tolist(), log_probs, strict=True)]
    for total, i, token, log_prob in sorted(options):
        if total < np.inf:
            yield i, Choice(token, log_prob, moment, first_row + i)


@dataclass
class Growth:
    source: Source
    limit: int
    live: list[Hypothesis]
    barred: frozenset[int]
    """For its next step only."""
    finished: list[Hypothesis] = field(default_factory=list)

    @property
    def best(self) -> Hypothesis:
        return max(self.finished, key=lambda each: each.mean_score)

    @cached_property
    def _allowed_repeats(self) -> int:
        return allowance(self.source.copies.tolist())

    def loops(self, tokens: tuple[int, ...]) -> bool:
        count = repeats(list(map(bare, tokens))) if tokens.count(tokens[-1]) > 2 else 1
        return count > 2 and count > self._allowed_repeats

    def advance(self, query: Query, moment: Moment, first_row: int, beam: int) -> list[int]:
        """Returns the row that each of the new live hypotheses grew from; none once the sentence is done."""
        vocabulary = query.batch.model.vocabulary
        before, self.live, parents = self.live, [], []
        options = _continuations(query, moment, first_row, before)
        if barred := self.barred:
            options, self.barred = (option for option in options if option[1].token not in barred), frozenset()
        for rank, (i, choice) in enumerate(options):
            spelling = before[i].unspelt and vocabulary.spell([*before[i].tokens, choice.token])[-1]
            grown = before[i].extended(choice, spelling)
            if choice.token == vocabulary.end:
                if rank < beam or not self.live:
                    self.finished.append(grown)
            elif before[i].unspelt or not self.loops(grown.tokens):
                self.live.append(grown)
                parents.append(choice.row)
            if len(self.live) == beam or len(self.finished) >= beam:
                break
        if not self.live or len(self.live[0].tokens) >= self.limit:
            self.finished = self.finished or self.live or before
            return []
        return parents if len(self.finished) < beam else []
