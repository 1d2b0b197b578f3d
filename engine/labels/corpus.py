"""A kNN-LM's datastore: a key for each token of some unlabelled text."""

import hashlib
import random
from collections.abc import Iterable

import numpy as np

from engine import paths
from engine.arrays import Floats, Ints, unit
from engine.errors import InputError
from engine.memory.index import Index
from engine.models.language import LanguageModel
from engine.progress import Progress

MOST_TOKENS = 100_000
"""A minute's reading on two cores. A larger corpus is sampled."""
_LONGEST = 256


class Corpus:
    """Keys are standardised, since a few dimensions of a language model's state would drown the rest."""

    def __init__(self, states: Floats, tokens: Ints) -> None:
        sample = states[:: len(states) // 10_000 + 1].astype(np.float32)
        self._mean, self._deviation = sample.mean(0), sample.std(0) + 1e-6
        self._index = Index(states.shape[1], np.dtype(np.int32))
        for start in range(0, len(states), 8192):
            self._index.add(self._keys(states[start : start + 8192]), tokens[start : start + 8192])

    def _keys(self, states: Floats) -> Floats:
        return unit((states - self._mean) / self._deviation)

    def search(self, states: Floats, k: int) -> tuple[Floats, Ints]:
        """Squared distances, and the token that came next."""
        distances, rows = self._index.search(self._keys(states), k)
        return distances, self._index.records[rows]

    @classmethod
    def read(cls, model: LanguageModel, texts: Iterable[str], keep: bool, progress: Progress) -> Corpus:
        """With `keep`, the states are cached beside the model, in place of the last corpus's."""
        sample = _sample(model, texts)
        tokens = np.concatenate([each[1:] for each in sample])
        path = model.folder / f"corpus-{hashlib.sha256(repr(sample).encode()).hexdigest()[:16]}.npy"
        if path.exists():
            return cls(np.load(path, mmap_mode="r"), tokens)

        def own(batch: list[int], states: Floats) -> list[Floats]:
            return [each[: len(sample[i]) - 1].astype(np.float16) for i, each in zip(batch, states, strict=True)]

        found: dict[int, Floats] = {}
        for i, each in model.read(sample, own):
            found[i] = each
            progress("Reading the corpus", len(found), len(sample))
        states = np.concatenate([found.pop(i) for i in range(len(sample))])
        if keep:
            for old in model.folder.glob("corpus-*.npy"):
                old.unlink(missing_ok=True)
            with paths.replacing(path) as partial, partial.open("wb") as file:
                np.save(file, states)
        return cls(states, tokens)


def _sample(model: LanguageModel, texts: Iterable[str]) -> list[list[int]]:
    distinct, sample, size = list(dict.fromkeys(filter(None, map(str.strip, texts)))), [], 0
    random.Random(0).shuffle(distinct)
    for text in distinct:
        if len(tokens := model.tokens([text[: 16 * _LONGEST]])[0][:_LONGEST]) > 1:
            sample.append(tokens)
        if (size := size + len(tokens)) > MOST_TOKENS:
            break
    if not sample:
        raise InputError("The corpus holds no text.")
    return sample
