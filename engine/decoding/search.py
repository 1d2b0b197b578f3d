"""Beam search over a batch of sentences; a beam of one is greedy search.

The beams of a sentence share one cache of past tokens, as a tree: each new token sees only its own ancestors.
Greedy search of a single sentence feeds guessed tokens along, and keeps those that it would have chosen anyway.
"""

from dataclasses import dataclass

import numpy as np

from engine.decoding.growth import Growth, mixed_log_probs
from engine.decoding.guessing import Guesser
from engine.decoding.hypothesis import Choice, Hypothesis, Moment
from engine.memory.passages import histories
from engine.models.runtime import Decoder, chain
from engine.policies.base import HISTORY, Batch, Policy, Query

_RULED_OUT = -5.0
"""A log-probability."""


@dataclass(frozen=True)
class Prefix:
    """How a translation must begin: whole tokens, then text that may end in the middle of one."""

    tokens: tuple[int, ...] = ()
    text: str = ""
    barred: frozenset[int] = frozenset()
    """Tokens that may not come next."""
    earlier: tuple[int, ...] = ()
    """Another translation of the sentence, which may tell how this one goes on."""


def _moment(policy: Policy, query: Query) -> Moment:
    step = query.step
    return Moment(policy.answer(query), step.top_tokens, step.top_log_probs, step.attention)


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
            Choice(token, mixed_log_probs(query, moment, row, np.array([token]))[0], moment, row)
        )
    return query, moment, hypothesis


def follow(batch: Batch, policy: Policy, tokens: tuple[int, ...]) -> Hypothesis:
    """A given translation of one sentence, with the same evidence as if it had been found."""
    return _begin(batch, policy, Decoder(batch.model, [batch.sources[0].tokens]), Prefix(tokens))[2]


def search(
    batch: Batch, policy: Policy, beam: int = 1, prefix: Prefix = Prefix(), speculate: bool = True
) -> list[Hypothesis]:
    """The best translation of each source. One that lacks the end token ran into the length limit.

    Prefix tokens need a batch of one sentence.
    """
    model = batch.model
    decoder = Decoder(model, [source.tokens for source in batch.sources])
    query, moment, root = _begin(batch, policy, decoder, prefix)
    given = len(prefix.tokens)
    barred = prefix.barred if given else prefix.barred | {model.vocabulary.end}  # no translation is empty
    room, most = given + len(prefix.text) + 10, model.spec.max_tokens - 1
    sentences = [Growth(source, min(room + 3 * len(source.copies), most), [root], barred) for source in batch.sources]
    if speculate and beam == len(sentences) == 1 and batch.retriever.allows_guesses:
        _speculate(sentences[0], policy, decoder, query, moment, Guesser(batch, prefix.earlier))
    else:
        _step_by_step(sentences, policy, decoder, query, moment, beam)
    return [sentence.best for sentence in sentences]


def _speculate(
    sentence: Growth, policy: Policy, decoder: Decoder, query: Query, moment: Moment, guesser: Guesser
) -> None:
    row, guesses, fed = len(sentence.live[0].tokens), list[int](), query
    while sentence.advance(query, moment, row, 1):
        tokens = sentence.live[0].tokens
        if guesses and guesses.pop(0) == tokens[-1]:
            if (row := row + 1) == len(query.sentences):
                query, row = fed.rows(slice(row, None)), 0
                moment = _moment(policy, query)
            continue
        guesses = guesser.guess(sentence.live[0])[: query.batch.model.spec.max_tokens - 1 - len(tokens)]
        spent, count = query.coverage[row] + query.step.attention[row], 1 + len(guesses)
        decoder.rewind(len(tokens))
        step = decoder.step(np.array([[tokens[-1], *guesses]]), chain(count, after=len(tokens))[None])
        history = histories(np.array([*tokens[-HISTORY:], *guesses, 0]), HISTORY)[-count:]
        coverage = spent + (step.attention.cumsum(0) - step.attention)
        fed = Query(query.batch, step, np.zeros(count, np.int64), history, coverage)
        query = fed.rows(slice(_likely_rows(fed, guesses)))
        moment, row = _moment(policy, query), 0


def _likely_rows(query: Query, guesses: list[int]) -> int:
    """Those before a guess that the model rules out. The policy seldom takes it, and is spared the rows after it."""
    log_probs, readable = query.step.log_probs, query.batch.model.vocabulary.readable(np.array(guesses, np.int64))
    return 1 + next((row for row, token in enumerate(readable) if log_probs[row, token] < _RULED_OUT), len(guesses))


def _step_by_step(
    sentences: list[Growth], policy: Policy, decoder: Decoder, query: Query, moment: Moment, beam: int
) -> None:
    active, rows_each, given = list(range(len(sentences))), 1, len(sentences[0].live[0].tokens)
    distances = np.tile(chain(given + 1), (len(sentences), 1))  # [rows, T]
    siblings = np.eye(beam, dtype=np.int64) - 1
    while True:
        grown = [sentences[i].advance(query, moment, place * rows_each + given, beam) for place, i in enumerate(active)]
        if not any(grown):
            return
        places = decoder.keep([bool(each) for each in grown])
        active, parents, tokens = [active[place] for place in places], [], []
        for place, index in zip(places, active, strict=True):
            spare = beam - len(grown[place])
            parents += grown[place] + grown[place][:1] * spare
            tokens += [hypothesis.tokens[-1] for hypothesis in sentences[index].live] + [0] * spare
        ancestors, new = distances[parents], np.array(tokens)[:, None]
        distances = np.concatenate([ancestors + (ancestors >= 0), np.tile(siblings, (len(active), 1))], 1)
        query = Query(
            query.batch,
            decoder.step(new.reshape(-1, beam), distances.reshape(len(active), beam, -1)),
            np.repeat(active, beam),
            np.concatenate([new, query.history[parents, :-1]], 1),
            (query.coverage + query.step.attention)[parents],
        )
        moment, rows_each, given = _moment(policy, query), beam, 0
