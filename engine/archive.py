"""The tier for large memories: entries that have no keys in RAM get them on demand, for the sources that they fit."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Sequence

import numpy as np
from sqlalchemy import Connection

from engine.encoding import lessons_of, passages_of
from engine.memory import fuzzy
from engine.memory.datastore import Datastore, Visit
from engine.memory.memory import Memory
from engine.memory.passages import Passage, Source
from engine.memory.selecting import by_id
from engine.memory.text_index import Hits
from engine.models.runtime import Model

_CANDIDATES = 256
_BUDGET, _BUDGET_PER_CHARACTER = 2600, 2
"""Characters of targets that are encoded for a source that the memory is familiar with."""
_STRANGE, _FAMILIAR = 0.9, 1.2
"""Between these the budget grows from nothing. In strange text the policy would not heed the entries anyway."""
_CLOSE = 0.25
"""An entry that covers this share of a source is encoded whatever the budget."""
_OVERHEAD = 200
"""Counted for each entry besides its target's characters, so that one good entry beats many scraps."""
_REPEATED = 0.7
"""The worth of a word that a chosen entry has already."""
_LEAST_GAIN = 0.01


class _Recent[T]:
    def __init__(self, room: int) -> None:
        self._room, self._items, self._lock = room, OrderedDict[Hashable, T](), threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def put(self, key: Hashable, item: T) -> T:
        with self._lock:
            self._items[key] = item
            if len(self._items) > self._room:
                self._items.popitem(last=False)
        return item

    def clear(self) -> None:
        self._items.clear()


def _covering(hits: Hits, is_wanted: np.ndarray, budget: int) -> list[int]:
    """Greedily, the entries that cover the most of the source's rare words for their length."""
    worth, shared, chosen = hits.rarity.copy(), hits.shared.astype(np.float32), list[int]()
    costs, least = hits.lengths[:, 1] + _OVERHEAD, _LEAST_GAIN * hits.rarity.sum()
    close = _CLOSE * hits.rarity.sum()
    while True:
        gains = shared @ worth
        is_wanted &= ((costs <= budget) & (gains > least)) | (gains > close)
        if not is_wanted.any():
            return chosen
        best = int((is_wanted * gains / np.sqrt(costs)).argmax())
        chosen.append(int(hits.ids[best]))
        worth[hits.shared[best]] *= _REPEATED
        is_wanted[best], budget = False, budget - int(costs[best])


class OnDemand:
    def __init__(self, memory: Memory, datastore: Datastore, held: Collection[int]) -> None:
        """`held` is the live set of the entries that the datastore has."""
        self._memory, self._datastore, self._held = memory, datastore, held
        self._passages, self._visits = _Recent[list[Passage]](2000), _Recent[Visit](256)
        self.is_needed = False
        """Whether any entry lacks keys in RAM."""

    def expire(self, with_passages: bool) -> None:
        self._visits.clear()
        if with_passages:
            self._passages.clear()

    def known(self, sources: Sequence[Source]) -> list[Visit | None]:
        return [self._visits.get((source.text, 0)) if self.is_needed else None for source in sources]

    def covering(self, model: Model, sources: Sequence[Source]) -> list[Visit] | None:
        def choose(_: Connection, text: str, hits: Hits) -> list[int]:
            is_wanted = np.array([number not in self._held for number in hits.ids.tolist()], bool)
            share = np.interp(_standing(hits, self._memory.text_index.size)[1], (_STRANGE, _FAMILIAR), (0, 1))
            return _covering(hits, is_wanted, int(share * (_BUDGET + _BUDGET_PER_CHARACTER * len(text))))

        return self._visit(model, sources, 0, choose) if self.is_needed else None

    def nearest(self, model: Model, sources: Sequence[Source], count: int) -> list[Visit]:
        def choose(connection: Connection, text: str, _: Hits) -> list[int]:
            return [number for _, number in fuzzy.similar(connection, self._memory.text_index, text)[:count]]

        self.expire(with_passages=False)  # any confirmation may change these
        return self._visit(model, sources, count, choose)

    def _visit(
        self, model: Model, sources: Sequence[Source], kind: int, choose: Callable[[Connection, str, Hits], list[int]]
    ) -> list[Visit]:
        visits, index = (
            {source.text: self._visits.get((source.text, kind)) for source in sources},
            self._memory.text_index,
        )
        if new := [text for text, visit in visits.items() if not visit]:
            with self._memory.database.reading() as connection:
                index.catch_up(connection)
                hits = {text: index.search(text, _CANDIDATES) for text in new}
                chosen = {text: choose(connection, text, hits[text]) for text in new}
                passages = {number: self._passages.get(number) for each in chosen.values() for number in each}
                lacking = by_id(connection, [number for number, known in passages.items() if known is None])
            lessons = {n: lessons_of(model, self._memory.pair, each.source, each.target) for n, each in lacking.items()}
            encoded = iter(passages_of(model, [lesson for group in lessons.values() for lesson in group]))
            for number, group in lessons.items():
                passages[number] = self._passages.put(number, [self._datastore.reduced(next(encoded)) for _ in group])
            for text in new:
                visitors = Datastore(self._datastore.index.width, self._datastore.space)
                for number in sorted(chosen[text]):
                    for passage in passages[number] or ():
                        visitors.add(number, passage, confirmed=False)
                visits[text] = self._visits.put((text, kind), Visit(visitors, *_standing(hits[text], index.size)))
        return [visit for source in sources if (visit := visits[source.text])]


def _standing(hits: Hits, size: int) -> tuple[float, float]:
    """Acquaintance and familiarity. Pairs of words stand in for pairs of tokens, which are shared more often."""
    acquaintance = hits.acquaintance**0.6
    return acquaintance, acquaintance / (0.2 + 0.17 * math.log10(1 + size / 100))
