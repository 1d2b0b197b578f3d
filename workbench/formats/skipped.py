"""What a reader left out, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator

_LISTED = 10


class Skipped:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._lines = defaultdict[str, list[int]](list)

    def add(self, reason: str, line: int | None) -> None:
        self.counts[reason] += 1
        if line and len(self._lines[reason]) < _LISTED:
            self._lines[reason].append(line)

    def messages(self) -> Iterator[str]:
        for reason, count in self.counts.items():
            listed = ", ".join(map(str, dict.fromkeys(self._lines[reason]))) + ", …" * (count > _LISTED)
            yield f"skipped {count:,} {reason} (line {listed})."
