"""The one thread that owns the translators. Drafts that wait together are made as one batch."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from engine import Context, Draft, Entry, Pair, Translator
from engine.errors import ModelError
from engine.memory.entries import chunks
from engine.memory.entry import check_text
from workbench.server.limits import MAX_SEGMENTS, Refusal
from workbench.server.translators import Translators, Wanted

_TURN = 96
"""Segments of one request that are drafted before the others have their turn."""
_PAUSE, _KEYS_AT_ONCE = 0.05, 16


@dataclass(frozen=True)
class _Order:
    wanted: Wanted
    work: Callable[[Translator], Any] | list[tuple[str, Context]]
    """A task, or segments to draft."""
    writes: bool = False
    result: Future[Any] = field(default_factory=Future)


@contextmanager
def _answering(orders: Sequence[_Order]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # one request's trouble must not end the service
        for order in orders:
            order.result.set_exception(error)


class Service:
    def __init__(self, translators: Translators) -> None:
        self._translators, self._orders = translators, SimpleQueue[_Order | None]()
        self._thread = threading.Thread(target=self._serve, name="translator", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._orders.put(None)
        self._thread.join()
        self._translators.close()

    async def call[T](self, wanted: Wanted, task: Callable[[Translator], T], writes: bool = False) -> T:
        result: T = await self._place(_Order(wanted, task, writes))
        return result

    async def draft(self, wanted: Wanted, sources: Sequence[str], context: Context = Context()) -> list[Draft]:
        if len(sources) > MAX_SEGMENTS:
            raise Refusal(413, f"A request may have {MAX_SEGMENTS:,} segments at most.")
        check_text(*sources)  # now, or it would fail the whole batch
        drafts: dict[str, Draft] = {}
        for turn in chunks(sorted(set(sources), key=lambda source: (len(source), source)), _TURN):
            drafts |= zip(turn, await self._place(_Order(wanted, [(each, context) for each in turn])), strict=True)
        return [drafts[source] for source in sources]

    async def learn(self, wanted: Wanted, pair: Pair, job: str) -> Entry:
        """Terms show against a draft, so one is made if the tool sent none."""
        pair.check()
        draft: Draft | str | None = pair.draft
        with suppress(ModelError):
            draft = draft or (await self.draft(wanted, [pair.source], pair.context))[0]

        def confirm(translator: Translator) -> Entry:
            given: dict[str, Any] = {"segment": pair.segment, "context": pair.context, "author": pair.author}
            return translator.learn(pair.source, pair.target, draft=draft, job=job, **given)

        return await self.call(wanted, confirm, writes=True)

    def _place(self, order: _Order) -> asyncio.Future[Any]:
        self._orders.put(order)
        return asyncio.wrap_future(order.result)

    def _serve(self) -> None:
        while True:
            needy = next((each for each in self._translators.open.values() if each.lacks_keys), None)
            try:
                waiting = [self._orders.get(timeout=_PAUSE if needy else None)]
            except Empty:
                with suppress(Exception):  # the next request meets it, and is told
                    assert needy
                    needy.build_missing_keys(_KEYS_AT_ONCE)
                continue
            waiting += [self._orders.get() for _ in range(self._orders.qsize())]
            self._round([order for order in waiting if order and order.result.set_running_or_notify_cancel()])
            if None in waiting:
                return

    def _round(self, orders: list[_Order]) -> None:
        """Tasks come first, so that each draft follows all that was learnt before it."""
        batches = defaultdict[Wanted, list[_Order]](list)
        for order in orders:
            if isinstance(order.work, list):
                batches[order.wanted].append(order)
                continue
            with _answering([order]):
                with self._translators.using(order.wanted, order.writes) as translator:
                    result = order.work(translator)
                order.result.set_result(result)
        for wanted, batch in batches.items():
            with _answering(batch):
                self._draft(wanted, batch)

    def _draft(self, wanted: Wanted, batch: list[_Order]) -> None:
        asked = [order.work for order in batch if isinstance(order.work, list)]
        sources, contexts = zip(*(segment for segments in asked for segment in segments), strict=True)
        with self._translators.using(wanted, to_write=False) as translator:
            drafts = iter(translator.translate_many(sources, contexts))
        for order, segments in zip(batch, asked, strict=True):
            order.result.set_result(list(islice(drafts, len(segments))))
