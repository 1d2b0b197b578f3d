"""SubRip subtitles. The cues of one sentence are one segment, with <cue/> where one gives way to the next."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from engine.errors import InputError
from engine.text.spans import CUE
from workbench.formats.document import Document, Segment, Target
from workbench.formats.files import BOM, Languages, decode, line_ending, lines, read_bytes
from workbench.formats.inline import TOKEN, Code, Codes, Edge, Piece

_TIME = r"(\d{1,3}):(\d\d?):(\d\d?)[,.](\d{1,3})"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_TAG = re.compile(r"<(/?)([biu]|s|font)(?:\s[^<>]*)?>|\{\\[^{}]*\}|\\(?-i:[hN])", re.IGNORECASE)
_ENDED = re.compile(r"[.!?…:♪)\]。？！][\"”’»]?$")
_SPEAKER = ("-", "–", "♪", "[", "(")
_PAUSE, _MOST_CUES, _WIDTH = 2.5, 4, 42


@dataclass
class _Cue:
    first: int
    """The index of its first line of text."""
    start: float
    end: float
    timing: str
    lines: list[str] = field(default_factory=list)

    @property
    def words(self) -> str:
        return _TAG.sub("", " ".join(self.lines)).strip()

    @property
    def text(self) -> str:
        """A line break stays only where it ends a sentence, or parts speakers or styles."""
        parts = [self.lines[0].strip()]
        for before, line in pairwise(each.strip() for each in self.lines):
            is_kept = _ENDED.search(before) or line.startswith((*_SPEAKER, "<", "{")) or before.endswith(">")
            parts += ["\n" if is_kept else " ", line]
        return "".join(parts)


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _cues(texts: list[str], path: Path) -> Iterator[_Cue]:
    cue, is_open = None, False
    for index, (line, following) in enumerate(pairwise([*texts, ""])):
        if timing := _TIMING.fullmatch(line):
            yield from [cue] if cue else []
            cue = _Cue(index + 1, _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]), line.strip())
            is_open = True
        elif not line.strip() or (line.strip().isdigit() and _TIMING.fullmatch(following)):
            is_open = False
        elif cue and is_open and not re.match(rf"\s*{_TIME}", line):
            cue.lines.append(line)
        else:
            line_number = index + 1 + bool(line.strip().isdigit() and following)
            raise InputError(
                f"{path}, line {line_number}: a cue's number and timing are cut off, malformed or missing."
            )
    yield from [cue] if cue else []


def _runs_on(cue: _Cue, following: _Cue, is_punctuated: bool) -> bool:
    if _ENDED.search(cue.words) or following.words.startswith(_SPEAKER) or not (cue.words and following.words):
        return False
    is_cased = cue.words.endswith(",") or following.words[0].islower()
    return cue.start < cue.end <= following.start <= cue.end + _PAUSE and (is_cased or is_punctuated)


def _codes(cues: Sequence[_Cue]) -> Codes:
    pieces: list[Piece] = []
    for i, cue in enumerate(cues):
        text, done, unclosed = cue.text, 0, dict[str, list[int]]()
        pieces.append(f" {CUE} " * bool(i))
        for tag in _TAG.finditer(text):
            name, identity, edge = (tag[2] or "").lower(), len(pieces), Edge.ALONE
            if name and not tag[1]:
                unclosed.setdefault(name, []).append(identity)
                edge = Edge.OPEN
            elif unclosed.get(name):
                identity, edge = unclosed[name].pop(), Edge.CLOSE
            pieces += [text[done : tag.start()], Code(edge, identity, tag[0], tag[0] == "\\N")]
            done = tag.end()
        pieces.append(text[done:])
    return Codes(pieces)


def _shares(text: str, cues: Sequence[_Cue]) -> list[str]:
    """By the marks in the target, or else in proportion to the source's cues. No cue is left without text."""
    parts = [part.strip() for part in text.split(CUE)]
    if len(parts) != len(cues) or not all(TOKEN.sub("", part).strip() for part in parts):
        words, lengths = " ".join(parts).split(" "), [0, *accumulate(len(cue.words) for cue in cues)]
        words = [word for word in words if word] or [""]
        cuts = [round(len(words) * length / max(lengths[-1], 1)) for length in lengths]
        parts = [" ".join(words[min(start, end - 1) if end else 0 : max(end, 1)]) for start, end in pairwise(cuts)]
    return parts


def _wrapped(line: str) -> list[str]:
    """In lines of like length."""
    count = -(-len(TOKEN.sub("", line)) // _WIDTH)
    for width in range(len(line) // max(count, 1), len(line)) if count > 1 else ():
        wrapper = textwrap.TextWrapper(width, replace_whitespace=False, break_long_words=False, break_on_hyphens=False)
        if len(found := wrapper.wrap(line)) <= count:
            return found
    return [line]


class SrtDocument(Document):
    is_bilingual = False

    def __init__(self, path: Path, wanted: Languages) -> None:
        super().__init__(path, wanted)
        self._decoded = decode(read_bytes(path), str(path))
        self._lines = lines(self._decoded.text.removeprefix(BOM))
        cues = [cue for cue in _cues([line for line, _ in self._lines], path) if cue.lines]
        is_punctuated = 2 * sum(bool(_ENDED.search(cue.words)) for cue in cues) >= len(cues)
        self._groups: list[list[_Cue]] = []
        for cue in cues:
            if self._groups and len(last := self._groups[-1]) < _MOST_CUES and _runs_on(last[-1], cue, is_punctuated):
                last.append(cue)
            else:
                self._groups.append([cue])
        for group in self._groups:
            self._add(Segment(_codes(group).source, note=" | ".join(c.timing for c in group), line=group[0].first + 1))

    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        written, ending = [line + ending for line, ending in self._lines], line_ending(self._decoded.text)
        for index, target in ((index, target) for index, target in targets.items() if target.text):
            group = self._groups[index]
            laid_out = CUE.join(
                "\n".join(each for line in re.split("[\r\n]+", part) if line.strip() for each in _wrapped(line))
                for part in _shares(target.text, group)
            )
            pieces, is_repaired = _codes(group).pieces(laid_out)
            repaired += [index] * is_repaired
            for cue, text in zip(group, _by_cue(pieces), strict=True):
                text = re.sub(rf"(?m)^(?=\s*{_TIME})", "\u200b", text)  # or it would begin a cue of its own
                last = cue.first + len(cue.lines)
                own = text.replace("\n", ending) + self._lines[last - 1][1]
                written[cue.first : last] = [own] + [""] * (len(cue.lines) - 1)
        return (BOM * self._decoded.text.startswith(BOM) + "".join(written)).encode(self._decoded.encoding)


def _by_cue(pieces: Sequence[Piece]) -> list[str]:
    """A style does not outlast its cue, so one that the target carries over is closed and opened again."""
    closings = {
        piece.identity: piece.markup for piece in pieces if isinstance(piece, Code) and piece.edge is Edge.CLOSE
    }
    texts, unclosed = [""], list[Code]()
    for piece in pieces:
        if isinstance(piece, Code):
            texts[-1] += piece.markup
            if piece.identity in closings:
                unclosed = [*unclosed, piece] if piece.edge is Edge.OPEN else unclosed[:-1]
            continue
        first, *others = piece.split(CUE)
        texts[-1] += first
        for text in others:
            texts[-1] += "".join(closings[code.identity] for code in reversed(unclosed))
            texts.append("".join(code.markup for code in unclosed) + text)
    return texts
