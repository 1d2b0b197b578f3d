"""Sentences as the datastore and the policies see them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records
from engine.models.runtime import Step


class Standing(IntEnum):
    """How far a single entry is evidence for a token."""

    SLIP = 0
    """Part of what looks like a typing slip: not at all."""
    LOCAL = 1
    """A function word, an ending, a number: for sentences like its own."""
    LEXICAL = 2
    """Part of a word that the translator chose: wherever its source word comes again."""


POSITION = np.dtype(
    [
        ("token", "<i4"),  # what the translator wrote
        ("log_prob", "<f4"),  # the model's log-probability of it
        ("guess", "<i4"),  # what the model would have written
        ("binding", "<u4"),  # a digest of the number or name that the token is part of, or 0
        ("anchor", "<i4"),  # a token of the source word that it translates
        ("focus", "<u2"),  # the place in the source that the model attended to
        ("standing", "u1"),
        ("weight", "u1"),  # how many positions its key stands for; 0 if compaction dropped the key
    ]
)
REACH = 2
"""How many source tokens on each side of the focus count as its surroundings."""


def surroundings(tokens: Ints) -> Ints:
    """[S] to [S, 2·REACH + 1]: each token with those around it."""
    edge = np.full(REACH, -1)
    return np.concatenate([edge, tokens, edge]).take(np.arange(len(tokens))[:, None] + np.arange(2 * REACH + 1))


def histories(tokens: Ints, length: int) -> Ints:
    """[T] to [T, length]: the tokens before each one, nearest first, then -1."""
    return np.concatenate([np.full(length, -1), tokens]).take(np.arange(len(tokens))[:, None] + np.arange(length)[::-1])


@dataclass(frozen=True)
class Source:
    """A sentence to translate, in the encoder's tokens."""

    text: str
    tokens: Ints
    words: Bools
    """Which tokens are text, rather than the prompt or the end."""
    copies: Ints
    """The same sentence in target tokens, to tell when a target copies from it."""
    bindings: Ints
    """Digests of its numbers and words. A stored number or name may be reused only if its digest is here."""

    @cached_property
    def text_tokens(self) -> Ints:
        return self.tokens[self.words]


@dataclass(frozen=True)
class Passage:
    """One sentence of an entry, encoded: a position for each target token, and a key for each that has weight."""

    source: Ints
    positions: Records
    keys: Floats

    @classmethod
    def of(cls, source: Source, target: Ints, log_probs: Floats, bindings: Ints, step: Step) -> Passage:
        positions = np.empty(len(target), POSITION)
        positions["token"], positions["log_prob"], positions["binding"] = target, log_probs, bindings
        positions["standing"], positions["weight"] = Standing.LOCAL, 1
        positions["guess"] = step.top_tokens[:, 0]
        positions["focus"] = step.attention[:, source.words].argmax(1)
        positions["anchor"] = source.text_tokens[positions["focus"]]
        return cls(source.text_tokens.astype("<i4"), positions, step.keys.astype("<f2"))
