"""Telling the memory what happened at the desk."""

from datetime import datetime
from typing import TYPE_CHECKING

from engine.memory.entry import Job, Pair
from workbench.journal import Errand

if TYPE_CHECKING:
    from engine import Term, Translator


def run_errand(translator: Translator, job: Job, errand: Errand) -> list[Term]:
    """Returns the terms that it taught."""
    pair = Pair(errand.source, errand.target, segment=errand.segment, context=errand.context)
    if errand.action == "retract":
        since = datetime.fromisoformat(errand.since) if errand.since else None
        while (entry := translator.memory.confirmation(pair, job)) and not (since and entry.recorded < since):
            translator.retract(entry.id)
        return []
    if (entry := translator.memory.confirmation(pair, job)) and entry.target == errand.target:
        return []
    entry = translator.learn(
        pair.source, pair.target, draft=errand.draft, segment=pair.segment, job=job, context=pair.context
    )
    return translator.terms_from(entry)
