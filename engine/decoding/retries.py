"""The other ways to translate a sentence whose first attempt is doubtful."""

from dataclasses import dataclass, replace
from enum import IntEnum, auto

from engine.decoding.search import Prefix
from engine.text.attempt import Attempt
from engine.text.doubts import Doubt
from engine.text.pairing import halves
from engine.text.sentence import Sentence

_CAREFUL_BEAM = 4


class Retry(IntEnum):
    """In the order in which they are tried."""

    GO_ON = auto()
    CAUTIOUS = auto()
    CAREFUL = auto()
    IN_HALVES = auto()


@dataclass(frozen=True)
class Way:
    sentences: list[Sentence]
    beam: int = 1
    prefix: Prefix = Prefix()


def other_ways(first: Attempt, seen: set[Doubt]) -> dict[Retry, Way]:
    sentence, ways = first.sentence, {}
    if Doubt.CUT_OFF in seen:
        return {Retry.IN_HALVES: Way(halves(sentence, anywhere=True))}
    is_lacking = bool(seen & {Doubt.INCOMPLETE, Doubt.NUMBER, Doubt.CODE})
    if is_lacking and first.stopped_early:
        ways[Retry.GO_ON] = Way([sentence], prefix=Prefix(first.hypothesis.tokens[:-1], " "))
    if Doubt.CODE in seen or (Doubt.UNTRANSLATED in seen and sentence.required):
        sentence = replace(sentence, cautious=True)
        ways[Retry.CAUTIOUS] = Way([sentence])
    if seen & {Doubt.UNRELATED, Doubt.UNTRANSLATED}:
        sentence = replace(sentence, quoted=True)
    if seen - {Doubt.CHARACTER}:
        ways[Retry.CAREFUL] = Way([sentence], _CAREFUL_BEAM)
    if is_lacking and len(parts := halves(sentence)) > 1:
        ways[Retry.IN_HALVES] = Way(parts)
    return ways
