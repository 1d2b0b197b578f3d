"""SentencePiece vocabularies, in which a token carries the space before it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from string import ascii_letters

import numpy as np
from sentencepiece import SentencePieceProcessor

from engine.arrays import Bools, Ints
from engine.errors import ModelError
from engine.models.vocabulary import GAPS, LITERAL, Frame, Span, Vocabulary, after_gap

_WORDS = re.compile("([{0}])([^{0}]*)".format("".join(GAPS)))
_SPECIAL = re.compile(r"<s>|<mask>|madeupword\d{4}|__\w+__|[a-z]{3}_[A-Z][a-z]{3}|<extra_id_\d+>")


class Pieces:
    """One SentencePiece model, and the ids that the network gives its pieces."""

    def __init__(self, path: Path, ids: Mapping[str, int] | None = None) -> None:
        try:
            own = self._load(path)
        except Exception as error:  # `tokenizers` raises nothing narrower
            raise ModelError(f"The model's vocabulary {path} is missing or unreadable.") from error
        self.ids = ids or own
        self.unknown = self.ids["<unk>"]

    def _load(self, path: Path) -> Mapping[str, int]:
        self._processor = SentencePieceProcessor(model_file=str(path))
        own = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        return {piece: token for token, piece in enumerate(own)}

    def _cut(self, text: str) -> tuple[list[str], list[Span]]:
        found = self._processor.encode_as_offset_mapping(text)
        return found["pieces"], found["offsets"]

    def split(self, text: str) -> tuple[list[int], list[Span]]:
        pieces, spans = self._cut(text)
        return [self.ids.get(piece, self.unknown) for piece in pieces], spans

    def cut(self, text: str) -> list[str]:
        return self._cut(text)[0]

    def keeps(self, character: str) -> bool:
        """Whether the character passes the normaliser unchanged."""
        return character != "▁" and self.cut(character) in (["▁", character], ["▁" + character])


class JsonPieces(Pieces):
    """The same in a tokenizer.json, which is all that transformers saves of some."""

    def _load(self, path: Path) -> Mapping[str, int]:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True  # a "</s>" in the user's text is text
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        return dict(self._tokenizer.get_vocab())

    def _cut(self, text: str) -> tuple[list[str], list[Span]]:
        found = self._tokenizer.encode(text, add_special_tokens=False)
        return found.tokens, found.offsets


class PieceVocabulary(Vocabulary):
    target: Pieces

    def __init__(self, source: Pieces, target: Pieces, frame: Frame) -> None:
        spellings = {token: piece.replace("▁", " ") for piece, token in target.ids.items()}
        spellings |= {target.ids[piece]: "" for piece in filter(_SPECIAL.fullmatch, target.ids)}
        super().__init__(source, target, frame, spellings)

    def write(self, text: str) -> list[int]:
        pieces = self.target.cut(text)
        if "▁" not in text and "".join(pieces) == "▁" + text.replace(" ", "▁"):
            return self._with_plain_endings(self._known(pieces))
        tokens: list[int] = []
        for gap, word in _WORDS.findall(text and " " + text):
            first, *rest = self._write_word(word)
            if gap != " ":
                first = after_gap(first, gap) if first < LITERAL else LITERAL + ord(gap)
            tokens += [first, *rest]
        return self._with_plain_endings(tokens)

    def _with_plain_endings(self, tokens: list[int]) -> list[int]:
        """A literal that ends a word is read without its accent. After "F<unk>", a model would go on with the word."""
        if max(tokens, default=0) >= LITERAL:
            spelt = ["", *self.spell(tokens), ""]
            for i, (before, own, after) in enumerate(zip(spelt, spelt[1:], spelt[2:], strict=False)):
                letter = unicodedata.normalize("NFD", own)[:1]
                if (
                    tokens[i] >= LITERAL
                    and letter in ascii_letters
                    and before[-1:].isalpha()
                    and not after[:1].isalpha()
                ):
                    tokens[i] += (ord(letter) - 1) * LITERAL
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

    def spell(self, tokens: Iterable[int]) -> list[str]:
        return list(map(self.spelling, tokens))

    @cached_property
    def _word_openers(self) -> Bools:
        return self._table((token for token, text in self._spellings.items() if not text[:1].isalnum()), True)

    def opens_word(self, tokens: Ints, previous: Ints) -> Bools:
        return self._word_openers.take(tokens, mode="clip")

    def continuing(self, before: Sequence[int], text: str) -> Ints:
        tokens = self._spelling_start_of(text)
        return tokens if len(tokens) else np.array([LITERAL + ord(text[0])])
