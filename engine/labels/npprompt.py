"""NPPrompt (Zhao et al. 2023): a name's score is the weighted mean logit of its neighbours in the embeddings."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np

from engine import paths
from engine.arrays import Floats, softmax
from engine.labels.method import Method

_BACKGROUND = Path(__file__).with_name("background.txt")


class NpPrompt(Method):
    """Models favour some words whatever the text. So a score counts from its mean on sentences of many subjects."""

    default_model = "FacebookAI/roberta-base"
    default_k = 40
    subject_prompt = "[Category: {mask}] {text}"
    mood_prompt = "{text} Overall, my impression is {mask}."

    @cached_property
    def _output(self) -> tuple[Floats, Floats]:
        return self.model.output_rows(self.words.ravel())

    def _logits(self, states: Floats) -> Floats:
        weights, biases = self._output
        logits: Floats = states @ weights + biases
        return logits.reshape(len(states), *self.words.shape)

    @cached_property
    def _background(self) -> Floats:
        """Its logits. The states are kept with the converted model, since they are the same for all labels."""
        lines = _BACKGROUND.read_text("utf-8").splitlines()
        asked = self.prompt.around(list(zip(lines, lines[::-1], strict=True)) if self.prompt.takes_pairs else lines)
        path = self.model.folder / f"background-{hashlib.sha256(repr(asked).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            with paths.replacing(path) as partial, partial.open("wb") as file:
                np.save(file, self.prompt.states(asked))
        return self._logits(np.load(path))

    def evidence(self, states: Floats) -> Floats:
        return self._logits(states) - (self._background.mean(0) if self.is_calibrated else 0)

    def name_scores(self, evidence: Floats) -> Floats:
        weights = softmax(self.cosines)
        scores: Floats = (evidence * weights).sum(2)
        return scores / (self._background * weights).sum(2).std(0) if self.is_calibrated else scores
