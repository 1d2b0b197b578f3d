"""Greedy merge (Martins et al. 2022): a row absorbs its nearest neighbours that have its token, and weighs more."""

import numpy as np

from engine.compaction.base import Stock

_NEIGHBOURS = 2


def merge(stock: Stock) -> None:
    rows, is_free = stock.chance.permutation(np.flatnonzero(stock.droppable)), stock.droppable
    weights, tokens = stock.records["weight"], stock.records["token"].tolist()
    room = len(weights) * (1 if stock.share is None else stock.share)
    for row, others in zip(rows.tolist(), stock.nearest_others(rows, _NEIGHBOURS).tolist(), strict=True):
        for other in others if weights[row] and room > 0 else ():
            if is_free[other] and tokens[other] == tokens[row]:
                weights[row], weights[other], is_free[[row, other]] = weights[row] + 1, 0, False
                room -= 1
