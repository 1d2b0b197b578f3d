"""Reading confirmed pairs with the model, which gives their keys."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Ints
from engine.languages import LanguagePair
from engine.memory.passages import Passage, Standing
from engine.models.batching import in_streams, like_lengths
from engine.models.runtime import Model, Step
from engine.models.vocabulary import Span
from engine.policies.base import Batch, Query
from engine.text.lexicon import WORD, is_content
from engine.text.pairing import fitted_pairs, paired
from engine.text.plain import Plain
from engine.text.sentence import Sentence

KEY_KIND = "ffn-input/1"
"""Names the key and the text layer that fed it. Raise it when either changes, and memories derive theirs again."""
_BATCH_TOKENS, _WASTE = 256, 16
_MANY_TOKENS = 1000


def sentences_of(model: Model, pair: LanguagePair, source: Plain) -> list[Sentence]:
    return [Sentence(source, span, model.vocabulary, pair) for span in source.sentences(pair.bases[0])]


@dataclass
class Lesson:
    """A sentence, and its confirmed translation as the model would write it."""

    sentence: Sentence
    text: str
    is_copy: bool = False
    """There is no source, so the sentence is the translation itself."""

    @cached_property
    def target(self) -> Ints:
        vocabulary = self.sentence.vocabulary
        return np.array([*vocabulary.write(self.text), vocabulary.end])

    @cached_property
    def owners(self) -> Ints:
        """The target token of each character of the text."""
        lengths = list(map(len, self.sentence.vocabulary.spell(self.target.tolist())))
        return np.repeat(np.arange(len(lengths)), lengths)[1:]

    def tokens_of(self, span: Span) -> slice:
        """The tokens that write these characters, and the space before them."""
        first = span[0] - (self.text[span[0] - 1 : span[0]] == " ")
        return slice(self.owners[first] if span[0] else 0, self.owners[span[1] - 1] + 1)

    def passage(self, model: Model, step: Step) -> Passage:
        log_probs = model.log_probs_of(step, self.target[:, None])[:, 0]
        bindings = self.sentence.bindings(self.text, self.target.tolist(), self.is_copy)
        return Passage.of(self.sentence.source, self.target, log_probs, bindings, step)

    def mark(self, passage: Passage, standings: Iterable[tuple[Span, Standing]]) -> Passage:
        for span, standing in standings:
            passage.positions["standing"][self.tokens_of(span)] = standing
        return passage

    def anchor(self, passage: Passage, span: Span, source_word: Span) -> None:
        """Tie a word to the longest token of a source word, which is surer than one step's attention."""
        shares = [min(end, source_word[1]) - max(start, source_word[0]) for start, end in self.sentence.token_spans]
        passage.positions["anchor"][self.tokens_of(span)] = self.sentence.source.tokens[np.argmax(shares)]

    def content_words(self) -> Iterator[tuple[Span, Standing]]:
        """The standings of an import, in which nothing tells a choice from the rest."""
        language = self.sentence.pair.bases[1]
        return ((word.span(), Standing.LEXICAL) for word in WORD.finditer(self.text) if is_content(word[0], language))

    def query(self, batch: Batch, step: Step) -> Query:
        """`batch` holds its sentence alone."""
        return Query.along(batch, step, self.target)


def lessons_of(model: Model, pair: LanguagePair, source: str, target: str) -> list[Lesson]:
    theirs = Plain.of(target)
    return [
        Lesson(*piece, is_copy=not source)
        for sentence, span in paired(sentences_of(model, pair, Plain.of(source or target)), theirs, pair.bases[1])
        for piece in fitted_pairs(sentence, theirs, span, model.spec.max_tokens)
    ]


def force(model: Model, lessons: Sequence[Lesson]) -> list[Step]:
    return model.force([each.sentence.source.tokens for each in lessons], [each.target for each in lessons])


def forced[T](model: Model, lessons: Sequence[Lesson], use: Callable[[Lesson, Step], T]) -> Iterator[tuple[int, T]]:
    """Many at once, in batches of like length, and so out of order: each result comes with its index."""
    lengths = [len(lesson.target) for lesson in lessons]
    model, streams = model.for_work(sum(lengths) > _MANY_TOKENS)

    def work(batch: list[int]) -> list[T]:
        own = [lessons[i] for i in batch]
        return list(map(use, own, force(model, own), strict=True))

    return in_streams(work, list(like_lengths(lengths, _BATCH_TOKENS, waste=_WASTE)), streams)


def passages_of(model: Model, lessons: Sequence[Lesson]) -> list[Passage]:
    """Of imported pairs."""
    passages = dict(
        forced(model, lessons, lambda each, step: each.mark(each.passage(model, step), each.content_words()))
    )
    return [passages[i] for i in range(len(lessons))]
