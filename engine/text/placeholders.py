"""Whether a translated format string takes the same arguments as its source."""

import re

_DIRECTIVE = re.compile(
    r"%(?:%|(?:\((?P<name>\w+)\)|(?P<place>\d+)\$)?[-+ #0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?"
    r"(?P<type>(?:hh|ll|[hlzjtL])?[a-zA-Z@]|<\w+>)?)|(?<!\{)\{(?P<braced>\w*)[^{}\s]*\}"
)


def arguments(text: str) -> dict[str, str]:
    """The type of each, by name or place. A percent sign that begins no directive counts as one that nothing fits."""
    found: dict[str, str] = {}
    for directive in _DIRECTIVE.finditer(text):
        if directive[0] not in ("%%", "%m"):
            kind = "{}" if directive["braced"] is not None else (directive["type"] or "?").replace("i", "d")
            name = directive["name"] or directive["place"] or directive["braced"]
            found[name or str(1 + sum(map(str.isdigit, found)))] = kind
    return found


def format_problem(source: str, target: str, may_omit: bool = False) -> bool:
    """`may_omit` is for a plural form that stands for one number, and need not say it."""
    ours, theirs = arguments(source), arguments(target)
    return not (theirs.items() <= ours.items() if may_omit else theirs == ours)
