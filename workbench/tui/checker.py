"""Live checks and spelling for the editor."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from engine.terms.termbase import Termbase
from workbench.checks.document import inconsistency
from workbench.checks.rules import Finding, check_segment
from workbench.desk.spelling import Speller, find_dictionary
from workbench.tui.worker import Lane

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen

_PAUSE = 0.25
"""Seconds without a key, so that half a word is not called wrong."""
_COMPARED = 50


class Checker:
    def __init__(self, screen: EditingScreen) -> None:
        self._screen, self._pair = screen, screen.sitting.pair
        self.termbase = Termbase(self._pair, [])
        self.speller: Speller | None = None
        self._check = lru_cache(65536)(lambda segment, text: check_segment(segment, text, self._pair, self.termbase))

    async def load_terms(self) -> None:
        self.termbase = await self._screen.worker.call(lambda translator: translator.termbase(), Lane.DRAFT)
        self._check.cache_clear()
        await self.review()

    async def load_speller(self) -> None:
        language = self._screen.job.settings["target"]
        if dictionary := find_dictionary(language):
            self.speller = await asyncio.to_thread(Speller, dictionary, language)
            await self.review()

    def findings(self, index: int, text: str) -> list[Finding]:
        screen, segment = self._screen, self._screen.desk.segments[index]
        if not text.strip() or segment.locked:
            return []
        others = (each for each in screen.desk.repetitions(index)[:_COMPARED] if each != index)
        differing = (each for each in others if screen.job.is_confirmed(each) and screen.job.target(each) != text)
        return [*self._check(segment, text), *map(inconsistency, list(differing)[:1])]

    async def flagged(self, indices: Iterable[int]) -> AsyncIterator[int]:
        """It gives way to the keyboard as it goes."""
        job = self._screen.job
        for count, index in enumerate(indices, 1):
            if job.state(index).comment or self.findings(index, job.target(index)):
                yield index
            if count % 50 == 0:
                await asyncio.sleep(0)
            if count % 1000 == 0:
                self._screen.say(f"Checked {count:,} segments. Esc stops.")

    async def review(self, after_pause: bool = False) -> None:
        await asyncio.sleep(_PAUSE * after_pause)
        screen = self._screen
        facts, text = screen.aids.facts, screen.editor.target
        facts.terms, facts.findings = self.termbase.find(facts.source), self.findings(screen.index, text)
        screen.aids.redraw()
        screen.list.redraw()
        if speller := self.speller:
            accepted = " ".join([facts.source, *(term.target for each in facts.terms for term in each.choices)])
            spans = await asyncio.to_thread(lambda: list(speller.misspelt(text, accepted)))
            if facts is screen.aids.facts and text == screen.editor.target:
                facts.misspelt = [text[start:end] for start, end in spans]
                screen.editor.mark("spelling", text, ((*span, "misspelt") for span in spans))
                screen.aids.redraw()
