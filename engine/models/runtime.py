"""Running the converted graphs with ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import onnxruntime

from engine.arrays import Floats, Ints, pad, pick
from engine.errors import ModelError
from engine.models.spec import HIDDEN, ModelSpec, layer_names
from engine.models.vocabulary import VARIANT, Vocabulary

_FOREIGN = np.float32(2)


@dataclass(slots=True)
class Step:
    """What the model makes of some target positions, one row each."""

    log_probs: Floats  # [rows, V]
    top_log_probs: Floats  # [rows, TOP], best first
    top_tokens: Ints  # [rows, TOP]
    keys: Floats  # [rows, D], the last feed-forward block's input at unit length
    states: Floats  # [rows, D], the output projection's input
    attention: Floats  # [rows, S]

    def rows(self, chosen: slice | Ints) -> "Step":
        return Step(*(getattr(self, field.name)[chosen] for field in fields(self)))


class Model:
    def __init__(self, name: str, folder: Path, vocabulary: Vocabulary, threads: int | None) -> None:
        self.name, self.vocabulary = name, vocabulary
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        # Two sessions that both spin would fight for the cores, and keep a laptop warm while it waits.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self.spec = ModelSpec.read(folder)
            self.encoder = onnxruntime.InferenceSession(folder / "encoder.onnx", options)
            self.decoder = onnxruntime.InferenceSession(folder / "step.onnx", options)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"The converted copy of {name} is damaged. Delete {folder} and try again.") from error
        self.cross_names = layer_names("cross", self.spec.layers)
        self.past_names = layer_names("past", self.spec.layers)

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


def chain(length: int) -> Ints:
    """Distances [length, length] of tokens that simply follow one another."""
    order = np.arange(length)
    distances: Ints = np.maximum(order[:, None] - order, -1)
    return distances


class Decoder:
    """A batch of encoded sources, and the target tokens fed so far."""

    def __init__(self, model: Model, sources: Sequence[Ints]) -> None:
        self._model = model
        tokens = pad(sources, -1)
        padding = np.where(tokens < 0, np.float32(HIDDEN), np.float32(0))[:, None, None, :]
        cross = model.encoder.run(None, {"tokens": np.maximum(tokens, 0), "padding": padding})
        nothing = np.zeros((len(sources), model.spec.heads, 0, model.spec.head_width), np.float32)
        self._feed = dict(zip(model.cross_names, cross, strict=True), padding=padding)
        self._feed |= dict.fromkeys(model.past_names, nothing)

    def step(self, tokens: Ints, distances: Ints) -> Step:
        """Feed tokens [B, N] at distances [B, N, T] (see `DecoderStep`); the result has B·N rows."""
        model = self._model
        outputs = model.decoder.run(
            None, {"tokens": model.vocabulary.readable(tokens), "distances": distances, **self._feed}
        )
        named = len(outputs) - len(model.past_names)
        self._feed.update(zip(model.past_names, outputs[named:], strict=True))
        return Step(*(output.reshape(tokens.size, -1) for output in outputs[:named]))

    def keep(self, sentences: Sequence[int]) -> None:
        """Drop the other sentences from the batch."""
        self._feed = {name: array[sentences] for name, array in self._feed.items()}
