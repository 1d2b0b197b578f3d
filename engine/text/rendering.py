"""Text in which each character remembers the token that wrote it, through every repair."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from engine.decoding.hypothesis import Choice


@dataclass
class Rendering:
    text: str = ""
    owners: list[Choice | None] = field(default_factory=list)
    typed: int = 0
    """How much of the beginning stands for what the translator typed."""

    def append(self, text: str, owner: Choice | None = None) -> None:
        self.text += text
        self.owners += [owner] * len(text)

    def extend(self, other: Rendering) -> None:
        self.text += other.text
        self.owners += other.owners

    def overruled(self, start: int, end: int) -> bool:
        """Whether the model by itself would have written something else in this stretch."""
        return any(owner and owner.overrules_model for owner in self.owners[start:end])

    def has_one_witness(self, start: int, end: int) -> bool:
        """Whether this whole stretch follows a single entry."""
        witnesses = {owner and owner.witness for owner in self.owners[start:end]}
        return len(witnesses) == 1 and None not in witnesses

    def untyped(self) -> Rendering:
        return Rendering(self.text[self.typed :], self.owners[self.typed :])

    def replace(self, start: int, end: int, text: str) -> None:
        """The new text belongs to the token that began the old; an insertion belongs to none."""
        self.text = self.text[:start] + text + self.text[end:]
        self.owners[start:end] = [self.owners[start] if end > start else None] * len(text)
        if start < self.typed:
            self.typed = max(self.typed, end) + len(text) - (end - start)

    def edit(self, edits: Iterable[tuple[int, int, str]]) -> None:
        """Apply edits whose offsets all refer to the present text. Those at one offset keep their order."""
        for start, end, text in sorted(edits, key=lambda edit: edit[:2])[::-1]:
            self.replace(start, end, text)
