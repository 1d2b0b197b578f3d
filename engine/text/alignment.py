"""Which source words each target word translates, by the model's attention and by likeness."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from engine.arrays import Floats, Ints
from engine.models.vocabulary import Span
from engine.text.lexicon import WORD
from engine.text.sentence import Sentence


@dataclass(frozen=True)
class Alignment:
    source: list[Span]
    target: list[Span]
    links: Floats  # [target words, source words]; each row sums to 1

    @classmethod
    def of(cls, sentence: Sentence, target: str, owners: Ints, attention: Floats) -> Alignment:
        """`owners` gives the row of `attention` that wrote each character of `target`."""
        ours, theirs = list(WORD.finditer(sentence.shown)), list(WORD.finditer(target))
        if not ours or not theirs:
            return cls([], [], np.zeros((0, 0)))
        words, tokens = np.array([word.span() for word in ours]), np.array(sentence.token_spans)
        inside = (tokens[:, :1] < words[:, 1]) & (tokens[:, 1:] > words[:, 0])  # [S, source words]
        by_word = attention[:, : len(tokens)] @ inside
        links = np.array([by_word[owners[slice(*word.span())]].mean(0) for word in theirs]) + 1e-6
        links *= np.sqrt(links / links.sum(0))  # a source word that is used up elsewhere counts for less
        links /= links.sum(1, keepdims=True)
        likeness = process.cdist(
            [word[0].lower() for word in theirs], [word[0].lower() for word in ours], scorer=Indel.normalized_similarity
        )
        telling = np.array([len(word[0]) > 3 or not word[0].islower() for word in ours])
        links += (likeness > 0.75) * telling * (links + 0.5)
        return cls(
            [word.span() for word in ours], [word.span() for word in theirs], links / links.sum(1, keepdims=True)
        )

    def share(self, span: Span) -> Floats:
        """How much of each target word comes from this stretch of the source."""
        inside = np.array([start < span[1] and end > span[0] for start, end in self.source], bool)
        share: Floats = self.links[:, inside].sum(1)
        return share

    def swallows_modifier(self, compound: Span, head: int) -> bool:
        """Whether these target words also translate the source word before `head`.

        They are long enough for both, and no other word translates it.
        """
        if not head or self.source[head - 1][1] + 1 != self.source[head][0]:
            return False
        outside = [not compound[0] <= start < compound[1] for start, _ in self.target]
        is_long = compound[1] - compound[0] >= self.source[head][1] - self.source[head - 1][0] - 1
        return is_long and head - 1 not in self.links[outside].argmax(1)

    def counterpart(self, span: Span, within: list[Span] | None = None) -> Span | None:
        """The run of target words, inside one of the stretches `within`, that best translates a source stretch."""
        share = self.share(span)
        gains = share - min(0.4, 0.8 * float(share.max(initial=0)))
        best: tuple[float, Span | None] = (-np.inf, None)
        for low, high in [(0, np.inf)] if within is None else within:
            total, first = 0.0, 0
            for (start, end), gain in zip(self.target, gains, strict=True):
                if start < high and end > low:
                    total, first = (total + gain, first) if total > 0 else (gain, start)
                    if total > best[0]:
                        best = total, (int(max(first, low)), int(min(end, high)))
        return best[1]
