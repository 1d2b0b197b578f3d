"""Labels and their names, and what labelling answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from engine.errors import InputError
from engine.memory.entry import check_text

_MOST_NAMES, _LONGEST = 1000, 100


@dataclass(frozen=True)
class Label:
    title: str
    names: tuple[str, ...]

    @classmethod
    def parse(cls, written: str) -> Label:
        """`law`, `law|court` or `legal=law|court`. Sci/Tech keeps that title, and has two names."""
        title, _, listed = written.rpartition("=")
        names = (name.strip() for name in listed.replace("/", "|").split("|"))
        return cls((title or listed.partition("|")[0]).strip(), tuple(dict.fromkeys(filter(None, names))))


@dataclass(frozen=True)
class Verdict:
    label: str
    """Empty for a text without words."""
    scores: dict[str, float]
    """Best first, and summing to 1. They rank the labels, and are no chances of being right."""
    words: dict[str, dict[str, float]]
    """If asked for: each label's neighbour words, strongest first, with their log-odds for this text."""


def labels_of(given: str | Iterable[str] | Mapping[str, Iterable[str]]) -> list[Label]:
    if isinstance(given, Mapping):
        labels = [Label(title, (names,) if isinstance(names, str) else tuple(names)) for title, names in given.items()]
    else:
        written = given.replace(";", ",").split(",") if isinstance(given, str) else given
        labels = [Label.parse(each) for each in written if each.strip()]
    words = [word for label in labels for word in (label.title, *label.names)]
    check_text(*words)
    if len(labels) < 2:
        raise InputError("Give at least two labels, as in medicine,law,software.")
    if not all(label.names for label in labels) or not all(map(str.strip, words)):
        raise InputError("A label lacks a name. Write law, or law|court, or legal=law|court.")
    if len({label.title.casefold() for label in labels}) < len(labels):
        raise InputError("A label is given twice.")
    if len(words) > _MOST_NAMES or max(map(len, words)) > _LONGEST:
        raise InputError(f"There may be {_MOST_NAMES:,} names at most, of {_LONGEST} characters each.")
    return labels
