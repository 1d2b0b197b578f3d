"""Text to tokens and back. Targets lose nothing: a character that the vocabulary lacks becomes a literal."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from sentencepiece import SentencePieceProcessor

from engine.arrays import Bools, Ints
from engine.errors import ModelError

Span: TypeAlias = tuple[int, int]

LITERAL = 1 << 22
"""The token LITERAL + n stands for the character with code point n. The model reads it as its unknown token."""
VARIANT = 1 << 20
_SPACES = " \u00a0\u202f"
"""The token n·VARIANT + t is t with the nth of these for its space. The model reads it as t, and so is not thrown."""
UNKNOWN = "\ufffd"
"""How the model's unknown token is spelt until the text layer finds what it stood for."""


class Pieces:
    """One SentencePiece model, and the ids that the network gives its pieces."""

    def __init__(self, path: Path, ids: Mapping[str, int] | None = None) -> None:
        try:
            self._processor = SentencePieceProcessor(model_file=str(path))
        except (OSError, RuntimeError, ValueError) as error:
            raise ModelError(f"The model's vocabulary {path} is missing or unreadable.") from error
        own = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        self.ids = ids or {piece: token for token, piece in enumerate(own)}
        self.unknown = self.ids["<unk>"]

    def split(self, text: str) -> tuple[list[int], list[Span]]:
        """Tokens as the model was trained to read them, and where each stands in the text."""
        found = self._processor.encode_as_offset_mapping(text)
        return [self.ids.get(piece, self.unknown) for piece in found["pieces"]], found["offsets"]

    def cut(self, text: str) -> list[str]:
        return list(self._processor.encode(text, out_type=str))

    def keeps(self, character: str) -> bool:
        """Whether the character passes the normaliser unchanged."""
        return character != "▁" and self.cut(character) in (["▁", character], ["▁" + character])


class Vocabulary:
    def __init__(self, source: Pieces, target: Pieces, prompt: list[int], config: Mapping[str, Any]) -> None:
        """`prompt` opens each source, and tells a model of several languages which one is wanted."""
        self.source, self.target, self.prompt = source, target, prompt
        self.start: int = config["decoder_start_token_id"]
        self.end: int = config["eos_token_id"]
        self.unknown = target.unknown
        self._spellings = {token: piece.replace("▁", " ") for piece, token in target.ids.items()}
        self._spellings |= {self.start: "", config["pad_token_id"]: "", self.end: "", self.unknown: UNKNOWN}

    def read(self, text: str) -> tuple[list[int], list[Span]]:
        """The encoder's input for a source, and each token's span; those of the prompt and the end are empty."""
        tokens, spans = self.source.split(text)
        return [*self.prompt, *tokens, self.end], [*[(0, 0)] * len(self.prompt), *spans, (len(text), len(text))]

    def write(self, text: str) -> list[int]:
        """Target tokens that spell a space and then exactly `text`."""
        pieces = self.target.cut(text)
        if "▁" not in text and "".join(pieces) == "▁" + text.replace(" ", "▁"):
            return self._known(pieces)
        tokens: list[int] = []
        for space, word in re.findall(f"([{_SPACES}])([^{_SPACES}]*)", text and " " + text):
            first, *rest = self._write_word(word)
            tokens += [first + VARIANT * _SPACES.index(space) if first < LITERAL else LITERAL + ord(space), *rest]
        return tokens

    def _write_word(self, word: str) -> list[int]:
        tokens: list[int] = []
        for kept, characters in groupby(word, self.target.keeps):
            run = "".join(characters)
            cut = self.target.cut(run)
            if kept and "".join(cut) == "▁" + run:
                tokens += self._known([cut[0][1:], *cut[1:]] if tokens else cut)
            else:
                tokens += self._known([] if tokens else ["▁"]) + [LITERAL + ord(character) for character in run]
        return tokens or self._known(["▁"])

    def _known(self, pieces: Iterable[str]) -> list[int]:
        """A piece that has no id of its own is spelt in literals."""
        tokens = []
        for piece in pieces:
            token, spelt = self.target.ids.get(piece, -1), piece.replace("▁", " ")
            tokens += [token] if self._spellings.get(token) == spelt else [LITERAL + ord(each) for each in spelt]
        return tokens

    def unreadable(self, text: str) -> str:
        """The characters of a source that the model would not see: unknown to it, or dropped by its normaliser."""
        return "".join(sorted(filter(self._is_unreadable, set(text) - self._plainly_readable)))

    @cached_property
    def _plainly_readable(self) -> set[str]:
        return {piece for piece in self.source.ids if len(piece) == 1} - {"▁"} | {" ", "\u00ad"}

    def _is_unreadable(self, character: str) -> bool:
        if character.isspace() or unicodedata.category(character) == "Mn":
            return False  # the normaliser makes plain spaces of the one kind, and joins the other to its letter
        tokens = self.source.split(character)[0]
        return not tokens or self.source.unknown in tokens

    def spelling(self, token: int) -> str:
        if token < VARIANT:
            return self._spellings.get(token, "")
        return (
            chr(token - LITERAL) if token >= LITERAL else _SPACES[token // VARIANT] + self.spelling(token % VARIANT)[1:]
        )

    @cached_property
    def _word_openers(self) -> Bools:
        openers = np.zeros(max(self._spellings) + 2, bool)
        openers[-1] = True
        openers[[token for token, text in self._spellings.items() if not text[:1].isalnum()]] = True
        return openers

    def opens_word(self, tokens: Ints) -> Bools:
        """Whether each token begins a word or is punctuation, rather than going on with a word."""
        return self._word_openers.take(tokens, mode="clip")

    def text(self, tokens: Iterable[int]) -> str:
        return "".join(map(self.spelling, tokens)).removeprefix(" ")

    def readable(self, tokens: Ints) -> Ints:
        """Tokens as the network takes them."""
        return np.where(tokens >= LITERAL, self.unknown, tokens % VARIANT)

    @cached_property
    def _alphabetical(self) -> tuple[list[str], Ints]:
        ordered = sorted((text, token) for token, text in self._spellings.items() if text not in ("", UNKNOWN))
        return [text for text, _ in ordered], np.array([token for _, token in ordered])

    def continuing(self, text: str) -> Ints:
        """The tokens that spell a beginning of `text`, or all of it and more."""
        spellings, tokens = self._alphabetical
        longer = range(bisect_left(spellings, text), bisect_left(spellings, text + "\U0010ffff"))
        starts = ((bisect_left(spellings, text[:n]), text[:n]) for n in range(1, len(text)))
        shorter = [i for i, start in starts if spellings[i : i + 1] == [start]]
        return tokens[[*shorter, *longer]] if shorter or longer else np.array([LITERAL + ord(text[0])])
