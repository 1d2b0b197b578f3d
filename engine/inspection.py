"""Questions about a translation that is given: why these words, which others, and what they stand for."""

import numpy as np
import regex

from engine.decoding.search import Prefix, follow, search
from engine.draft import Draft
from engine.drafting import Drafter
from engine.encoding import force, lessons_of
from engine.languages import LanguagePair
from engine.models.runtime import Model
from engine.models.vocabulary import Span
from engine.text.alignment import Alignment
from engine.text.assembly import assemble
from engine.text.attempt import Attempt
from engine.text.lexicon import WORD
from engine.text.plain import Plain
from engine.text.typed import Typed

_FIRST_WORD = regex.compile(r"\w+(?:[-'’]\w+)*")
_FARTHEST = 40


def impose(drafter: Drafter, source: str, target: str) -> Draft:
    """A given translation as if it had been drafted: with its evidence, and the source's tags in place."""
    attempts = [
        Attempt(each.sentence, follow(drafter.batch([each.sentence]), drafter.policy, tuple(each.target.tolist())))
        for each in lessons_of(drafter.model, drafter.pair, source, target)
        if len(each.target) < drafter.model.spec.max_tokens
    ]
    return Draft.of(assemble(Plain.of(source), attempts, None), drafter.model.vocabulary, [], [])


def alternatives(drafter: Drafter, source: str, prefix: str, count: int) -> list[tuple[str, str]]:
    """Different words that may follow `prefix`, likeliest first, each with the rest of its sentence."""
    segment, vocabulary = Plain.of(source), drafter.model.vocabulary
    typed, found = Typed(prefix, segment, drafter.sentences(segment), drafter.pair), dict[str, str]()
    if typed.sentence is None or typed.text != prefix:
        return []
    written = "".join(typed.beginning).strip()
    tokens, barred = tuple(vocabulary.write(written))[: drafter.model.spec.max_tokens - 2], {vocabulary.end}
    for _ in range(count):
        (best,) = search(drafter.batch([typed.sentence]), drafter.policy, 1, Prefix(tokens, barred=frozenset(barred)))
        barred |= set(best.tokens[len(tokens) : len(tokens) + 1])
        attempt = Attempt(typed.sentence, best, typed=len(written) + bool(written))
        text = assemble(segment, [attempt], typed).text[len(prefix) :]
        is_apart = text[:1] == " " or not prefix[-1:].isspace()
        if (is_apart or not written) and (word := _FIRST_WORD.match(text.lstrip())):
            found.setdefault(word[0], "" if typed.later else text.lstrip()[word.end() :])
    return list(found.items())


def source_of(drafter: Drafter, source: str, target: str, words: str) -> str:
    """The words of a source that these words of its target translate."""
    for lesson in lessons_of(drafter.model, drafter.pair, source, target):
        if (start := lesson.text.find(words)) >= 0:
            attention, shown = force(drafter.model, [lesson])[0].attention, lesson.sentence.shown
            alignment = Alignment.of(lesson.sentence, lesson.text, lesson.owners, attention)
            inside = [first < start + len(words) and start < last for first, last in alignment.target]
            if any(inside):
                linked = alignment.links[inside].max(0)
                first, *others = np.flatnonzero(linked >= 0.5 * linked.max()).tolist()
                return shown[alignment.source[first][0] : alignment.source[max([first, *others])][1]]
    return ""


def align(model: Model, pair: LanguagePair, source: str, target: str) -> list[tuple[Span, Span]]:
    found, ours, theirs = [], _Cursor(source), _Cursor(target)
    for lesson in lessons_of(model, pair, source, target):
        alignment = Alignment.of(lesson.sentence, lesson.text, lesson.owners, force(model, [lesson])[0].attention)
        sources = [ours.find(lesson.sentence.shown[slice(*span)]) for span in alignment.source]
        targets = [theirs.find(lesson.text[slice(*span)]) for span in alignment.target]
        found += [(sources[links.argmax()], span) for span, links in zip(targets, alignment.links, strict=True)]
    return [(one, other) for one, other in found if one and other]


class _Cursor:
    """Finds the words that the model saw in the text as it was given, which has its tags and capitals."""

    def __init__(self, text: str) -> None:
        self._words, self._next = list(WORD.finditer(text)), 0

    def find(self, word: str) -> Span | None:
        for i, each in enumerate(self._words[self._next : self._next + _FARTHEST], self._next):
            if each[0].casefold() == word.casefold():
                self._next = i + 1
                return each.span()
        return None


def predicts(drafter: Drafter, source: str, target: str) -> list[bool]:
    """A word is predicted if each of its tokens is the policy's first choice, and no more letters would follow."""
    lessons, vocabulary, verdicts = (
        lessons_of(drafter.model, drafter.pair, source, target),
        drafter.model.vocabulary,
        [],
    )
    for lesson in lessons:
        best = drafter.policy.answer(
            lesson.query(drafter.batch([lesson.sentence]), *force(drafter.model, [lesson]))
        ).best
        for word in regex.finditer(r"[^ ]+", lesson.text):
            tokens = lesson.tokens_of(word.span())
            runs_on = word[0][-1].isalnum() and not vocabulary.opens_word(best[tokens.stop], best[tokens][-1])
            verdicts.append(bool((best[tokens] == lesson.target[tokens]).all() and not runs_on))
    return verdicts if lessons else [source == target] * len(target.split())
