"""The apostrophe and the quotation marks that a translator keeps to, where a model writes the typewriter's."""

from dataclasses import dataclass
from typing import Self

import regex

from engine.text.rendering import Rendering

_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?=\p{L})")
_QUOTED = regex.compile(r'(?<![\w=])(["„“»]|«\s?)(?=\S)[^"„“”»«]+?(?<=\S)(["“”«]|\s?»)(?!\w)')
_RECENT, _LEAST_USES, _LEAST_SHARE = 5, 2, 0.8
"""Of the last five uses, four must agree; or all, while there are fewer."""


def has_marks(text: str) -> bool:
    return bool(_APOSTROPHE.search(text) or _QUOTED.search(text))


def _habit[T](uses: list[T]) -> T | None:
    recent = uses[-_RECENT:]
    least = max(_LEAST_USES, _LEAST_SHARE * len(recent))
    return next((use for use in recent if recent.count(use) >= least), None)


@dataclass(frozen=True)
class Typography:
    apostrophe: str | None
    quotes: tuple[str, str] | None

    @classmethod
    def of(cls, targets: str) -> Self:
        return cls(_habit(_APOSTROPHE.findall(targets)), _habit(_QUOTED.findall(targets)))

    def set_apostrophes(self, rendering: Rendering) -> None:
        if self.apostrophe:
            found = _APOSTROPHE.finditer(rendering.text, rendering.typed)
            rendering.edit((*each.span(), self.apostrophe) for each in found)

    def set_quotes(self, rendering: Rendering) -> None:
        if self.quotes:
            pairs = (pair for pair in _QUOTED.finditer(rendering.text) if pair.start() >= rendering.typed)
            rendering.edit((*pair.span(i), mark) for pair in pairs for i, mark in enumerate(self.quotes, 1))
