"""Array types, and the few numpy idioms that several parts share."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Records = NDArray[Any]
type Array = Any
"""A numpy array when drafting and a torch tensor when training: one forward pass serves both."""
type Weights = dict[str, Array]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[None]:
    """BLAS's threads spin after their work, on the cores that the model needs next."""
    return cast(AbstractContextManager[None], _blas().limit(limits=1))


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    shares: Floats = powers / powers.sum(-1, keepdims=True)
    return shares


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


def pad(rows: Sequence[Sequence[int] | Ints], filler: int) -> Ints:
    """Rows of unequal length as one [rows, longest] array."""
    padded = np.full((len(rows), max(map(len, rows))), filler, np.int64)
    for line, row in zip(padded, rows, strict=True):
        line[: len(row)] = row
    return padded


def pick(values: NDArray[Any], columns: Ints) -> NDArray[Any]:
    """values[row, columns[row]] for each row; several times quicker than `take_along_axis` on small arrays."""
    return values[np.arange(len(columns))[:, None], columns]


def first_occurrences(tokens: Ints) -> Bools:
    """Whether each token of [rows, n] is the first of its kind in its row."""
    firsts: Bools = (tokens[:, :, None] == tokens[:, None, :]).argmax(-1) == np.arange(tokens.shape[1])
    return firsts


def distinct_counts(tokens: Ints) -> Ints:
    return first_occurrences(tokens).cumsum(1)
