"""Emenda's own log: JSON Lines, an entry to a line, with drafts and history."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.entry import Context, Entry, Job, Kind, Pair, Record
from workbench.formats.files import Languages, at_line, lines, read_text

VERSION = 1


def describe(record: Record) -> dict[str, Any]:
    pair, job = record.pair, record.job
    return {
        "source": pair.source,
        "target": pair.target,
        "kind": record.kind.value,
        "job": job and job.name,
        "job_key": job and job.key,
        "segment": pair.segment,
        "context": {name: value for name, value in asdict(pair.context).items() if value is not None},
        "date": pair.date and pair.date.isoformat(),
        "author": pair.author,
    }


def to_json(entry: Entry) -> dict[str, Any]:
    history = {"draft": entry.draft, "recorded": entry.recorded.isoformat(), "replaced": entry.replaced}
    return {"id": entry.id} | describe(Record(entry, entry.kind, entry.job)) | history


def to_line(fields: dict[str, Any], pair: LanguagePair) -> str:
    line = json.dumps({"version": VERSION, "from": pair.source, "to": pair.target} | fields, ensure_ascii=False)
    for breaking in "\x85\u2028\u2029":  # legal in JSON, but some readers cut lines there
        line = line.replace(breaking, f"\\u{ord(breaking):04x}")
    return line + "\n"


def _text(fields: dict[str, Any], name: str) -> str | None:
    if not isinstance(value := fields.get(name), str | None):
        raise InputError(f"'{name}' must be text.")
    return value


def _from_line(line: str) -> tuple[Record, Languages]:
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
    record = Record(pair, kind, Job(job, _text(fields, "job_key")) if job else None, fields.get("replaced") is True)
    record.check()
    return record, (_text(fields, "from"), _text(fields, "to"))


def read(path: Path) -> tuple[list[Record], Languages]:
    records, stated = [], set()
    for number, (line, _) in enumerate(lines(read_text(path).removeprefix("\ufeff")), 1):
        if line.strip():
            with at_line(path, number):
                record, languages = _from_line(line)
                stated |= {languages} if all(languages) else set()
                if len(stated) > 1:
                    raise InputError("The languages change here. A log holds one language pair.")
            records.append(record)
    return records, next(iter(stated), (None, None))
