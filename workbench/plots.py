"""Plots in text, which read the same without colour."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.display import one_line

if TYPE_CHECKING:
    from engine.projection import Point

_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
"""The bits of a braille cell, by column and row."""
_BLOCKS = " ▁▂▃▄▅▆▇█"


def scatter(points: Sequence[Point], width: int, height: int) -> list[str]:
    """Each key is a dot, and a chosen one is ●. Coordinates run from 0 to 1."""
    cells, chosen = Counter[tuple[int, int]](), set()
    for point in points:
        x, y = min(int(point.x * 2 * width), 2 * width - 1), min(int((1 - point.y) * 4 * height), 4 * height - 1)
        cells[x // 2, y // 4] |= _DOTS[x % 2][y % 4]
        if point.is_chosen:
            chosen.add((x // 2, y // 4))
    return [
        "".join("●" if (x, y) in chosen else chr(0x2800 + cells[x, y]) if cells[x, y] else " " for x in range(width))
        for y in range(height)
    ]


def key_plot(points: Sequence[Point], token: str, width: int, height: int) -> list[str]:
    if not points:
        return ["There are no keys to plot."]
    chosen = f" · ● {sum(point.is_chosen for point in points):,} of '{token}'" if token else ""
    common = Counter(point.text.strip() for point in points if point.text.strip()[1:].isalpha()).most_common(12)
    return [
        one_line(f"{len(points):,} keys, on their first two principal components{chosen}"),
        *scatter(points, max(width, 1), max(height - 2, 1)),
        one_line("Commonest: " + ", ".join(f"{text} {count:,}" for text, count in common))[:width],
    ]


def percent_bars(values: Sequence[float | None], height: int) -> list[str]:
    """A column for each value, from 0 to 100. None leaves a gap, and 0 still shows."""
    eighths = [0 if value is None else max(round(value / 100 * 8 * height), 1) for value in values]
    labels = {height - 1: "100%", height // 2: "50%", 0: "0%"}
    return [
        f"{labels.get(row, ''):>4} │" + "".join(_BLOCKS[min(max(each - 8 * row, 0), 8)] for each in eighths)
        for row in reversed(range(height))
    ]
