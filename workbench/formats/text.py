"""Plain text. A line is a paragraph, unless lines are plainly wrapped at one width."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise

from workbench.formats.document import Target
from workbench.formats.files import BOM, decode, extension, line_ending, lines, read_bytes
from workbench.formats.prose import Paragraph, Prose

_WIDTHS = range(55, 121)
_ENDED = re.compile(r"[.!?:][)\"”’]?\s*$")
_ITEM = re.compile(r"\s*(?:[-*•#>|]|\d+[.)])\s")


@dataclass(eq=False)
class _Lines(Paragraph):
    count: int = 1
    width: int = 0


def _wrapped_width(block: list[str]) -> int:
    """0 unless each line is too full for the next word, and sentences run on from line to line."""
    width = max(map(len, block))
    is_full = all(len(line) + 1 + len(after.split()[0]) > width - 3 for line, after in pairwise(block))
    runs_on = any(not _ENDED.search(line) for line in block[:-1])
    is_prose = _ENDED.search(block[-1]) and not any(_ITEM.match(line) or line[0].isspace() for line in block[1:])
    return width if width in _WIDTHS and is_full and runs_on and is_prose else 0


class TextDocument(Prose):
    def _read(self) -> Iterator[Paragraph]:
        self._decoded = decode(read_bytes(self.path), str(self.path))
        self._lines = lines(self._decoded.text.removeprefix(BOM))
        for is_text, run in groupby(enumerate(self._prose(), 1), lambda each: bool(each[1].strip())):
            numbers, block = map(list, zip(*run, strict=True))
            if is_text and (width := _wrapped_width(block)):
                yield _Lines(" ".join(line.rstrip() for line in block), numbers[0], count=len(block), width=width)
            elif is_text:
                yield from map(_Lines, block, numbers, strict=False)

    def _prose(self) -> Iterator[str]:
        """The lines, with Markdown's blocks of code blanked."""
        is_code, is_markdown = False, extension(self.path) == ".md"
        for line, _ in self._lines:
            is_fence = is_markdown and line.lstrip().startswith("```")
            yield "" if is_code or is_fence else line
            is_code ^= is_fence

    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        written, ending = [line + ending for line, ending in self._lines], line_ending(self._decoded.text)
        for paragraph, translated in self._by_paragraph(targets).items():
            assert isinstance(paragraph, _Lines)
            text, last = paragraph.text, paragraph.line + paragraph.count - 1
            for (start, end), (_, target) in reversed(translated.items()):
                text = text[:start] + target + text[end:]
            parts = text.split("\n")
            if paragraph.width:
                wrapper = textwrap.TextWrapper(paragraph.width, break_long_words=False, break_on_hyphens=False)
                parts = [wrapper.fill(part).replace("\n", ending) for part in parts]
            written[paragraph.line - 1 : last] = [ending.join(parts) + self._lines[last - 1][1]] + [""] * (
                paragraph.count - 1
            )
        return (BOM * self._decoded.text.startswith(BOM) + "".join(written)).encode(self._decoded.encoding)
