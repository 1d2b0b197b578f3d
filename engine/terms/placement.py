"""Putting a term into a draft, in the form that the sentence needs."""

from dataclasses import dataclass

import numpy as np
import regex

from engine.models.runtime import Model
from engine.models.vocabulary import Span
from engine.terms.grammar import article_before, grammar, is_noun_phrase, term_forms
from engine.terms.termbase import Occurrence
from engine.text.alignment import Alignment
from engine.text.attempt import Attempt
from engine.text.case import capitalise
from engine.text.lexicon import WORD, is_content, per_million

_VERB_CUES = regex.compile(
    r"\b(?:to|will|would|can|cannot|could|may|might|must|shall|should|not|you|we|they)\s$", regex.I
)
_OBJECT_CUES = regex.compile(r"\s(?:the|an?|your|all|this|it)\b")
_ELISION = regex.compile(r"[aeiouhàâéèêîôœ]", regex.I)


@dataclass
class Placement:
    """The draft with a gap where the term goes."""

    before: str
    words: str
    after: str

    @property
    def text(self) -> str:
        return self.before + self.words + self.after


@dataclass
class Placer:
    model: Model
    attempt: Attempt
    occurrence: Occurrence

    def __post_init__(self) -> None:
        self._sentence, self._term = self.attempt.sentence, self.occurrence.term
        self._source_language, self._language = self._sentence.pair.bases
        self._is_learnt = self._term.entry_id is not None

    def place(self) -> Placement | None:
        """None where the term does not apply: a verb that looks like it, or a compound that it may not be part of."""
        text, alignment = self.attempt.rendering.text, self.attempt.align()
        if self._is_verb_here() or not (gap := self._gap(text, alignment)):
            return None
        start, end = gap
        if self._is_learnt and self._language == "de" and text[start].islower():
            return None
        target = self._term.target if WORD.search(text, 0, start) else capitalise(self._term.target)
        if self._is_in_compound(alignment, gap):
            return None if self._is_learnt else self._in_compound(text, gap, target)
        return self._best(Placement(text[:start], target, text[end:]))

    def agree(self) -> Placement | None:
        """For a term that the neighbours put in: its number, or the model's own article before it, may not fit."""
        rendering, target = self.attempt.rendering, self._term.target
        text, fitting = rendering.text, term_forms(target, self._language, self.occurrence.is_in_own_number)
        forms = {*term_forms(target, self._language, True), *term_forms(target, self._language, False)}
        found = regex.search(r"\b\L<forms>\b", text, forms=forms)
        if not found or not rendering.overruled(*found.span()):
            return None
        article = article_before(text, found.start(), self._language)
        is_vouched = article and (
            rendering.overruled(article[0], found.start() - 1) or rendering.has_one_witness(article[0], found.end())
        )
        if found[0] in fitting and (not article or is_vouched):
            return None
        best = self._best(Placement(text[: found.start()], target, text[found.end() :]))
        return None if best.text == text else best

    def _is_verb_here(self) -> bool:
        shown, (start, end) = self._sentence.shown, self.occurrence.span
        is_noun = self._is_learnt or (self._language == "de" and self._term.target[0].isupper())
        if not is_noun or self._source_language != "en" or is_noun_phrase(shown, (start, end), "en"):
            return False
        return bool(_VERB_CUES.search(shown, 0, start) or (start == 0 and _OBJECT_CUES.match(shown, end)))

    def _gap(self, text: str, alignment: Alignment) -> Span | None:
        """The words that now translate the term, less the function words at their ends."""
        share = alignment.share(self.occurrence.span)
        content = [is_content(text[slice(*word)], self._language) for word in alignment.target]
        nouns = [
            self._language != "de" or text[start].isupper() == self._term.target[0].isupper()
            for start, _ in alignment.target
        ]
        scores = share * np.where(content, 1, 0.4) * np.where(nouns, 1, 0.5)
        if not len(scores) or scores.max() < (0.3 if self._is_learnt else 0.1):
            return None
        ends = [int(scores.argmax())] * 2
        for side, step in ((0, -1), (1, 1)):
            j = ends[side]
            while 0 <= (j := j + step) < len(share) and abs(j - ends[side]) <= 3:
                left, right = sorted((j, j - step))
                if text[alignment.target[left][1] : alignment.target[right][0]] not in (" ", "-", "'", "’"):
                    break
                if content[j] or self._language == "de":
                    if not content[j] or share[j] < 0.6 or (self._language == "de" and step > 0 and not nouns[j]):
                        break
                    ends[side] = j
        return alignment.target[ends[0]][0], alignment.target[ends[1]][1]

    def _neighbours(self, alignment: Alignment) -> list[int]:
        """The source's content words that stand right beside the term."""
        shown, (start, end) = self._sentence.shown, self.occurrence.span
        return [
            i
            for i, (first, last) in enumerate(alignment.source)
            if (last == start - 1 or first == end + 1) and is_content(shown[first:last], self._source_language)
        ]

    def _is_in_compound(self, alignment: Alignment, gap: Span) -> bool:
        """The gap also translates a word beside the term, which would be lost with it."""
        inside = np.array([gap[0] <= start < gap[1] for start, _ in alignment.target])
        links, start = alignment.links, self.occurrence.span[0]
        return any(
            links[inside, i].max() > links[~inside, i].max(initial=0.15)
            or (self._is_learnt and alignment.source[i][1] < start and alignment.swallows_modifier(gap, i + 1))
            for i in self._neighbours(alignment)
        )

    def _in_compound(self, text: str, gap: Span, target: str) -> Placement:
        """Replace only the tokens of the compound that attend to the term more than to the words beside it."""
        spans, owners = np.array(self._sentence.token_spans), self.attempt.rendering.owners
        ours = (spans[:, 1] > self.occurrence.span[0]) & (spans[:, 0] < self.occurrence.span[1])
        words = self._sentence.source.words
        offsets = [
            i for i in range(*gap) if (owner := owners[i]) and ours[(owner.attention[: len(words)] * words).argmax()]
        ] or list(range(*gap))
        start, end = offsets[0], offsets[-1] + 1
        start, end = gap[0] if start - gap[0] < 3 else start, gap[1] if gap[1] - end < 4 else end
        if start > gap[0] and text[start - 1].isalpha():
            target = target[0].lower() + target[1:]
        return Placement(text[:start], target, text[end:])

    def _variants(self, placement: Placement) -> list[tuple[str, str]]:
        """What may stand before the term, with each of its forms: the article and an adjective agree with it."""
        before, forms = placement.before, term_forms(placement.words, self._language, self.occurrence.is_in_own_number)
        endings = grammar(self._language).adjective_endings.split()
        adjective = regex.search(rf"\b(\p{{Ll}}{{3,}}?)(?:{'|'.join(endings)}) $", before) if endings else None
        if adjective and (
            article_before(before, len(before), self._language) or not is_content(adjective[0][:-1], "de")
        ):
            adjective = None
        end = adjective.start() if adjective else len(before)
        openings = [before[:end]]
        if article := article_before(before, end, self._language):
            start, family = article
            spelt = [form if form.endswith("'") else form + " " for form in family]
            if elided := [form for form in spelt if form.endswith("'")]:
                is_vowel = bool(_ELISION.match(placement.words))
                plurals = [form for form in spelt if form.endswith(("s ", "x ", "i "))]
                spelt = elided + plurals if is_vowel else [form for form in spelt if form not in elided]
            openings = [before[:start] + (capitalise(form) if before[start].isupper() else form) for form in spelt]
        elif adjective:
            adjective = adjective if self._is_adjective(adjective[1]) else None
            openings = openings if adjective else [before]
        middles = [f"{adjective[1]}{ending} " for ending in endings] if adjective else [""]
        return [(opening + middle, form) for opening in openings for middle in middles for form in forms]

    def _is_adjective(self, root: str) -> bool:
        """A German verb ends like an adjective, but has no form in -em."""
        return per_million(root + "em", self._language, rare=True) > 0

    def _best(self, rough: Placement) -> Placement:
        """The variant that the model finds likeliest, read up to two words past the term."""
        placements = [Placement(before, words, rough.after) for before, words in self._variants(rough)]
        if len(placements) == 1:
            return placements[0]
        vocabulary = self.model.vocabulary
        tail = regex.match(r"(?:\W*\w+){0,2}\W?", placements[0].after)
        texts = [each.before + each.words + (tail[0] if tail else "") for each in placements]
        scores = self.model.score(self._sentence.source.tokens, [vocabulary.write(text) for text in texts])
        return placements[int(np.argmax(scores))]
