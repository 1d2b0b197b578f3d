"""Which segments the list shows, and how to get from one to another."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain

from workbench.desk.desk import Desk


class View:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.show(None)

    def show(self, indices: list[int] | None, name: str = "") -> None:
        """A filter holds still while its segments are edited, so that none vanishes from under the cursor."""
        self.indices, self.name = self._desk.listed if indices is None else indices, name

    def __contains__(self, index: int) -> bool:
        place = bisect_left(self.indices, index)
        return self.indices[place : place + 1] == [index]

    def moved(self, index: int, steps: int) -> int:
        return self.indices[min(max(bisect_left(self.indices, index) + steps, 0), len(self.indices) - 1)]

    def after(self, index: int) -> Iterator[int]:
        """All the others, going round."""
        places = chain(
            range(bisect_right(self.indices, index), len(self.indices)), range(bisect_left(self.indices, index))
        )
        return map(self.indices.__getitem__, places)

    def open_after(self, index: int) -> Iterator[int]:
        is_open = self._desk.is_open
        for start, stop in ((index + 1, len(is_open)), (0, index)):
            while (found := is_open.find(1, start, stop)) >= 0:
                yield from [found] if found in self else []
                following = bisect_right(self.indices, found)
                start = self.indices[following] if following < len(self.indices) else stop
