"""A running model: teacher forcing, scoring, and decoding step by step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints, pad, pick
from engine.models.spec import HIDDEN, STEP_OUTPUTS, ModelSpec
from engine.models.vocabulary import VARIANT, Vocabulary

_FOREIGN = np.float32(2)


@dataclass(slots=True)
class Step:
    """What the model makes of some target positions, one row each."""

    log_probs: Floats  # [rows, V]
    top_log_probs: Floats  # [rows, TOP], best first
    top_tokens: Ints  # [rows, TOP]
    keys: Floats  # [rows, D], the last feed-forward block's input at unit length
    key_lengths: Floats  # [rows, 1], before that scaling
    states: Floats  # [rows, D], the output projection's input
    attention: Floats  # [rows, S]

    def rows(self, chosen: slice | Ints) -> Step:
        return Step(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Model:
    name: str
    spec: ModelSpec
    vocabulary: Vocabulary
    encode: Callable[[Ints, Floats], list[Any]]
    step: Callable[[Ints, Ints, Floats, Sequence[Any], Sequence[Any]], list[Any]]
    """These two are `Encoder` and `DecoderStep`, run by ONNX Runtime or by torch. The caches are in their arrays."""
    device: str = "cpu"
    bulk: Callable[[], Model] | None = None
    """The same model on one thread and made for large batches, of which `streams` may run at once."""
    streams: int = 1

    def for_work(self, is_much: bool) -> tuple[Model, int]:
        """The form that suits the work, and how many batches to give it at once."""
        return (self.bulk(), self.streams) if is_much and self.bulk else (self, 1)

    def log_probs_of(self, step: Step, tokens: Ints) -> Floats:
        """The model's log-probability of each of [rows, n] tokens.

        One that it does not have gets a part of the probability of the token that it is read as.
        """
        log_probs: Floats = pick(step.log_probs, self.vocabulary.readable(tokens)) - _FOREIGN * (tokens >= VARIANT)
        return log_probs

    def force(self, sources: Sequence[Ints], targets: Sequence[Ints]) -> list[Step]:
        """For each pair, what the model expected at each token of the target."""
        inputs = pad([[self.vocabulary.start, *target[:-1]] for target in targets], self.vocabulary.end)
        count, width = inputs.shape
        step = Decoder(self, sources).step(inputs, np.tile(chain(width), (count, 1, 1)))
        steps = [step.rows(slice(i * width, i * width + len(target))) for i, target in enumerate(targets)]
        for each, source in zip(steps, sources, strict=True):
            each.attention = each.attention[:, : len(source)]
        return steps

    def score(self, source: Ints, targets: Sequence[Sequence[int]]) -> list[float]:
        """The log-probability of each beginning of a translation. As one tree, they pay once for what they share."""
        nodes: dict[tuple[int, ...], int] = {(): 0}
        paths = [[nodes.setdefault(tuple(target[:n]), len(nodes)) for n in range(len(target))] for target in targets]
        distances = np.full((len(nodes), len(nodes)), -1)
        for path in paths:
            distances[np.ix_(path, path)] = chain(len(path))
        tokens = np.array([[before[-1] if before else self.vocabulary.start for before in nodes]])
        log_probs = Decoder(self, [source]).step(tokens, distances[None]).log_probs
        readable = (self.vocabulary.readable(np.array(target)) for target in targets)
        return [float(log_probs[path, target].sum()) for path, target in zip(paths, readable, strict=True)]


def chain(length: int, after: int = 0) -> Ints:
    """Distances [length, after + length] of tokens that simply follow one another."""
    order = np.arange(after + length)
    distances: Ints = np.maximum(order[after:, None] - order, -1)
    return distances


def source_batch(sources: Sequence[Ints]) -> tuple[Ints, Floats]:
    """The encoder's tokens [B, S] and additive padding [B, 1, 1, S]."""
    tokens = pad(sources, -1)
    return np.maximum(tokens, 0), np.where(tokens < 0, np.float32(HIDDEN), np.float32(0))[:, None, None, :]


class Decoder:
    """A batch of encoded sources, and the target tokens fed so far."""

    def __init__(self, model: Model, sources: Sequence[Ints]) -> None:
        self._model, count = model, len(sources)
        tokens, self._padding = source_batch(sources)
        self._cross = model.encode(tokens, self._padding)
        self._past = [np.zeros((count, model.spec.heads, 0, model.spec.head_width), np.float32)] * len(self._cross)
        if model.vocabulary.lead is not None:
            self._feed(np.full((count, 1), model.vocabulary.lead), np.zeros((count, 1, 1), np.int64))

    def _feed(self, tokens: Ints, distances: Ints) -> list[Any]:
        outputs = self._model.step(tokens, distances, self._padding, self._cross, self._past)
        self._past = outputs[len(STEP_OUTPUTS) :]
        return outputs[: len(STEP_OUTPUTS)]

    def step(self, tokens: Ints, distances: Ints) -> Step:
        """Feed tokens [B, N] at distances [B, N, T] (see `DecoderStep`); the result has B·N rows."""
        vocabulary = self._model.vocabulary
        if vocabulary.lead is not None:
            distances = np.concatenate([distances[:, :, :1] + 1, distances], 2)
        return Step(*(output.reshape(tokens.size, -1) for output in self._feed(vocabulary.readable(tokens), distances)))

    def rewind(self, length: int) -> None:
        """Forget all but the first so many tokens that were fed."""
        length += self._model.vocabulary.lead is not None
        self._past = [array[:, :, :length] for array in self._past]

    def keep(self, is_kept: list[bool]) -> list[int]:
        """Drop the other sentences, and return the old places of those left. The last ones move into the gaps."""
        places = list(range(count := sum(is_kept)))
        if count < len(is_kept):
            arrays = [self._padding, *self._cross, *self._past]
            movers = (place for place in range(count, len(is_kept)) if is_kept[place])
            for gap in (place for place in range(count) if not is_kept[place]):
                places[gap] = next(movers)
                for array in arrays:
                    array[gap] = array[places[gap]]
            self._padding = self._padding[:count]
            self._cross, self._past = ([array[:count] for array in cache] for cache in (self._cross, self._past))
        return places
