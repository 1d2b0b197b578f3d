"""A prompt: the words around a text, and the blank that the model fills."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.models.language import LanguageModel

type Text = str | tuple[str, str]
_SLOT = re.compile(r"( ?\{(?:text2?|mask)\})", re.IGNORECASE)
_LONGEST = 192
"""Tokens of a text that are read. A subject shows well before that."""


class Asked(NamedTuple):
    tokens: list[int]
    blank: int
    """The place whose state predicts the word."""


class Prompt:
    def __init__(self, template: str, model: LanguageModel) -> None:
        """A causal model's blank is at the end, and need not be written."""
        parts = _SLOT.split(re.sub(r"\[MASK\]|<mask>", "{mask}", template))
        self._model, self._slots = model, [slot.lower() for slot in parts[1::2]]
        names = [slot.strip() for slot in self._slots]
        if names.count("{text}") != 1 or names.count("{text2}") > 1 or names.count("{mask}") > 1:
            raise InputError("A prompt has {text} once, may have {text2} for a second column, and one {mask} at most.")
        if model.mask is not None and "{mask}" not in names:
            raise InputError(f"The prompt needs a {{mask}} for {model.name} to fill: '{{text}} It is about {{mask}}.'")
        if model.mask is None and "{mask}" in names:
            if names[-1] != "{mask}" or any(map(str.isalnum, parts[-1])):
                raise InputError(f"{model.name} reads from left to right, so the {{mask}} must end the prompt.")
            parts, self._slots = parts[:-2], self._slots[:-1]
        self.takes_pairs = "{text2}" in names
        self._between = model.tokens([*parts[:-1:2], parts[-1].rstrip(" ")])
        own = sum(map(len, (*self._between, *model.frame))) + 1
        self._room = min(_LONGEST, (model.max_tokens - own) // (1 + self.takes_pairs))
        if self._room < 16:
            raise InputError("The prompt is so long that it leaves no room for the text.")

    def around(self, texts: Sequence[Text]) -> list[Asked]:
        columns = [(text,) if isinstance(text, str) else text for text in texts]
        if any(len(each) != 1 + self.takes_pairs for each in columns):
            raise InputError("A prompt with {text2} needs two columns, and one without it a single text.")
        filled = [self._filling(slot, columns) for slot in self._slots]
        return [self._asked(fillings) for fillings in zip(*filled, strict=True)]

    def states(self, asked: Sequence[Asked], report: Callable[[int], None] = lambda done: None) -> Floats:
        """The model's state at each blank."""

        def at_blanks(batch: list[int], states: Floats) -> Sequence[Floats]:
            return list(states[np.arange(len(batch)), [asked[i].blank for i in batch]])

        found: dict[int, Floats] = {}
        for i, state in self._model.read([each.tokens for each in asked], at_blanks):
            found[i] = state
            report(len(found))
        return np.array([found[i] for i in range(len(asked))])

    def _filling(self, slot: str, columns: Sequence[Sequence[str]]) -> list[list[int]]:
        if slot.endswith("{mask}"):
            return [[self._model.mask or 0]] * len(columns)
        lead, column = " " * slot.startswith(" "), slot.endswith("2}")
        texts = (
            " ".join(each[column][: 16 * self._room].encode(errors="replace").decode().split()) for each in columns
        )
        return [tokens[: self._room] for tokens in self._model.tokens([text and lead + text for text in texts])]

    def _asked(self, fillings: Sequence[list[int]]) -> Asked:
        before, after = self._model.frame
        tokens, blank = [*before, *self._between[0]], -1
        for slot, filling, following in zip(self._slots, fillings, self._between[1:], strict=True):
            blank = len(tokens) if slot.endswith("{mask}") else blank
            tokens += [*filling, *following]
        tokens = tokens or self._model.tokens(["\n"])[0]
        return Asked(tokens, len(tokens) - 1) if blank < 0 else Asked([*tokens, *after], blank)
