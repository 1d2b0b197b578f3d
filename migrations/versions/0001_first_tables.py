"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(kind: Any, *names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, **options) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _owner(table: str, name: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _numbered(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(name, sa.Column("id", sa.Integer, primary_key=True), *columns, sqlite_autoincrement=True)


def _derived(name: str, *columns: sa.Column[Any]) -> None:
    keyset = _owner("keysets", "keyset_id", primary_key=True)
    op.create_table(name, keyset, _owner("entries", "entry_id", primary_key=True, index=True), *columns)


def upgrade() -> None:
    _numbered(
        "keysets",
        *_required(sa.Text, "model", "fingerprint", "kind"),
        *_required(sa.Integer, "width"),
        *_optional(sa.Text, "compaction"),
        *_optional(sa.LargeBinary, "space"),
    )
    _numbered(
        "memory",
        *_required(sa.Text, "source_language", "target_language"),
        *_required(sa.DateTime, "created"),
        *_required(sa.BigInteger, "revision"),
        sa.Column("keyset_id", sa.Integer, sa.ForeignKey("keysets.id")),
    )
    op.create_table(
        "changes",
        *_required(sa.BigInteger, "revision", primary_key=True),
        *_required(sa.Text, "kind", primary_key=True),
        *_required(sa.BigInteger, "subject", primary_key=True),
        sqlite_with_rowid=False,
    )
    _numbered(
        "origins",
        *_required(sa.Text, "kind"),
        *_optional(sa.Text, "job", "job_key"),
        *_required(sa.Boolean, "visible", "resident"),
        *_required(sa.DateTime, "touched"),
    )
    _numbered(
        "entries",
        _owner("origins", "origin_id", index=True),
        *_required(sa.Text, "source", "target"),
        *_optional(sa.Text, "draft", "segment", "context_key", "context_before", "context_after", "author"),
        *_optional(sa.Integer, "context_plural"),
        *_optional(sa.DateTime, "date"),
        *_required(sa.DateTime, "recorded"),
        *_required(sa.Boolean, "replaced"),
        *_required(sa.BigInteger, "source_digest", "pair_digest", index=True),
    )
    op.create_table(
        "tombstones",
        *_required(sa.BigInteger, "pair_digest", primary_key=True, autoincrement=False),
        *_required(sa.DateTime, "forgotten"),
    )
    _numbered(
        "glossary",
        *_required(sa.Text, "source", "target", "note"),
        *_required(sa.Boolean, "forbidden"),
        *_required(sa.DateTime, "recorded"),
    )
    op.create_table(
        "dropped_terms",
        _owner("entries", "entry_id", primary_key=True),
        *_required(sa.Text, "source", primary_key=True),
    )
    op.create_table(
        "weights",
        *_required(sa.Text, "name", "fingerprint", primary_key=True),
        *_required(sa.DateTime, "trained"),
        *_required(sa.LargeBinary, "data"),
    )
    op.create_table("labels", _owner("entries", "entry_id", primary_key=True), *_required(sa.Text, "label", index=True))
    _numbered(
        "pages",
        *_required(sa.Integer, "first_id", "last_id", "size"),
        *_required(sa.JSON, "blocks"),
        *_required(sa.LargeBinary, "letters", "words"),
    )
    _derived("encodings", *_required(sa.JSON, "lengths"), *_required(sa.LargeBinary, "sources", "positions", "vectors"))
    _derived(
        "feedback",
        *_required(sa.Text, "policy", primary_key=True),
        *_required(sa.LargeBinary, "situations", "outcomes"),
    )
    _derived("learnt_terms", *_required(sa.Text, "source", primary_key=True), *_required(sa.Text, "target"))
