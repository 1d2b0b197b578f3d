"""Much work at once: batches of like length, and one batch on each core."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf

_MOST_STREAMS = 8
"""More would only wait for the interpreter."""


def stream_count(threads: int | None) -> int:
    return threads or min(os.cpu_count() or 1, _MOST_STREAMS)


def like_lengths(
    lengths: Sequence[int], budget: int, most: int | None = None, waste: float = inf
) -> Iterator[list[int]]:
    """Indices in batches, the longest first. Each is one item, or `budget` tokens at most with `waste` of padding."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        size = (len(batch) + 1) * lengths[batch[0]] if batch else 0
        if size > budget or len(batch) == most or size - sum(lengths[each] for each in (*batch, i)) > waste:
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


def in_streams[T](
    work: Callable[[list[int]], Sequence[T]], batches: Sequence[list[int]], streams: int
) -> Iterator[tuple[int, T]]:
    """Each item's index and result. One core to a batch beats all cores on each, which would idle in Python's turn."""
    pool = ThreadPoolExecutor(streams)
    try:
        results = pool.map(work, batches) if min(streams, len(batches)) > 1 else map(work, batches)
        for batch, done in zip(batches, results, strict=True):
            yield from zip(batch, done, strict=True)
    finally:
        pool.shutdown(cancel_futures=True)
