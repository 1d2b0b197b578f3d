"""Finding the entries whose sources share the most with a given one, among any number."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, select

from engine.arrays import Bools, Floats, Ints
from engine.memory import changes, pages, tables
from engine.memory.changes import Change
from engine.memory.entry import Kind, searchable
from engine.memory.grams import SHORT, Letters, word_pairs
from engine.memory.pages import Page
from engine.text.lexicon import WORD

_MOST_POSTINGS = 20_000
"""The commonest words of a source are left out beyond this: they tell little, and cost the most."""
_GROWING = 128
"""A page of the newest entries is made again with each new one, until it has so many."""


@dataclass(frozen=True)
class Hits:
    """Entries, best first."""

    ids: Ints
    lengths: Ints  # [entries, 2]: the characters of source and target
    shared: Bools  # [entries, traits]: the words, pairs of words and letters of the query that each has
    rarity: Floats  # [traits]
    acquaintance: float
    """The share of the query's pairs of words that any entry has."""


class TextIndex:
    """Loaded on its first use. It follows the change log, and may be searched from several threads."""

    def __init__(self) -> None:
        self._revision, self._lock = -1, threading.Lock()
        self._stored: dict[int, Page] = {}
        self._newest: list[Page] = []
        self._shown: list[tuple[Page, Bools]] = []
        self.size = 0

    def catch_up(self, connection: Connection) -> None:
        with self._lock:
            if (revision := changes.revision(connection)) <= self._revision:
                return
            has_lost = self._revision >= 0 and changes.since(connection, self._revision).subjects[Change.FORGOTTEN]
            numbers = list(connection.scalars(select(tables.pages.c.id).order_by(tables.pages.c.last_id)))
            if has_lost or numbers != list(self._stored):
                self._newest = []
            self._stored = {number: self._stored.get(number) or _load(connection, number) for number in numbers}
            if self._newest and len(self._newest[-1].ids) < _GROWING:
                self._newest.pop()
            while rows := pages.rows_after(connection, self._last_id()):
                self._newest.append(Page.of(rows))
            origins = tables.origins
            shown = list(
                connection.scalars(select(origins.c.id).where(origins.c.visible, origins.c.kind != Kind.MONOLINGUAL))
            )
            self._shown = [(page, np.isin(page.origins, shown)) for page in (*self._stored.values(), *self._newest)]
            self.size, self._revision = sum(int(mask.sum()) for _, mask in self._shown), revision

    def _last_id(self) -> int:
        return max((int(page.ids[-1]) for page in (*self._stored.values(), *self._newest)), default=0)

    def acquaintance(self, sources: Sequence[str]) -> float:
        """The share of these sources' pairs of words that any entry has. Pairs of short words tell no subject."""
        whole = list(map(searchable, sources))
        telling = [" ".join(word for word in WORD.findall(each) if len(word) > 3) for each in whole]
        pairs = np.intersect1d(word_pairs(Letters(whole).words()).digests, word_pairs(Letters(telling).words()).digests)
        is_known = np.zeros(len(pairs), bool)
        for page, _ in self._shown:
            is_known |= page.digests.searchsorted(pairs) < page.digests.searchsorted(pairs, "right")
        return float(is_known.mean()) if len(pairs) else 0.0

    def search(self, source: str, limit: int, by_letters: bool = False) -> Hits:
        """Ranked by the rarity of what they share, less for a length unlike the query's. Some may be replaced ones."""
        letters, shown = Letters([searchable(source)]), self._shown
        words = letters.words()
        pairs = word_pairs(words).digests if len(words.digests) > 1 else words.digests
        groups = letters.groups(3, SHORT + SHORT // 2).digests if by_letters else pairs
        traits = np.unique(np.concatenate([words.digests, pairs, groups]))
        bounds = [(page.digests.searchsorted(traits), page.digests.searchsorted(traits, "right")) for page, _ in shown]
        counts = sum((stop - start for start, stop in bounds), np.zeros(len(traits), np.int64))
        rarity, order = np.log(1 + (self.size + 1) / (counts + 1)), counts.argsort()
        used = order[counts[order].cumsum() - counts[order] < _MOST_POSTINGS]
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 2), "<u2"))]
        for (page, mask), (start, stop) in zip(shown, bounds, strict=True):
            sizes = (stop - start)[used]
            owners = page.owners[np.repeat(stop[used] - sizes.cumsum(), sizes) + np.arange(sizes.sum())]
            is_shown = mask[owners]
            found.append((page.ids[owners[is_shown]], np.repeat(used, sizes)[is_shown], page.lengths[owners[is_shown]]))
        ids, which, lengths = map(np.concatenate, zip(*found, strict=True))
        ids, firsts, places = np.unique(ids, return_index=True, return_inverse=True)
        lengths = lengths[firsts].astype(np.int64)
        scores = np.bincount(places, rarity[which]) / (np.maximum(lengths[:, 0], len(source)) + len(source) + 1)
        best = np.argsort(scores, kind="stable")[::-1][:limit]
        ranks = np.full(len(ids), limit)
        ranks[best] = np.arange(len(best))
        shared = np.zeros((limit + 1, len(traits)), bool)
        shared[ranks[places], which] = True
        acquaintance = float((counts[traits.searchsorted(pairs)] > 0).mean()) if len(pairs) else 0.0
        return Hits(ids[best], lengths[best], shared[: len(best)], rarity, acquaintance)


def _load(connection: Connection, number: int) -> Page:
    return Page.unpacked(connection.execute(select(tables.pages.c.words).filter_by(id=number)).scalar_one())
