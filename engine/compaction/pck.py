"""PCK (Wang et al. 2022): a compact network, and pruning within clusters of rows that cost the model alike."""

import numpy as np

from engine.compaction.base import Stock

_WIDTH, _SHARE = 64, 0.1
_COST_STEP = 1.5
_LEAST_KEPT = 2


def pck(stock: Stock) -> None:
    from engine.training.contrast import fit  # needs torch

    width = stock.width or min(_WIDTH, stock.keys.shape[1])
    stock.projection = fit(stock.keys, stock.records["token"], width, stock.progress)
    _prune(stock)


def _prune(stock: Stock) -> None:
    """A cluster has one final 4-gram, and a like cost: the least mean surprise of its last one to four tokens."""
    records, rows = stock.records, np.flatnonzero(stock.droppable)
    sums = np.concatenate([np.zeros(4), -records["log_prob"].cumsum(dtype=np.float64)])
    means = np.array([(sums[rows + 4] - sums[rows + 4 - n]) / n for n in range(1, 5)])
    means[1:][records["history"][rows, :3].T < 0] = np.inf
    traits = np.column_stack([records["token"][rows], records["history"][rows, :3], means.min(0) // _COST_STEP])
    order = stock.chance.permutation(len(rows))
    clusters = np.unique(traits[order], axis=0, return_inverse=True)[1].ravel()
    by_cluster = clusters.argsort(kind="stable")
    ranks = np.arange(len(rows)) - np.searchsorted(clusters[by_cluster], clusters[by_cluster])
    spare = stock.chance.permutation(rows[order[by_cluster[ranks >= _LEAST_KEPT]]])
    records["weight"][spare[: int((_SHARE if stock.share is None else stock.share) * len(records))]] = 0
