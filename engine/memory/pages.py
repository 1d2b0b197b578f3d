"""The text index as it is stored. A page covers a range of entry ids; the newest entries are on no page yet."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, or_, select

from engine.arrays import Ints
from engine.memory.database import Database
from engine.memory.entry import searchable
from engine.memory.grams import SHORT, Letters, word_pairs
from engine.memory.tables import entries, pages

FULL, LEAST = 16_384, 2000
"""Entries to a page."""
_BLOCK, _BITS = 32, 1 << 15
_GROUPS = (4, 8)
"""Runs of letters. Most blocks have each short run of a phrase somewhere, and few have its long ones."""
_TEXT = select(entries.c.id, entries.c.origin_id, entries.c.source, entries.c.target).order_by(entries.c.id)
type _Text = Row[int, int, str, str]


@dataclass(frozen=True)
class Page:
    ids: Ints
    origins: Ints
    lengths: Ints  # [entries, 2]: the characters of source and target
    digests: Ints
    """Sorted: of the words, pairs of words and, in short sources, letters."""
    owners: Ints
    """For each digest, the place in `ids` of an entry that has it."""

    @classmethod
    def of(cls, rows: Sequence[_Text]) -> Page:
        letters = Letters([searchable(row.source) for row in rows])
        digests, owners = map(
            np.concatenate, zip(words := letters.words(), word_pairs(words), letters.groups(3, SHORT), strict=True)
        )
        both = np.sort(digests.astype(np.int64) << 16 | owners)
        both = both[np.diff(both, prepend=-1) > 0]
        facts = np.array([(row.id, row.origin_id, len(row.source), len(row.target)) for row in rows], np.int64)
        return cls(facts[:, 0], facts[:, 1], facts[:, 2:].astype("<u2"), (both >> 16).astype("<u4"), both.astype("<u2"))

    def packed(self) -> bytes:
        out = io.BytesIO()
        for field in fields(self):
            np.save(out, getattr(self, field.name))
        return out.getvalue()

    @classmethod
    def unpacked(cls, data: bytes) -> Page:
        file = io.BytesIO(data)
        return cls(*(np.load(file) for _ in fields(cls)))


def rows_after(connection: Connection, last: int, limit: int = FULL) -> Sequence[_Text]:
    return connection.execute(_TEXT.where(entries.c.id > last).limit(limit)).all()


def _sieve(rows: Sequence[_Text]) -> bytes:
    """For each digest of a run of letters, a bit for each block of entries: whether its texts have that run."""
    letters = Letters([searchable(f"{row.source}\n{row.target}") for row in rows])
    bits = np.zeros((_BITS, -(-len(rows) // _BLOCK)), bool)
    for digests, owners in map(letters.groups, _GROUPS):
        bits[digests % _BITS, owners // _BLOCK] = True
    return np.packbits(bits, 1).tobytes()


def _stored(rows: Sequence[_Text]) -> dict[str, Any]:
    bounds = {"first_id": rows[0].id, "last_id": rows[-1].id, "blocks": [row.id for row in rows[::_BLOCK]]}
    return bounds | {"size": len(rows), "words": Page.of(rows).packed(), "letters": _sieve(rows)}


def seal(database: Database, least: int = LEAST) -> None:
    """Put the newest entries on pages, if there are so many. The work is done outside the write lock."""
    while True:
        with database.reading() as connection:
            newest = connection.execute(
                select(*pages.c["id", "first_id", "last_id", "size"]).order_by(pages.c.last_id.desc())
            ).first()
            last = newest.last_id if newest else 0
            if connection.scalar(select(entries.c.id).where(entries.c.id > last).offset(least - 1).limit(1)) is None:
                return
            rows = rows_after(connection, newest.first_id - 1 if newest and newest.size < FULL // 2 else last)
        page = _stored(rows)
        with database.writing() as connection:
            left = connection.scalar(select(func.count()).where(entries.c.id.between(rows[0].id, rows[-1].id)))
            if left == len(rows) and (connection.scalar(select(func.max(pages.c.last_id))) or 0) == last:
                connection.execute(delete(pages).where(pages.c.last_id >= rows[0].id))
                connection.execute(insert(pages), page)


def rewrite(connection: Connection, gone: Collection[int]) -> None:
    """After entries were deleted, so that not even their digests stay."""
    ids = np.sort(np.fromiter(gone, np.int64))
    for number, first, last in connection.execute(select(*pages.c["id", "first_id", "last_id"])).all():
        if ids.searchsorted(first) < ids.searchsorted(last, "right"):
            connection.execute(delete(pages).filter_by(id=number))
            if rows := connection.execute(_TEXT.where(entries.c.id.between(first, last))).all():
                connection.execute(insert(pages), _stored(rows))


def places_of(connection: Connection, wanted: str) -> list[ColumnElement[bool]]:
    """Conditions, in log order, that between them meet each entry which holds this casefolded text."""
    digests = np.concatenate([Letters([wanted]).groups(size).digests[1:-1] for size in _GROUPS]) % _BITS
    ranges, last = list[tuple[int, int]](), 0
    for page in connection.execute(select(*pages.c["last_id", "blocks", "letters"]).order_by(pages.c.last_id)):
        bits, bounds = np.frombuffer(page.letters, np.uint8).reshape(_BITS, -1), [*page.blocks, page.last_id + 1]
        blocks = np.flatnonzero(np.unpackbits(np.bitwise_and.reduce(bits[digests]))[: len(page.blocks)])
        ranges += [(bounds[block], bounds[block + 1] - 1) for block in blocks.tolist()]
        last = page.last_id
    if len(ranges) > 1000:  # a common text: one scan is quicker
        return [entries.c.id > 0]
    runs = (ranges[start : start + 50] for start in range(0, len(ranges), 50))
    return [*(or_(*(entries.c.id.between(*each) for each in run)) for run in runs), entries.c.id > last]
