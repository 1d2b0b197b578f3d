"""The tables of a memory, as the newest migration leaves them. docs/memory.md explains each."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

SCHEMA_VERSION = "0001"


class Instant(TypeDecorator[datetime]):
    """Stored in UTC. A naive time is taken as local."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _belongs_to(table: str, name: str, **options: Any) -> Column[int]:
    return Column(name, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _derived_from() -> list[Column[int]]:
    return [
        _belongs_to("keysets", "keyset_id", primary_key=True),
        _belongs_to("entries", "entry_id", primary_key=True, index=True),
    ]


metadata = MetaData()

memory = Table(
    "memory",
    metadata,
    _id(),
    Column("source_language", Text, nullable=False),
    Column("target_language", Text, nullable=False),
    Column("created", Instant, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("keyset_id", ForeignKey("keysets.id")),
)
changes = Table(
    "changes",
    metadata,
    Column("revision", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("subject", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)
origins = Table(
    "origins",
    metadata,
    _id(),
    Column("kind", Text, nullable=False),
    Column("job", Text),
    Column("job_key", Text),
    Column("visible", Boolean, nullable=False),
    Column("resident", Boolean, nullable=False),
    Column("touched", Instant, nullable=False),
    sqlite_autoincrement=True,
)
entries = Table(
    "entries",
    metadata,
    _id(),
    _belongs_to("origins", "origin_id", index=True),
    Column("source", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("draft", Text),
    Column("segment", Text),
    Column("context_key", Text),
    Column("context_plural", Integer),
    Column("context_before", Text),
    Column("context_after", Text),
    Column("author", Text),
    Column("date", Instant),
    Column("recorded", Instant, nullable=False),
    Column("replaced", Boolean, nullable=False),
    Column("source_digest", BigInteger, nullable=False, index=True),
    Column("pair_digest", BigInteger, nullable=False, index=True),
    sqlite_autoincrement=True,
)
tombstones = Table(
    "tombstones",
    metadata,
    Column("pair_digest", BigInteger, primary_key=True, autoincrement=False),
    Column("forgotten", Instant, nullable=False),
)
glossary = Table(
    "glossary",
    metadata,
    _id(),
    Column("source", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("forbidden", Boolean, nullable=False),
    Column("note", Text, nullable=False),
    Column("recorded", Instant, nullable=False),
    sqlite_autoincrement=True,
)
dropped_terms = Table(
    "dropped_terms",
    metadata,
    _belongs_to("entries", "entry_id", primary_key=True),
    Column("source", Text, primary_key=True),
)
weights = Table(
    "weights",
    metadata,
    Column("name", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("trained", Instant, nullable=False),
    Column("data", LargeBinary, nullable=False),
)
labels = Table(
    "labels",
    metadata,
    _belongs_to("entries", "entry_id", primary_key=True),
    Column("label", Text, nullable=False, index=True),
)

pages = Table(
    "pages",
    metadata,
    _id(),
    Column("first_id", Integer, nullable=False),
    Column("last_id", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("blocks", JSON, nullable=False),
    Column("letters", LargeBinary, nullable=False),
    Column("words", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)
keysets = Table(
    "keysets",
    metadata,
    _id(),
    Column("model", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("compaction", Text),
    Column("space", LargeBinary),
    sqlite_autoincrement=True,
)
encodings = Table(
    "encodings",
    metadata,
    *_derived_from(),
    Column("lengths", JSON, nullable=False),
    Column("sources", LargeBinary, nullable=False),
    Column("positions", LargeBinary, nullable=False),
    Column("vectors", LargeBinary, nullable=False),
)
feedback = Table(
    "feedback",
    metadata,
    *_derived_from(),
    Column("policy", Text, primary_key=True),
    Column("situations", LargeBinary, nullable=False),
    Column("outcomes", LargeBinary, nullable=False),
)
learnt_terms = Table(
    "learnt_terms",
    metadata,
    *_derived_from(),
    Column("source", Text, primary_key=True),
    Column("target", Text, nullable=False),
)
