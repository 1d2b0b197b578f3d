"""The quality checks of one segment. Each rule yields its findings."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from engine.languages import LanguagePair
from engine.terms.termbase import Termbase
from engine.text.lexicon import WORD, function_words, is_content
from engine.text.numbers import NUMBER, check_numbers, digits, value_of
from engine.text.placeholders import format_problem
from engine.text.spans import CUE, Kind, codes, find_protected, is_paired, tags, without_tags
from workbench.formats.document import Segment

_DOUBLED_WORD = regex.compile(r"\b(\p{L}+)\s+\1\b", regex.IGNORECASE)
_ENDING = regex.compile(r"(\.\.\.|[.!?:;…。！？：؟।])[\s\p{Pe}\p{Pi}\p{Pf}\"']*$")
_ENDINGS = {"...": "…", "。": ".", "।": ".", "！": "!", "？": "?", "：": ":", "؟": "?"}
_ABBREVIATION = regex.compile(r"\b\p{L}{1,4}\.$|\d\.$")


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    is_error: bool = False


@dataclass(frozen=True)
class Subject:
    segment: Segment
    target: str
    pair: LanguagePair
    termbase: Termbase

    @cached_property
    def prose(self) -> tuple[str, str]:
        """Source and target, less tags, placeholders, addresses and the like."""
        return _prose(self.segment.source), _prose(self.target)


def _prose(text: str) -> str:
    for span in reversed(find_protected(text)):
        if span.kind is not Kind.NAME:
            text = text[: span.start] + ("" if is_paired(span) else "\ufffc") + text[span.end :]
    return text.replace(f" {CUE}", "")


def _codes(subject: Subject) -> Iterator[Finding]:
    source, target = subject.segment.source, subject.target
    ours, theirs = Counter(codes(source)), Counter(codes(target))
    is_singular = subject.segment.plural == 0  # "one file" need not show its number
    is_renumbered = "$" in target and "%" in source and not format_problem(source, target)
    for verb, odd in (("lacks", ours - theirs), ("adds", theirs - ours)):
        if own := [code for code in odd.elements() if code.startswith("<")]:
            yield Finding("tags", f"The target {verb} {' '.join(own)}", True)
        if own := [code for code in odd.elements() if code[0] != "<" and not (is_renumbered and code[0] == "%")]:
            yield Finding("placeholders", f"The target {verb} {' '.join(own)}", not (is_singular and verb == "lacks"))
    if ours != theirs:
        return
    if sum(map(is_paired, tags(target))) < sum(map(is_paired, tags(source))):
        yield Finding("tags", "Tags close before they open, or overlap", True)
    before, after = (" ".join(code for code in codes(each) if code[0] == "%") for each in (source, target))
    if format_problem(before, after):
        yield Finding("placeholders", "Placeholders changed their order; number them, as in %2$s", True)


def _numbers(subject: Subject) -> Iterator[Finding]:
    (source, target), pair = subject.prose, subject.pair
    check, ours = check_numbers(source, target, pair), NUMBER.findall(source)
    for start, end, right in check.edits:
        written = target[start:end]
        value = value_of(written, pair.target)
        is_wrong = digits(written) != digits(right) or value not in (None, value_of(right, pair.target))
        yield Finding("numbers", f"{written} should be {right}", is_wrong)
    if check.wrong or not check.edits:
        left = Counter(map(digits, ours)) - Counter(map(digits, NUMBER.findall(target)))
        lost = [number for number in ours if digits(number) in left]
        if check.wrong:
            yield Finding(
                "numbers", f"The target lacks {', '.join(lost)}" if lost else "The target adds a number", True
            )
        elif lost and not NUMBER.search(target) and lost != ["1"]:
            yield Finding("numbers", f"The target lacks {', '.join(lost)}, unless it is spelt out")


def _untranslated(subject: Subject) -> Iterator[Finding]:
    (source, target), (ours, theirs) = subject.prose, subject.pair.bases
    words = [word for word in WORD.findall(source) if word.isalpha()]
    is_name = all(word[0].isupper() and is_content(word, ours) for word in words) and len(words) < 3
    if ours != theirs and not is_name and source.casefold() == target.casefold():
        yield Finding("untranslated", "The target is the same as the source")


def _terms(subject: Subject) -> Iterator[Finding]:
    (source, target), termbase = subject.prose, subject.termbase
    for occurrence in termbase.find(source):
        term = source[slice(*occurrence.span)]
        for start, end in termbase.forbidden_in(occurrence, target):
            yield Finding("terms", f"{target[start:end]} is forbidden for {term}", True)
        if occurrence.choices and not occurrence.term.entry_id and not termbase.uses(occurrence, target):
            yield Finding("terms", f"{term} should be {' or '.join(each.target for each in occurrence.choices)}")


def _doubles(subject: Subject) -> Iterator[Finding]:
    source, target = subject.prose
    for found in [] if _DOUBLED_WORD.search(source) else _DOUBLED_WORD.finditer(target):
        # "Sie sie", ", die die" and "vous vous" are grammar.
        is_grammar = (
            target[: found.start()].endswith(", ") or len(set(found[0].split())) > 1 or found[1] in ("nous", "vous")
        )
        if not (is_grammar and found.start() and found[1].lower() in function_words(subject.pair.bases[1])):
            yield Finding("doubles", f"{found[1]} is doubled")
    if re.search(r"\S  +\S", target) and "  " not in source:
        yield Finding("doubles", "A space is doubled")


def _punctuation(subject: Subject) -> Iterator[Finding]:
    texts = [text.rstrip("\ufffc ") if _ENDING.search(text.rstrip("\ufffc ")) else text for text in subject.prose]
    ours, theirs = (_ENDINGS.get(found[1], found[1]) if (found := _ENDING.search(text)) else "" for text in texts)
    is_greek_question = subject.pair.bases[1] == "el" and (ours, theirs) == ("?", ";")
    is_abbreviation = (ours, theirs) == ("", ".") and texts[1].count(".") > 1 and _ABBREVIATION.search(texts[1])
    if ours != theirs and not is_greek_question and not is_abbreviation:
        yield Finding("punctuation", f"The source ends in {ours or 'no mark'} and the target in {theirs or 'none'}")


def _length(subject: Subject) -> Iterator[Finding]:
    if (limit := subject.segment.max_length) and (length := len(without_tags(subject.target))) > limit:
        yield Finding("length", f"The target has {length} characters; the limit is {limit}", True)


RULES: list[Callable[[Subject], Iterator[Finding]]] = [
    _codes, _numbers, _untranslated, _terms, _doubles, _punctuation, _length,
]  # fmt: skip


def check_segment(segment: Segment, target: str, pair: LanguagePair, termbase: Termbase) -> list[Finding]:
    """Errors first."""
    if not target.strip():
        return [Finding("empty", "The target is empty", True)]
    subject = Subject(segment, target.strip(), pair, termbase)
    return sorted(dict.fromkeys(found for rule in RULES for found in rule(subject)), key=lambda each: not each.is_error)
