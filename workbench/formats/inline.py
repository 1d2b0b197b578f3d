"""Inline codes as short numbered tokens: <1> and </1> for a pair, <2/> for one alone, <br3/> for a line break."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import count
from typing import Any

TOKEN = re.compile(r"(</?\d+>|<(?:br)?\d+/>)")


class Edge(Enum):
    OPEN = "open"
    CLOSE = "close"
    ALONE = "alone"


@dataclass(frozen=True, slots=True)
class Code:
    edge: Edge
    identity: Hashable
    """Shared by the two ends of a pair, and by a code in the source and its like in the target."""
    markup: Any
    """What the format needs to write it again."""
    is_break: bool = False


type Piece = str | Code


def _named(pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Hashable]]:
    """Codes that share an identity are told apart by their order."""
    seen = Counter[Hashable]()
    for piece in pieces:
        if isinstance(piece, str):
            yield piece, None
        else:
            seen[piece.edge, piece.identity] += 1
            yield piece, (piece.identity, seen[piece.edge, piece.identity])


def _pairs(pieces: Sequence[Piece]) -> set[Hashable]:
    """The names of those whose ends are both here, and nest."""
    paired, unclosed = set(), []
    for piece, name in _named(pieces):
        if isinstance(piece, Code) and piece.edge is Edge.OPEN:
            unclosed.append(name)
        elif isinstance(piece, Code) and piece.edge is Edge.CLOSE and name in unclosed:
            inner = unclosed[unclosed.index(name) + 1 :]
            unclosed.remove(name)
            paired |= set() if inner else {name}
    return paired


class Codes:
    """One segment's codes. Numbers follow the source's order, so that a memory match fits whatever they stand for."""

    def __init__(self, source: Sequence[Piece], target: Sequence[Piece] = (), is_lenient: bool = False) -> None:
        """`is_lenient` is for pairs that only format text: a target may leave one out, or use it twice."""
        self._codes: dict[str, Code] = {}
        self._tokens: dict[tuple[Edge, Hashable], str] = {}
        self._is_lenient = is_lenient
        text = "".join(piece for piece in (*source, *target) if isinstance(piece, str))
        taken = {token.strip("</br>") for token in TOKEN.findall(text)}  # by text that looks like a token
        self._numbers = (number for number in count(1) if str(number) not in taken)
        self.source = self._text(source)
        self._required = list(self._codes)
        self.target = self._text(target)

    def _text(self, pieces: Sequence[Piece]) -> str:
        if all(isinstance(piece, str) for piece in pieces):
            return "".join(map(str, pieces))
        paired, parts = _pairs(pieces), []
        for piece, name in _named(pieces):
            if isinstance(piece, str):
                parts.append(piece)
                continue
            if (piece.edge, name) not in self._tokens:
                number = next(self._numbers)
                if name in paired and piece.edge is Edge.OPEN:
                    self._tokens[Edge.OPEN, name], self._tokens[Edge.CLOSE, name] = f"<{number}>", f"</{number}>"
                else:
                    self._tokens[piece.edge, name] = f"<{'br' * piece.is_break}{number}/>"
            parts.append(token := self._tokens[piece.edge, name])
            self._codes[token] = piece
        return "".join(parts)

    def pieces(self, text: str) -> tuple[list[Piece], bool]:
        """A target as text and codes that nest and are complete, and whether that took a repair."""
        given = TOKEN.split(text)
        parts, unclosed, used = list[str](), list[str](), set[str]()
        for part in given:
            if part not in self._codes:
                parts.append(part)
            elif part in unclosed:
                while part in unclosed:
                    parts.append(unclosed.pop())
            elif not part.startswith("</") and (part not in used or (self._is_lenient and _opens(part))):
                used.add(part)
                parts.append(part)
                unclosed += [f"</{part[1:]}"] * _opens(part)
        parts += reversed(unclosed)
        for token in self._required if text else ():
            if token not in used and not token.startswith("</") and not (self._is_lenient and _opens(token)):
                parts += [token, f"</{token[1:]}"] if _opens(token) else [token]
        # The ends of a pair that overlaps another, or reaches beyond the segment, must keep their order.
        halves = [
            token for token in self._required if token.endswith("/>") and self._codes[token].edge is not Edge.ALONE
        ]
        in_order = iter(halves)
        parts = [next(in_order) if part in halves else part for part in parts]
        return [self._codes.get(part, part) for part in parts if part], parts != given


def _opens(token: str) -> bool:
    return "/" not in token
