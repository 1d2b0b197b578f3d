"""Signs that an attempt is not a whole, faithful translation."""

from enum import StrEnum

import numpy as np
import regex

from engine.text.attempt import Attempt
from engine.text.lexicon import WORD, function_words, is_content

_DOUBLED = regex.compile(r"\b(\p{L}{3,})(?: \p{Ll}{1,4}){0,2} \1\b")


class Doubt(StrEnum):
    """The value is what a translator is told."""

    CUT_OFF = "the draft breaks off"
    UNRELATED = "the draft may ignore its source"
    UNTRANSLATED = "the draft may be untranslated"
    INCOMPLETE = "the draft may be incomplete"
    REPETITIVE = "the draft repeats itself"
    NUMBER = "a number differs from the source"
    CODE = "a tag or placeholder was placed by guess"
    CHARACTER = "a character may be missing"


GRAVITY = dict(zip(Doubt, (9, 5, 4, 4, 2, 3, 2, 1), strict=True))


def _ignores_source(attempt: Attempt) -> bool:
    """An invented sentence is unlikely, and hardly looks at the source."""
    looked = attempt.attention[:, attempt.sentence.source.words].sum(1).mean()
    return bool(looked < 0.2 and attempt.hypothesis.mean_score < -0.7)


def _is_untranslated(attempt: Attempt) -> bool:
    """Most of its words are copied, with function words of the source language among them."""
    ours, theirs = (WORD.findall(text.lower()) for text in (attempt.sentence.shown, attempt.rendering.text))
    copied = set(ours).intersection(theirs)
    if len(theirs) < 3 or len(copied) < 0.8 * len(set(theirs)):
        return False
    source, target = attempt.sentence.pair.bases
    return any(word.isalpha() and len(word) > 1 for word in copied & function_words(source) - function_words(target))


def _is_incomplete(attempt: Attempt) -> bool:
    """It did not end, or a stretch of the source got next to no attention while the draft came out short."""
    sentence, tokens = attempt.sentence, attempt.hypothesis.tokens
    if tokens[-1:] != (sentence.vocabulary.end,) or not WORD.search(attempt.rendering.text):
        return True
    coverage, stretch = attempt.attention[:, sentence.source.words].sum(0), 6
    if len(coverage) < stretch or len(attempt.rendering.text) > 0.95 * len(sentence.shown):
        return False
    return bool(np.convolve(coverage, np.ones(stretch), "valid").min() / stretch < 0.2 * coverage.mean())


def _is_repetitive(attempt: Attempt) -> bool:
    text, shown = attempt.rendering.text, attempt.sentence.shown
    is_doubled = any(is_content(found[1], attempt.sentence.pair.bases[1]) for found in _DOUBLED.finditer(text))
    return len(text) > 2.5 * len(shown) + 25 or (is_doubled and not _DOUBLED.search(shown.lower()))


def doubts(attempt: Attempt) -> list[Doubt]:
    signs = (
        len(attempt.hypothesis.tokens) == attempt.sentence.vocabulary.cutoff,
        _ignores_source(attempt),
        _is_untranslated(attempt),
        _is_incomplete(attempt),
        _is_repetitive(attempt),
        attempt.wrong_number,
        bool(attempt.missing),
        attempt.lost_character,
    )
    return [doubt for doubt, seen in zip(Doubt, signs, strict=True) if seen]
