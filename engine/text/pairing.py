"""Dividing long text for the model, and finding the part of a translation that belongs to each sentence."""

from collections.abc import Iterator

import regex

from engine.models.vocabulary import Span
from engine.text.plain import Plain
from engine.text.sentence import Sentence

_JOINTS = [
    regex.compile(pattern)
    for pattern in (r"(?<=[.;:!?])\s|\s(?=[–—]\s)|(?<=[。；])", r"(?<=,)\s|(?<=，)", r"\s", r"(?s).")
]
_TOLERANCE = 0.35
"""How far a cut in the target may lie from where the lengths suggest, as a share of the sentences around it."""


def _middle(text: str, span: Span, joints: int) -> int | None:
    start, end = span
    margin = (end - start) // 6
    for joint in _JOINTS[:joints]:
        if cuts := [cut.start() for cut in joint.finditer(text, start + margin + 1, end - margin - 1)]:
            return min(cuts, key=lambda cut: abs(2 * cut - start - end))
    return None


def halves(sentence: Sentence, anywhere: bool = False) -> list[Sentence]:
    """Two parts, cut at the strongest joint near the middle; or the sentence itself if it has no clauses."""
    cut = _middle(sentence.plain.text, sentence.span, len(_JOINTS) if anywhere else 2)
    if cut is None:
        return [sentence]
    cut = next((span.end for span in sentence.plain.spans if span.start < cut < span.end), cut)
    parts = [sentence.part(sentence.span[0], cut), sentence.part(cut, sentence.span[1])]
    return parts if all(part.span[0] < part.span[1] for part in parts) else [sentence]


def fitted(sentence: Sentence, most_tokens: int) -> list[Sentence]:
    if len(sentence.source.tokens) <= most_tokens or len(parts := halves(sentence, anywhere=True)) == 1:
        return [sentence]
    return [piece for part in parts for piece in fitted(part, most_tokens)]


def paired(sentences: list[Sentence], target: Plain, language: str) -> Iterator[tuple[Sentence, Span]]:
    """Each sentence with its translation. Sentences that the translator joined stay joined."""
    theirs = target.sentences(language) or [target.trimmed(0, len(target.text))]
    first, start = 0, 0
    for i, sentence in enumerate(sentences[:-1]):
        begin, cut = sentences[first].span[0], sentence.span[1]
        scale = (theirs[-1][1] - theirs[start][0]) / (sentences[-1].span[1] - begin)
        expected = theirs[start][0] + scale * (cut - begin)
        slack = _TOLERANCE * scale * min(cut - begin, sentences[i + 1].span[1] - cut) + 20
        nearest = min(range(start, len(theirs) - 1), key=lambda j: abs(theirs[j][1] - expected), default=None)
        if nearest is not None and abs(theirs[nearest][1] - expected) <= slack:
            yield sentence if first == i else sentence.part(begin, cut), (theirs[start][0], theirs[nearest][1])
            first, start = i + 1, nearest + 1
    if sentences:
        last = sentences[-1]
        whole = last if sentences[first] is last else last.part(sentences[first].span[0], last.span[1])
        yield whole, (theirs[start][0], theirs[-1][1])


def fitted_pairs(sentence: Sentence, target: Plain, span: Span, most_tokens: int) -> Iterator[tuple[Sentence, str]]:
    """A pair, with its target disguised; in halves if the model cannot hold it."""
    text = sentence.disguise(target, span)
    if max(len(sentence.source.tokens), len(sentence.vocabulary.write(text)) + 1) <= most_tokens:
        if text and sentence.source.words.any():
            yield sentence, text
    elif len(parts := halves(sentence, anywhere=True)) == 2 and (cut := _middle(target.text, span, len(_JOINTS))):
        yield from fitted_pairs(parts[0], target, target.trimmed(span[0], cut), most_tokens)
        yield from fitted_pairs(parts[1], target, target.trimmed(cut, span[1]), most_tokens)
