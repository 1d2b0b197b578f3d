"""Emenda's own log: JSON Lines, an entry to a line, with drafts and history."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.entry import Context, Entry, Job, Kind, Pair

VERSION = 1


@dataclass(frozen=True)
class Record:
    """A pair, and how it came into a memory."""

    pair: Pair
    kind: Kind = Kind.CONFIRMED
    job: Job | None = None
    replaced: bool = False


def to_json(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "source": entry.source,
        "target": entry.target,
        "draft": entry.draft,
        "kind": entry.kind.value,
        "job": entry.job and entry.job.name,
        "job_key": entry.job and entry.job.key,
        "segment": entry.segment,
        "context": {name: value for name, value in asdict(entry.context).items() if value is not None},
        "date": entry.date and entry.date.isoformat(),
        "recorded": entry.recorded.isoformat(),
        "author": entry.author,
        "replaced": entry.replaced,
    }


def to_line(entry: Entry, pair: LanguagePair) -> str:
    fields = {"version": VERSION, "from": pair.source, "to": pair.target} | to_json(entry)
    line = json.dumps(fields, ensure_ascii=False)
    for breaking in "\x85\u2028\u2029":  # legal in JSON, but some readers cut lines there
        line = line.replace(breaking, f"\\u{ord(breaking):04x}")
    return line + "\n"


def _text(fields: dict[str, Any], name: str) -> str | None:
    if not isinstance(value := fields.get(name), str | None):
        raise InputError(f"'{name}' must be text.")
    return value


def from_line(line: str) -> tuple[Record, tuple[str | None, str | None]]:
    """Only `source` and `target` are required. Also returns the line's languages."""
    try:
        fields = {name.lower(): value for name, value in json.loads(line).items()}
        if fields.get("version", VERSION) > VERSION:
            raise InputError("A newer Emenda wrote this log. Upgrade Emenda to read it.")
        given, date, job = fields.get("context") or {}, _text(fields, "date"), _text(fields, "job")
        plural, segment = given.get("plural"), fields.get("segment")
        pair = Pair(
            _text(fields, "source") or "",
            _text(fields, "target") or "",
            _text(fields, "draft"),
            None if segment is None else str(segment),
            Context(_text(given, "key"), plural and int(plural), _text(given, "before"), _text(given, "after")),
            datetime.fromisoformat(date) if date else None,
            _text(fields, "author"),
        )
        kind = Kind(fields.get("kind", Kind.CONFIRMED))
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"This is not a line of an Emenda log ({error}).") from error
    pair.check()
    record = Record(pair, kind, Job(job, _text(fields, "job_key")) if job else None, fields.get("replaced") is True)
    return record, (_text(fields, "from"), _text(fields, "to"))
