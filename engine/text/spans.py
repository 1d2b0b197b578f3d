"""Finding what must come through a translation unchanged."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import regex


class Kind(Enum):
    OPENING = "opening"
    CLOSING = "closing"
    BLOCK = "block"
    """A tag such as <br> or <li>, which also ends a sentence."""
    EMOJI = "emoji"
    OPAQUE = "opaque"
    """The model sees a stand-in."""
    PLACEHOLDER = "placeholder"
    """Short and common enough for the model to copy, as is a NAME. If it does not, it gets a stand-in too."""
    NAME = "name"


@dataclass
class Protected:
    start: int
    end: int
    text: str
    kind: Kind


CUE = "<cue/>"
"""Where one subtitle gives way to the next. Like a line break inside a sentence, it is no tag."""
_BLOCK_TAGS = frozenset(
    ["br", "p", "div", "li", "ul", "ol", "table", "tr", "td", "th", "hr", "h1", "h2", "h3", "h4", "h5", "h6"]
)
_PRINTF = r"%(?:\d+\$)?[-+#0]?(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|h|ll|l|z)?[sdiufFeEgGxXocpm@]"
_PATH_END = r"[\w*/\\]"
_PROTECTED = regex.compile(
    rf"""
      (?P<tag> <(?!cue/>)(?P<slash>/?) (?P<element>[A-Za-z][\w:.-]*|\d+)
        (?:\s+[\w:.-]+=(?:"[^"<]*"|'[^'<]*'|[^\s<>]+))* \s*/?> )
    | (?P<emoji> (?: (?=\p{{Emoji_Presentation}}|\p{{Emoji}}[\ufe0f\u20e3]|[\u2600-\u27bf]) \X )+ )
    | (?P<opaque>
        `[^`\n]{{1,200}}` | <!--[^<>]*--> | &(?:[a-zA-Z]{{2,8}}|\#\w{{1,7}});
      | [$%\#]?\{{\{{[^{{}}\n]{{0,80}}\}}\}} | [$%\#]?\{{[^{{}}\s]{{0,80}}\}} | \{{%[^{{}}\n]{{0,80}}%\}}
      | %\(\w+\)[-+\#0.\d]*[a-zA-Z] | %[A-Za-z_]\w+%(?!\w)
      | \b(?:[a-z]{{2,10}}://|www\.|mailto:) [^\s<>"]* [\w/=\#]
      | (?<![\w.+-]) [\w.+-]{{1,64}} @ [\w-]+ (?:\.[\w-]+)+
      | (?<![\w/\\<]) (?:[A-Za-z]:\\|\\\\|~/|\.\.?/|/(?=[\w.-]+[/.]\w)) [\w.*/\\~-]* {_PATH_END}
      | (?<![\w+]) \+\d{{1,3}} (?:[ \u00a0./-]?\(?\d{{1,5}}\)?){{2,6}} \d
      | (?<!\w) \w{{0,40}} [\p{{No}}™℠]+ \w*
      | \\[nrt]
    )
    | (?P<placeholder> (?<!\d){_PRINTF} | (?<![\w%])%\d{{1,2}}(?!\w) | \$[A-Za-z_]\w+ )
    | (?P<name>
        (?<![\w-]) --?[A-Za-z][A-Za-z0-9]*(?:-[A-Za-z0-9]+)* (?<=--[\w-]+|-\w)
      | \b[A-Za-z][A-Za-z0-9]* (?: (?:_[A-Za-z0-9]+)+ (?:\(\))? | \(\) | [a-z0-9]\.(?:[a-z]{{2,4}})\b )
    )
    """,
    regex.VERBOSE,
)
_KINDS = {"emoji": Kind.EMOJI, "opaque": Kind.OPAQUE, "placeholder": Kind.PLACEHOLDER, "name": Kind.NAME}


def find_protected(text: str) -> list[Protected]:
    """In order, and never overlapping. OPENING and CLOSING tags nest properly; a tag without a partner is OPAQUE."""
    found, unclosed = [], list[tuple[str, Protected]]()
    for match in _PROTECTED.finditer(text):
        span = Protected(match.start(), match.end(), match[0], _KINDS.get(match.lastgroup or "", Kind.OPAQUE))
        found.append(span)
        if not match["tag"]:
            continue
        element = match["element"].lower()
        if element in _BLOCK_TAGS or element.rstrip("0123456789") == "br":
            span.kind = Kind.BLOCK
        elif not match["slash"]:
            unclosed += [] if span.text.endswith("/>") else [(element, span)]
        elif any(name == element for name, _ in unclosed):
            while (opening := unclosed.pop())[0] != element:
                pass
            opening[1].kind, span.kind = Kind.OPENING, Kind.CLOSING
    return found


def is_paired(span: Protected) -> bool:
    return span.kind in (Kind.OPENING, Kind.CLOSING)


def tags(text: str) -> list[Protected]:
    return [span for span in find_protected(text) if span.text.startswith("<")] if "<" in text else []


def retagged(text: str, replacement: Callable[[Protected], str]) -> str:
    parts, done = [], 0
    for tag in tags(text):
        parts += [text[done : tag.start], replacement(tag)]
        done = tag.end
    return "".join(parts) + text[done:]


def without_tags(text: str) -> str:
    return retagged(text, lambda tag: "").replace(f" {CUE}", "")


def skeleton(text: str) -> str:
    """What two segments share if they differ only in their tags. A tag that stands alone may stand for a word."""
    return retagged(text, lambda tag: "" if is_paired(tag) else "\ufffc").replace(f" {CUE}", "")


def codes(text: str) -> list[str]:
    """The tags and placeholders of a text, without which its translation would not work."""
    return [
        span.text
        for span in find_protected(text)
        if span.kind is Kind.PLACEHOLDER or (span.kind is not Kind.NAME and span.text[0] in "<{%$#")
    ]
