"""The exported datastore: one folder that describes itself. docs/exports.md has the layout."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.derived import Derived, Keyset
from engine.memory.passages import POSITION, Passage
from engine.memory.policy_store import Feedback
from engine.memory.terms import Term
from engine.progress import Progress
from engine.transfer import Parcel
from workbench.formats import log
from workbench.formats.files import read_text

VERSION = 1
MANIFEST = "datastore.json"
_FORMAT = "emenda-datastore"
_PASSAGE = np.dtype([("entry", "<i8"), ("source_tokens", "<i4"), ("target_tokens", "<i4")])
_ABOUT = {
    "entries.jsonl": "One entry to a line, numbered from 1.",
    "terms.json": "The glossary, and the terms that each entry taught.",
    "resident.npy": "For each entry, whether it has keys here. The others get theirs on demand.",
    "passages.npy": "The sentences of the entries, in order, with their lengths in tokens.",
    "sources.npy": "Their source tokens, end to end.",
    "positions.npy": "One record for each target token; its field 'token' is the value.",
    "keys.npy": "One float16 key for each position: the last feed-forward block's input, at unit length.",
    "keys.faiss": "The keys as an exact FAISS index (L2), whose ids are the rows.",
    "policy": "A policy store: situations, and their outcomes.",
    "weights": "Trained weights.",
}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", "utf-8")


def write(folder: Path, parcel: Parcel, pair: LanguagePair, progress: Progress) -> None:
    index = faiss.IndexScalarQuantizer(parcel.stamp.width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_L2)
    sizes, sources, positions, learnt = [], [np.zeros(0, "<i4")], [np.zeros(0, POSITION)], []
    stores: defaultdict[str, list[Feedback]] = defaultdict(list)
    for number, taught in enumerate(parcel.taught, 1):
        for passage in taught.passages:
            sizes.append((number, len(passage.source), len(passage.positions)))
            sources.append(passage.source)
            positions.append(passage.positions)
            index.add_sa_codes(np.ascontiguousarray(passage.keys).view(np.uint8))
        for name, given in taught.feedback.items():
            given.outcomes["entry"] = number
            stores[name] += [given] if len(given.outcomes) else []
        learnt += [{"entry": number, "source": source, "target": target} for source, target in taught.terms.items()]
        progress("Exporting entries", number, len(parcel.records))
    entries = (log.to_line({"id": i} | log.describe(record), pair) for i, record in enumerate(parcel.records, 1))
    (folder / "entries.jsonl").write_text("".join(entries), "utf-8", newline="")
    _write_json(folder / "terms.json", {"glossary": list(map(asdict, parcel.glossary)), "learnt": learnt})
    np.save(folder / "resident.npy", np.array([record.resident for record in parcel.records], bool))
    np.save(folder / "passages.npy", np.array(sizes, _PASSAGE))
    np.save(folder / "sources.npy", np.concatenate(sources))
    np.save(folder / "positions.npy", np.concatenate(positions))
    np.save(folder / "keys.npy", faiss.vector_to_array(index.codes).view("<f2").reshape(-1, index.d))
    faiss.serialize_index(index).tofile(folder / "keys.faiss")
    for name, rows in stores.items():
        if rows:
            situations, outcomes = np.vstack([each.situations for each in rows]), [each.outcomes for each in rows]
            np.savez(folder / f"policy.{name}.npz", situations=situations, outcomes=np.hstack(outcomes))
    for name, arrays in parcel.weights.items():
        np.savez(folder / f"weights.{name}.npz", **arrays)
    files = {
        path.name: {"about": _ABOUT.get(path.name) or _ABOUT[path.name.split(".")[0]], "sha256": _digest(path)}
        for path in sorted(folder.iterdir())
    }
    model = {name: getattr(parcel.stamp, name) for name in ("model", "fingerprint", "kind", "width")}
    facts = {"from": pair.source, "to": pair.target, "entries": len(parcel.records), "keys": index.ntotal}
    _write_json(folder / MANIFEST, {"format": _FORMAT, "version": VERSION, **facts, "stamp": model, "files": files})


def read(folder: Path) -> tuple[Parcel, LanguagePair]:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is a folder without {MANIFEST}, so it is not a datastore that Emenda exported.")
    try:
        manifest = json.loads(read_text(folder / MANIFEST).removeprefix("\ufeff"))
        if manifest["version"] > VERSION:
            raise InputError(f"A newer Emenda exported {folder}. Upgrade Emenda to read it.")
        names = [Path(name).name for name in manifest["files"]]
        for name in names:
            # Text files are checked by being read, and so survive a change of line ends.
            is_text = name.endswith((".json", ".jsonl"))
            if not (folder / name).is_file() or not (
                is_text or _digest(folder / name) == manifest["files"][name]["sha256"]
            ):
                raise InputError(f"{folder / name} is missing or damaged. Copy or export the datastore again.")
        records = log.read(folder / "entries.jsonl")[0]
        if len(records) != manifest["entries"]:
            raise InputError(f"{folder / 'entries.jsonl'} has been changed. Import it by itself, to build new keys.")
        resident = np.load(folder / "resident.npy").tolist()
        records = [replace(record, resident=each) for record, each in zip(records, resident, strict=True)]
        terms = json.loads(read_text(folder / "terms.json").removeprefix("\ufeff"))
        learnt: defaultdict[int, dict[str, str]] = defaultdict(dict)
        for term in terms["learnt"]:
            learnt[term["entry"]][term["source"]] = term["target"]
        parcel = Parcel(
            Keyset(**manifest["stamp"]),
            records,
            _taught(folder, len(records), _archives(folder, names, "policy"), learnt),
            [Term(**term) for term in terms["glossary"]],
            _archives(folder, names, "weights"),
        )
        return parcel, LanguagePair.of(manifest["from"], manifest["to"])
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{folder} is not a whole datastore ({type(error).__name__}: {error}).") from error


def _archives(folder: Path, names: list[str], kind: str) -> dict[str, dict[str, Any]]:
    return {name.split(".")[1]: dict(np.load(folder / name)) for name in names if name.startswith(f"{kind}.")}


def _taught(
    folder: Path, count: int, stores: dict[str, dict[str, Any]], learnt: dict[int, dict[str, str]]
) -> Iterator[Derived]:
    sources, positions, keys = (np.load(folder / f"{name}.npy", "r") for name in ("sources", "positions", "keys"))
    passages: defaultdict[int, list[Passage]] = defaultdict(list)
    for number, source_length, length in np.load(folder / "passages.npy").tolist():
        passages[number].append(Passage(sources[:source_length], positions[:length], keys[:length]))
        sources, positions, keys = sources[source_length:], positions[length:], keys[length:]
    bounds = {name: np.searchsorted(each["outcomes"]["entry"], np.arange(count + 2)) for name, each in stores.items()}
    for number in range(1, count + 1):
        rows = {name: slice(*each[number : number + 2]) for name, each in bounds.items()}
        given = {
            name: Feedback(stores[name]["situations"][own], stores[name]["outcomes"][own])
            for name, own in rows.items()
            if own.stop > own.start
        }
        yield Derived(False, passages[number], given, learnt.get(number, {}))
