"""PCA and SVD (Martins et al. 2022): keep the keys' main directions, or those that the output layer reads."""

import numpy as np

from engine.arrays import Floats
from engine.compaction.base import Stock
from engine.memory.space import Projection

_SHARE = 0.375
"""Of the model's width, by default."""


def _project_along(stock: Stock, moments: Floats) -> None:
    """The directions are mixed, so that all round equally well, and scaled, so that distances keep their size."""
    width, mean = stock.width or max(8, int(_SHARE * len(moments))), stock.keys.mean(0)
    directions = np.linalg.eigh(moments)[1][:, -width:] @ np.linalg.qr(stock.chance.normal(size=(width, width)))[0]
    sample = stock.keys[:: len(stock.keys) // 20_000 + 1] - mean
    matrix = (directions * np.linalg.norm(sample) / (np.linalg.norm(sample @ directions) + 1e-9)).astype(np.float32)
    stock.projection = Projection(((matrix, -mean @ matrix),))


def pca(stock: Stock) -> None:
    _project_along(stock, np.cov(stock.keys.T, dtype=np.float32))


def svd(stock: Stock) -> None:
    from engine.models.catalogue import load_network  # needs torch

    weights = load_network(stock.model.name).step.head.weight.numpy()
    _project_along(stock, weights.T @ weights)
