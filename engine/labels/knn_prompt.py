"""kNN-Prompt (Shi et al. 2022): a kNN-LM over unlabelled text, fuzzy verbalizers, and domain PMI."""

from functools import cached_property

import numpy as np

from engine.arrays import Floats, softmax
from engine.labels.corpus import Corpus
from engine.labels.method import Method

_ROWS = 128
_TINY = 1e-12


class KnnPrompt(Method):
    default_model = "openai-community/gpt2"
    default_k = 40
    subject_prompt = "{text} topic:"
    mood_prompt = "{text} It was"
    takes_corpus = True

    corpus: Corpus | None = None
    neighbours, temperature, weight = 512, 0.1, 0.3
    """K, T for keys of unit length, and λ."""

    def use(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.__dict__.pop("_domain", None)

    @cached_property
    def _output(self) -> tuple[Floats, Floats]:
        return self.model.output_rows(slice(None))

    def _probabilities(self, states: Floats) -> Floats:
        """Of the neighbour words, under the mixture."""
        weights, biases = self._output
        mixed = softmax(states @ weights + biases)
        if self.corpus:
            distances, tokens = self.corpus.search(states, self.neighbours)
            mixed *= 1 - self.weight
            votes = self.weight * softmax(-distances / self.temperature)
            np.add.at(mixed, (np.arange(len(states))[:, None], tokens), votes)
        return mixed[:, self.words] + _TINY

    @cached_property
    def _domain(self) -> Floats:
        """After the prompt alone."""
        return self._probabilities(
            self.prompt.states(self.prompt.around([("", "") if self.prompt.takes_pairs else ""]))
        )

    def evidence(self, states: Floats) -> Floats:
        found = np.concatenate([self._probabilities(states[i : i + _ROWS]) for i in range(0, len(states), _ROWS)])
        evidence: Floats = np.log(found / self._domain if self.is_calibrated else found)
        return evidence

    def name_scores(self, evidence: Floats) -> Floats:
        """The mean of the logs, as in the authors' code. The paper's sum of ratios lets one rare word decide."""
        scores: Floats = evidence.mean(2)
        return scores
