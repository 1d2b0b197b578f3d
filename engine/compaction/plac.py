"""PLAC (Zhu et al. 2023): drop rows that the model knows by itself, where it knows their neighbours too."""

import numpy as np

from engine.compaction.base import Stock

_NEIGHBOURS, _SHARE = 4, 0.3


def plac(stock: Stock) -> None:
    is_known = stock.records["guess"] == stock.records["token"]
    rows = np.flatnonzero(is_known & stock.droppable)
    spare = stock.chance.permutation(rows[is_known[stock.nearest_others(rows, _NEIGHBOURS)].all(1)])
    stock.records["weight"][spare[: int((_SHARE if stock.share is None else stock.share) * len(is_known))]] = 0
