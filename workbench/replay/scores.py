"""Scoring a replay."""

from dataclasses import dataclass
from itertools import pairwise

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from workbench.replay.interaction import recalls
from workbench.replay.run import Replayed

_PARTS = 10
_LEAST_ROWS = 3


@dataclass(frozen=True)
class Stretch:
    first: int
    last: int
    bleu: float
    chrf: float


@dataclass(frozen=True)
class Scores:
    policy: str
    bleu: float
    chrf: float
    ter: float
    word_prediction_accuracy: float
    r0: float | None
    r1: float | None
    ksmr: float | None
    ms_per_draft: float
    ms_per_correction: float
    curve: list[Stretch]
    signatures: dict[str, str]


def score(replayed: Replayed, policy: str, signature: str, language: str) -> Scores:
    drafts, references, rows = replayed.drafts, replayed.references, len(replayed.drafts)
    bleu, chrf, ter = BLEU(trg_lang="zh" if language == "zh" else "", force=True), CHRF(), TER()
    parts = max(min(_PARTS, rows // _LEAST_ROWS), 1)
    curve = [
        Stretch(
            start + 1,
            stop,
            *(each.corpus_score(drafts[start:stop], [references[start:stop]]).score for each in (bleu, chrf)),
        )
        for start, stop in pairwise(rows * part // parts for part in range(parts + 1))
    ]
    metrics = {"bleu": bleu, "chrf": chrf, "ter": ter}
    totals = [metric.corpus_score(drafts, [references]).score for metric in metrics.values()]
    first, second = recalls(drafts, references, language)
    return Scores(
        policy,
        bleu=totals[0],
        chrf=totals[1],
        ter=totals[2],
        word_prediction_accuracy=100 * sum(replayed.predicted) / max(len(replayed.predicted), 1),
        r0=first,
        r1=second,
        ksmr=None if replayed.actions is None else 100 * replayed.actions / sum(map(len, references)),
        ms_per_draft=1000 * replayed.draft_seconds / rows,
        ms_per_correction=1000 * replayed.learn_seconds / rows,
        curve=curve,
        signatures={"emenda": signature} | {name: str(metric.get_signature()) for name, metric in metrics.items()},
    )
