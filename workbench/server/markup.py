"""HTML and XML in a request: divided into segments that read as text, and put together again as markup."""

import html
from collections import Counter
from collections.abc import Iterator

import regex

_BLOCKS = (
    "html|head|body|title|meta|link|p|div|li|ul|ol|dl|dt|dd|table|thead|tbody|tr|td|th|caption|h[1-6]|hr|pre"
    "|blockquote|section|article|header|footer|nav|main|aside|form|figure|figcaption|option|select"
)
_BETWEEN = regex.compile(
    rf"(<script\b.*?(?:</script>|\Z)|<style\b.*?(?:</style>|\Z)|<!--.*?(?:-->|\Z)|<[!?][^<>]*>|</?(?:{_BLOCKS})\b[^<>]*>)",
    regex.IGNORECASE | regex.DOTALL,
)
# These entities stay, since their characters would be taken for markup.
_KEPT = regex.compile(r"(</?\w[^<>]*>|&(?:lt|gt|#0*6[02]|#x0*3[ce]);|&amp;(?=#?\w+;))", regex.IGNORECASE)


class Markup:
    def __init__(self, text: str) -> None:
        self._parts = _BETWEEN.split(text)
        self.segments = [
            "".join(piece if i % 2 else html.unescape(piece) for i, piece in enumerate(_KEPT.split(part)))
            for part in self._parts[::2]
        ]

    def filled(self, targets: Iterator[str]) -> str:
        """Only the source's own tags are tags. Whatever else a memory holds stays text."""
        parts = self._parts.copy()
        parts[::2] = [_escaped(next(targets), Counter(_KEPT.findall(part))) for part in parts[::2]]
        return "".join(parts)


def _escaped(target: str, codes: Counter[str]) -> str:
    pieces = []
    for piece in _KEPT.split(target):
        pieces.append(piece if codes[piece] > 0 else html.escape(piece, quote=False))
        codes[piece] -= 1
    return "".join(pieces)
