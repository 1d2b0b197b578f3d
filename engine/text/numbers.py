"""Numbers keep their value, in the notation of the target language."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache

import regex

from engine.languages import LanguagePair

NUMBER = regex.compile(r"(?<![\d\p{L}]|\d[.,])(?:\d{1,3}(?:[\u00a0\u202f]\d{3})+|\d+)(?:[.,]\d+)*")
_GROUPING = r"[.,'’\s]"
_CLOCK = regex.compile(r"(?::\d\d)?\s?[ap]\.?m\b", regex.IGNORECASE)
_CURRENCY = regex.compile(r"(?:\p{Sc}|\b(?:EUR|USD|GBP|CHF|CAD))\s?$")
_UNIT = regex.compile(r"[\s-]?(\p{L}+|[%‰°\p{Sc}])")
_RANGE_END = regex.compile(r"\s?(?:[–-]|to|or|and)\s?\d+(?:[.,]\d+)*")
_OTHER_UNITS = "% ‰ ° iu mcg µg percent per million billion trillion times fold euro euros eur usd dollars"
_LABELLED = regex.compile(
    r"(?:(?<=\w )\p{Lu}\p{Ll}+|(?i:\b(?:section|chapter|article|paragraph|clause|point|item|version|release|figure|fig"
    r"|table|step|annex|rule|no)s?\.?)|§)\s?(?:\d[\d.]*(?:,|\s\p{Ll}{1,3}|\s?[–-])\s?)*$"
)
_CITED = regex.compile(r"(?i)(?:(?:section|chapter|\barticle|paragraph|clause)s?|§)\s?$")
"""What follows such a number is no unit: "Article 3.1 second sentence"."""
_NO_UNITS = "in a at of to us"
"""CLDR has them, as in "{0} of mercury", but after a number they are nearly always just words."""
_SPELT_UP_TO = 12


@cache
def _symbols(language: str) -> tuple[str, str] | None:
    """The decimal and the grouping sign, from CLDR."""
    from babel import Locale, UnknownLocaleError, numbers

    for tag in (language, language.partition("-")[0]):
        try:
            locale = Locale.parse(tag, sep="-")
        except UnknownLocaleError, ValueError:
            continue
        return numbers.get_decimal_symbol(locale), numbers.get_group_symbol(locale)
    return None


@cache
def _units(language: str) -> frozenset[str]:
    from babel import Locale

    patterns = (
        pattern
        for lengths in Locale(language)._data["unit_patterns"].values()  # Babel formats units, but does not list them
        for length in ("long", "short")
        for pattern in lengths.get(length, {}).values()
        if isinstance(pattern, str)
    )
    names = {unit[1].casefold() for pattern in patterns if (unit := _UNIT.match(pattern.removeprefix("{0}")))}
    return frozenset(names - set(_NO_UNITS.split()) | set(_OTHER_UNITS.casefold().split()))


def digits(number: str) -> str:
    return "".join(filter(str.isdigit, number))


def _parts(number: str, language: str) -> tuple[list[str], str] | None:
    """The groups before the decimal sign and the digits after it, if the number is well formed in this language."""
    if not (symbols := _symbols(language)):
        return None
    whole, _, fraction = number.partition(symbols[0])
    groups = regex.split(rf"[\s{regex.escape(symbols[1])}]", whole)
    grouped = len(groups) == 1 or (len(groups[0]) <= 3 and groups[0] != "0" and all(len(g) == 3 for g in groups[1:]))
    return (groups, fraction) if grouped and "".join([*groups, fraction]).isdigit() else None


def value_of(number: str, language: str) -> Decimal | None:
    parts = _parts(number, language)
    return Decimal(f"{''.join(parts[0])}.{parts[1]}") if parts and "".join([*parts[0], parts[1]]).isdecimal() else None


def _is_quantity(number: regex.Match[str], groups: list[str], language: str) -> bool:
    """Otherwise 4.2 may be a section or a version, which keeps its point."""
    text = number.string
    if len(groups) > 1 or _CURRENCY.search(text, max(number.start() - 5, 0), number.start()):
        return True
    unit = _UNIT.match(text, end.end() if (end := _RANGE_END.match(text, number.end())) else number.end())
    is_heading = number.start() == 0 and unit and unit[1].istitle()
    if is_heading or _CITED.search(text, max(number.start() - 15, 0), number.start()):
        return False
    return groups == ["0"] or bool(unit and unit[1].casefold() in _units(language.partition("-")[0]))


def _rendered(number: regex.Match[str], pair: LanguagePair, written: str, among_decimals: bool) -> str:
    """How to write a source number. `written` stays if it is right, for a client may group digits in their own way."""
    if number[0].isdigit():
        return written if written and (_parts(written, pair.target) or ([], "?"))[1] == "" else number[0]
    parts, symbols = _parts(number[0], pair.source), _symbols(pair.target)
    if not parts or not symbols:
        return written or number[0]
    groups, fraction = parts
    is_written_right = bool(written and (read := _parts(written, pair.target)) and read[1] == fraction)
    if not _is_quantity(number, groups, pair.source):
        is_label = number.start() == 0 or _LABELLED.search(number.string, max(number.start() - 60, 0), number.start())
        if is_label or not (is_written_right or among_decimals):
            return number[0]
    if is_written_right:
        return written
    return symbols[1].join(groups) + (symbols[0] + fraction if fraction else "")


@dataclass
class NumberCheck:
    edits: list[tuple[int, int, str]] = field(default_factory=list)
    """Stretches of the draft, and what should stand there."""
    wrong: bool = False
    """A number is missing or invented, and no edit puts that right."""


def _finder(number: str) -> str:
    """A pattern for these digits with a sign wherever the number has one, and perhaps between thousands."""
    pattern, *rest = regex.split(r"\D", number)
    pattern = regex.sub(r"(?<=\d)(?=(?:\d{3})+$)", lambda _: f"{_GROUPING}?", pattern)
    pattern += "".join(f"{_GROUPING}{'?' if len(run) == 3 else ''}{run}" for run in rest)
    return rf"(?<![\d\p{{L}}]|\d[.,]){pattern}(?![.,]?\d)"


def check_numbers(source: str, draft: str, pair: LanguagePair) -> NumberCheck:
    check, missing = NumberCheck(), []
    # Where the model took one number of a sentence for a decimal, one that could be either is a decimal too.
    among_decimals = any((_parts(number, pair.target) or ([], ""))[1] for number in NUMBER.findall(draft))
    for number in sorted(NUMBER.finditer(source), key=lambda each: -len(each[0])):
        if not (found := regex.search(_finder(number[0]), draft)):
            missing.append(number)
            continue
        if (right := _rendered(number, pair, found[0], among_decimals)) != found[0]:
            check.edits.append((*found.span(), right))
        draft = draft[: found.start()] + " " * len(found[0]) + draft[found.end() :]
    if any(_CLOCK.match(source, number.end()) for number in missing):
        return check  # 3 p.m. is rightly 15 Uhr
    # A date or a range may be punctuated anew: 5/12/2019 as 05.12.2019.
    extra = list(NUMBER.finditer(draft))
    lost, added = (
        {run.lstrip("0") for number in each for run in regex.findall(r"\d+", number[0])} for each in (missing, extra)
    )
    if lost != added and len(missing) == len(extra):
        pairs = zip(sorted(missing, key=lambda each: each.start()), extra, strict=True)
        check.edits += [(*written.span(), _rendered(number, pair, "", among_decimals)) for number, written in pairs]
    else:
        is_fraction_lost = lost != added and not all(number[0].isdigit() for number in missing)
        check.wrong = is_fraction_lost or any(len(run) > 2 or int(run or 0) > _SPELT_UP_TO for run in lost ^ added)
    return check
