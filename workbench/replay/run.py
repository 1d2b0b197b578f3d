"""Replaying a log: each row is drafted, and only then learnt."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from engine.memory.entry import Kind, Pair, Record
from engine.progress import Progress, silent
from engine.translator import Translator
from workbench.replay.interaction import actions


@dataclass
class Replayed:
    references: list[str] = field(default_factory=list)
    drafts: list[str] = field(default_factory=list)
    predicted: list[bool] = field(default_factory=list)
    """For each reference word, whether it would have been proposed after the true words before it."""
    draft_seconds: float = 0.0
    learn_seconds: float = 0.0
    actions: int | None = None


def _complete(translator: Translator, pair: Pair, prefix: str) -> str:
    return translator.translate(pair.source, prefix=prefix, context=pair.context).text


def replay(
    translator: Translator, records: Sequence[Record], ksmr: bool = False, progress: Progress = silent
) -> Replayed:
    result = Replayed(actions=0 if ksmr else None)
    for done, record in enumerate(records, 1):
        if record.kind is Kind.MONOLINGUAL:  # there is nothing to draft
            translator.import_records([record])
            continue
        pair, start = record.pair, time.perf_counter()
        draft = translator.translate(pair.source, context=pair.context).text
        result.draft_seconds += time.perf_counter() - start
        result.drafts.append(draft)
        result.references.append(pair.target)
        result.predicted += translator.predicts(pair.source, pair.target, pair.context)
        if result.actions is not None:
            result.actions += actions(draft, pair.target, partial(_complete, translator, pair))
        start = time.perf_counter()
        if record.kind is Kind.IMPORTED:
            translator.import_records([record])
        else:
            translator.learn(
                pair.source,
                pair.target,
                draft=pair.draft or (None if pair.date else draft),  # a dated row is an entry, to be made as it was
                segment=pair.segment,
                job=record.job,
                context=pair.context,
                date=pair.date,
                author=pair.author,
            )
        result.learn_seconds += time.perf_counter() - start
        progress(f"Replaying with {translator.policy}", done, len(records))
    return result
