"""Moses words cut by byte-pair encoding, as fairseq's and FSMT's models read them. These tokens hold no spaces."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import regex
from rapidfuzz.distance import Indel
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from tokenizers.models import BPE

from engine.arrays import Bools, Ints
from engine.errors import ModelError
from engine.models.vocabulary import FINAL, GAPS, LITERAL, VARIANT, Frame, Span, Vocabulary, after_gap, stated_gap

_HYPHEN = "@-@"
_ESCAPES = {
    "&amp;": "&", "&#124;": "|", "&lt;": "<", "&gt;": ">", "&apos;": "'", "&quot;": '"', "&#91;": "[", "&#93;": "]",
    _HYPHEN: "-",
}  # fmt: skip
_ESCAPED = re.compile("|".join(_ESCAPES))
_HALF_ESCAPED = re.compile("(?:{})$".format("|".join(each[:n] for each in _ESCAPES for n in range(1, len(each)))))
_CLOSES, _OPENS = regex.compile(r"[,.?!:;%…\p{Pe}/\\]"), regex.compile(r"[\p{Ps}$£¿¡/\\]")


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda found: _ESCAPES[found[0]], text)


def read_merges(path: Path) -> BPE:
    try:
        lines = (line.split(" ") for line in path.read_text("utf-8").split("\n") if not line.startswith("#version"))
        merges = list(dict.fromkeys((line[0], line[1]) for line in lines if len(line) > 1))
    except (OSError, ValueError) as error:
        raise ModelError(f"The model's BPE codes {path} are missing or unreadable.") from error
    symbols = dict.fromkeys(["<unk>", *(each for left, right in merges for each in (left, right, left + right))])
    return BPE({symbol: i for i, symbol in enumerate(symbols)}, merges, unk_token="<unk>", end_of_word_suffix=FINAL)


class Words:
    """One language's side. In `ids`, a piece that ends a word ends in FINAL."""

    def __init__(self, language: str, merges: BPE, ids: Mapping[str, int], normalises: bool = False) -> None:
        self.language, self.ids, self.unknown = language, ids, ids["<unk>"]
        self._moses, self._merges = MosesTokenizer(language), merges
        self._normaliser = MosesPunctNormalizer(language, pre_replace_unicode_punct=True) if normalises else None
        self.pieces = lru_cache(65536)(self._pieces)

    def words(self, text: str) -> list[str]:
        return list(self._moses.tokenize(text, aggressive_dash_splits=True))

    def _pieces(self, word: str) -> list[str]:
        *first, last = (word.encode()[slice(*each.offsets)].decode() for each in self._merges.tokenize(word))
        return [*first, last + FINAL]

    def split(self, text: str) -> tuple[list[int], list[Span]]:
        read = self._normaliser.normalize(text) if self._normaliser else text
        pieces = [piece for word in self.words(read) for piece in self.pieces(word)]
        plain = [_unescape(piece.removesuffix(FINAL)) for piece in pieces]
        # Moses keeps no offsets, so its output is aligned with its input.
        places = np.zeros(sum(map(len, plain)) + 1, int)
        for block in Indel.opcodes("".join(plain), text).as_matching_blocks():
            places[block.a : block.a + block.size] = range(block.b, block.b + block.size)
        places = np.maximum.accumulate(places)
        bounds = pairwise([0, *accumulate(map(len, plain))])
        spans = [(int(places[start]), min(int(places[end - 1]) + 1, len(text))) for start, end in bounds]
        return [self.ids.get(piece, self.unknown) for piece in pieces], spans


class _Spacing:
    """Where a reader of this language expects a space, decided from the text so far and the next piece."""

    def __init__(self, language: str) -> None:
        self._language, self._text, self.glued = language, "", False

    def gap(self, piece: str, is_hyphen: bool = False) -> str:
        text, first = self._text, piece[:1]
        if not text:
            return " "
        is_clitic = first == "'" and piece[1:2].isalpha()
        closes_quote = (first == '"' and text.count('"') % 2) or (first == "'" and (text[-1] == "s" or " '" in text))
        closes = _CLOSES.match(first) and not (self._language == "fr" and first in "?!:;%")
        closes = closes or first == "”" or (first == "“" and "„" in text)
        return "" if self.glued or is_hyphen or is_clitic or closes or closes_quote else " "

    def add(self, gap: str, piece: str, goes_on: bool) -> None:
        self._text += gap + piece
        last = piece[-1:]
        is_elision = last == "'" and piece[:-1].isalpha() and self._language in ("fr", "it", "ca")
        opens_quote = (last == '"' and self._text.count('"') % 2 == 1) or (piece in ("'", "“") and bool(gap))
        self.glued = goes_on or is_elision or opens_quote or bool(_OPENS.match(last))


class WordVocabulary(Vocabulary):
    target: Words

    def __init__(self, source: Words, target: Words, frame: Frame) -> None:
        self._pieces = {token: piece for piece, token in target.ids.items()}
        self._pieces |= {token: "" for token, piece in self._pieces.items() if piece.startswith(("madeupword", "<s>"))}
        spellings = {token: _unescape(piece.removesuffix(FINAL)) for token, piece in self._pieces.items()}
        super().__init__(source, target, frame, spellings)
        self._pieces |= {token: self._spellings[token] for token in (frame.start, frame.end, frame.padding)}
        self._pieces[self.unknown] = self._spellings[self.unknown] + FINAL

    def _spelt(self, tokens: Iterable[int]) -> Iterator[tuple[str, str]]:
        """Each token's gap and text. An escape that is cut into pieces belongs to the last of them."""
        spacing, held = _Spacing(self.target.language), ""
        for token in tokens:
            if token >= LITERAL:
                text, held, is_hyphen = held + chr(token % VARIANT), "", False
                goes_on = text[-1].isalpha()
            else:
                piece = held + self._pieces.get(token % VARIANT, "")
                is_hyphen, goes_on = piece == _HYPHEN + FINAL, not piece.endswith(FINAL)
                piece = piece.removesuffix(FINAL)
                half = _HALF_ESCAPED.search(piece) if goes_on and token != self.end else None
                held = half[0] if half else ""
                text = _unescape(piece.removesuffix(held))
            if (gap := stated_gap(token)) is None:
                gap = spacing.gap(text, is_hyphen) if text else ""
            if gap + text:
                spacing.add(gap, text, goes_on or is_hyphen)
            yield gap, text

    def spell(self, tokens: Iterable[int]) -> list[str]:
        return [gap + text for gap, text in self._spelt(tokens)]

    def _word(self, word: str) -> list[int]:
        pieces = self.target.pieces(word)
        if all(piece in self.target.ids for piece in pieces) or _unescape(word) == word:
            tokens = [self._piece(piece) for piece in pieces]
            if "".join(text for _, text in self._spelt(sum(tokens, []))) == _unescape(word):
                return sum(tokens, [])
        return [LITERAL + ord(each) for each in _unescape(word)]

    def _piece(self, piece: str) -> list[int]:
        known = self.target.ids.get(piece)
        return [LITERAL + ord(each) for each in piece.removesuffix(FINAL)] if known is None else [known]

    def write(self, text: str) -> list[int]:
        rest, tokens = text and " " + text, []
        for word in self.target.words(text):
            if (at := rest.find(plain := _unescape(word))) >= 0:
                gap = rest[at - 1 : at] if rest[at - 1 : at] in GAPS else ""
                tokens += [LITERAL + ord(each) for each in rest[: at - len(gap)]]
                first, *others = self._word(word)
                tokens += [after_gap(first, gap), *others]
                rest = rest[at + len(plain) :]
        tokens += [LITERAL + ord(each) for each in rest]
        stated = [after_gap(token, "") if stated_gap(token) is None else token for token in tokens]
        return self._simplified(stated)

    def _simplified(self, stated: list[int]) -> list[int]:
        """The model's own token wherever that gets the same gap anyway."""
        tokens, wanted = [token // LITERAL * LITERAL + token % VARIANT for token in stated], self.spell(stated)
        while wrong := [i for i, text in enumerate(self.spell(tokens)) if text != wanted[i] and tokens[i] != stated[i]]:
            for i in wrong:
                tokens[i] = stated[i]
        return tokens

    @cached_property
    def _unfinished(self) -> Bools:
        return self._table((token for token, piece in self._pieces.items() if piece and FINAL not in piece), False)

    def opens_word(self, tokens: Ints, previous: Ints) -> Bools:
        return ~self._unfinished.take(previous % VARIANT, mode="clip") | np.zeros(np.shape(tokens), bool)

    def continuing(self, before: Sequence[int], text: str) -> Ints:
        gap = text[:1] if text[:1] in GAPS else ""
        tokens = self._spelling_start_of(rest := text.removeprefix(gap))
        tokens = tokens[~self._half_escaped.take(tokens)]
        tokens = tokens if len(tokens) else np.array([LITERAL + ord(rest[0])])
        spacing = self.spell([*before, int(tokens[0])])[-1].removesuffix(self.spelling(int(tokens[0])))
        return tokens if spacing == gap and rest[:1].isalnum() else tokens + after_gap(0, gap)

    @cached_property
    def _half_escaped(self) -> Bools:
        return self._table((token for token, piece in self._pieces.items() if _HALF_ESCAPED.search(piece)), False)
