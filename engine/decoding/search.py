"""Beam search over a batch of sentences; a beam of one is greedy search.

The beams of a sentence share one cache of past tokens, as a tree: each new token sees only its own ancestors.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Ints
from engine.decoding.hypothesis import Choice, Hypothesis, Moment
from engine.decoding.loops import allowance, repeats
from engine.memory.passages import Source
from engine.models.runtime import Decoder, chain
from engine.models.spec import TOP
from engine.policies.base import HISTORY, TINY, Batch, Policy, Query


@dataclass(frozen=True)
class Prefix:
    """How a translation must begin: whole tokens, then text that may end in the middle of one."""

    tokens: tuple[int, ...] = ()
    text: str = ""
    barred: frozenset[int] = frozenset()
    """Tokens that may not come next."""


@dataclass
class _Sentence:
    source: Source
    limit: int
    live: list[Hypothesis]
    barred: frozenset[int]
    """For its next step only."""
    finished: list[Hypothesis] = field(default_factory=list)

    @cached_property
    def allowed_repeats(self) -> int:
        return allowance(self.source.copies.tolist())

    def loops(self, tokens: tuple[int, ...]) -> bool:
        count = repeats(tokens) if tokens.count(tokens[-1]) > 2 else 1
        return count > 2 and count > self.allowed_repeats


def _moment(policy: Policy, query: Query) -> Moment:
    step = query.step
    return Moment(policy.answer(query), step.top_tokens, step.top_log_probs, step.attention)


def _log_probs(query: Query, moment: Moment, row: int, tokens: Ints) -> list[float]:
    """The mixed log-probability of any tokens, proposed or not."""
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
            log_probs = _log_probs(query, moment, row, tokens)
        else:
            tokens, log_probs = moment.proposal.tokens[row], moment.proposal.log_probs[row].tolist()
        score = hypothesis.score
        options += [(-score - each, i, token, each) for token, each in zip(tokens.tolist(), log_probs, strict=True)]
    for total, i, token, log_prob in sorted(options):
        if total < np.inf:
            yield i, Choice(token, log_prob, moment, first_row + i)


def _advance(sentence: _Sentence, query: Query, moment: Moment, first_row: int, beam: int) -> list[int]:
    """Extend a sentence by one token. Returns the row that each of its new live hypotheses grew from."""
    vocabulary = query.batch.model.vocabulary
    before, sentence.live, parents = sentence.live, [], []
    options = _continuations(query, moment, first_row, before)
    if barred := sentence.barred:
        options, sentence.barred = (option for option in options if option[1].token not in barred), frozenset()
    for rank, (i, choice) in enumerate(options):
        spelling = before[i].unspelt and vocabulary.spell([*before[i].tokens, choice.token])[-1]
        grown = before[i].extended(choice, spelling)
        if choice.token == vocabulary.end:
            if rank < beam or not sentence.live:
                sentence.finished.append(grown)
        elif before[i].unspelt or not sentence.loops(grown.tokens):
            sentence.live.append(grown)
            parents.append(choice.row)
        if len(sentence.live) == beam or len(sentence.finished) >= beam:
            break
    if not sentence.live or len(sentence.live[0].tokens) >= sentence.limit:
        sentence.finished = sentence.finished or sentence.live or before
        return []
    return parents if len(sentence.finished) < beam else []


def _begin(batch: Batch, policy: Policy, decoder: Decoder, prefix: Prefix) -> tuple[Query, Moment, Hypothesis]:
    """Feed the start token and the prefix in one step."""
    start, count = batch.model.vocabulary.start, len(batch.sources)
    inputs = np.tile([start, *prefix.tokens], (count, 1))
    step = decoder.step(inputs, np.tile(chain(inputs.shape[1]), (count, 1, 1)))
    if prefix.tokens:
        query = Query.along(batch, step, np.array([*prefix.tokens, start]))
    else:
        query = Query(batch, step, np.arange(count), np.full((count, HISTORY), -1), np.zeros_like(step.attention))
    moment, hypothesis = _moment(policy, query), Hypothesis(unspelt=prefix.text)
    for row, token in enumerate(prefix.tokens):
        hypothesis = hypothesis.extended(
            Choice(token, _log_probs(query, moment, row, np.array([token]))[0], moment, row)
        )
    return query, moment, hypothesis


def follow(batch: Batch, policy: Policy, tokens: tuple[int, ...]) -> Hypothesis:
    """A given translation of one sentence, with the same evidence as if it had been found."""
    return _begin(batch, policy, Decoder(batch.model, [batch.sources[0].tokens]), Prefix(tokens))[2]


def search(batch: Batch, policy: Policy, beam: int = 1, prefix: Prefix = Prefix()) -> list[Hypothesis]:
    """The best translation of each source. One that lacks the end token ran into the length limit.

    Prefix tokens need a batch of one sentence.
    """
    model = batch.model
    decoder = Decoder(model, [source.tokens for source in batch.sources])
    query, moment, root = _begin(batch, policy, decoder, prefix)
    given = len(prefix.tokens)
    barred = prefix.barred if given else prefix.barred | {model.vocabulary.end}  # no translation is empty
    sentences = [
        _Sentence(
            source,
            min(given + len(prefix.text) + 3 * len(source.copies) + 10, model.spec.max_tokens - 1),
            [root],
            barred,
        )
        for source in batch.sources
    ]
    active, rows_each = list(range(len(sentences))), 1
    distances = np.tile(chain(given + 1), (len(sentences), 1))  # [rows, T]
    siblings = np.eye(beam, dtype=np.int64) - 1
    while True:
        going, parents, tokens = [], [], []
        for place, index in enumerate(active):
            if grown_from := _advance(sentences[index], query, moment, place * rows_each + given, beam):
                spare = beam - len(grown_from)
                going.append(place)
                parents += grown_from + grown_from[:1] * spare
                tokens += [hypothesis.tokens[-1] for hypothesis in sentences[index].live] + [0] * spare
        if not going:
            return [max(sentence.finished, key=lambda each: each.mean_score) for sentence in sentences]
        if len(going) < len(active):
            decoder.keep(going)
            active = [active[place] for place in going]
        ancestors, new = distances[parents], np.array(tokens)[:, None]
        distances = np.concatenate([ancestors + (ancestors >= 0), np.tile(siblings, (len(active), 1))], 1)
        query = Query(
            batch,
            decoder.step(new.reshape(-1, beam), distances.reshape(len(active), beam, -1)),
            np.repeat(active, beam),
            np.concatenate([new, query.history[parents, :-1]], 1),
            (query.coverage + query.step.attention)[parents],
        )
        moment, rows_each, given = _moment(policy, query), beam, 0
