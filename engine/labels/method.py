"""The interface of the ways to score labels, and the words that stand for a label."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import InputError
from engine.labels.label import Label
from engine.labels.prompt import Prompt
from engine.models.language import LanguageModel


def _tokens_of(name: str, model: LanguageModel) -> list[int]:
    """Each word in both cases, where those are whole tokens; or else its first piece. Words need their space."""
    found: list[int] = []
    for word in name.split():
        forms = model.tokens([f" {form}" for form in dict.fromkeys((word, word.lower(), word.title()))])
        found += [tokens[0] for tokens in forms if len(tokens) == 1] or forms[0][:1]
    return sorted(set(found))


class Method(ABC):
    default_model: ClassVar[str]
    default_k: ClassVar[int]
    subject_prompt: ClassVar[str]
    mood_prompt: ClassVar[str]
    takes_corpus: ClassVar[bool] = False

    def __init__(self, model: LanguageModel, prompt: Prompt, labels: Sequence[Label], k: int) -> None:
        self.model, self.prompt, self.is_calibrated = model, prompt, True
        self.owners = np.array([i for i, label in enumerate(labels) for _ in label.names])
        """The label of each name."""
        groups, seen = [_tokens_of(name, model) for label in labels for name in label.names], dict[str, int]()
        for owner, tokens in zip(self.owners.tolist(), groups, strict=True):
            if (other := seen.setdefault(str(tokens), owner)) != owner:
                both = f"'{labels[other].title}' and '{labels[owner].title}'"
                raise InputError(f"To {model.name}, {both} have a name in common. Give one of them a commoner word.")
        self.words: Ints  # [names, k]
        self.words, self.cosines = model.neighbours(groups, k)

    @abstractmethod
    def evidence(self, states: Floats) -> Floats:
        """[texts, names, k]: how much each neighbour word speaks for its name, on a log scale."""

    @abstractmethod
    def name_scores(self, evidence: Floats) -> Floats:
        """[texts, names]"""

    def label_scores(self, evidence: Floats) -> Floats:
        """A label with several names takes the best."""
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        scores: Floats = np.maximum.reduceat(self.name_scores(evidence), firsts, axis=1)
        return scores
