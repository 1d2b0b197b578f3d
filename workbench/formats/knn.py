"""Datastores in the layouts of kNN-box and of the original kNN-MT code for fairseq. Their .npy files have no header."""

import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from engine.arrays import Floats, Ints
from engine.models.runtime import Step
from engine.progress import Progress

type Sentences = Iterable[tuple[Ints, Step]]
_PROBES = 32
"""What these tools search. An index with no more lists than that is exact."""
_LISTS, _CODE_BYTES, _LARGE = 4096, 64, 1_000_000
_CHUNK = 50_000


def _write_keys(
    path: Path, sentences: Sentences, key: Callable[[Step], Floats], kind: str
) -> tuple[Floats, list[Ints]]:
    targets = []
    with path.open("wb") as file:
        for target, step in sentences:
            file.write(key(step).astype(kind).tobytes())
            targets.append(target.astype("<i8"))
    return np.memmap(path, kind, "r").reshape(sum(map(len, targets)), -1), targets


def _write_index(path: Path, keys: Floats, ids: Ints, progress: Progress) -> None:
    count, width = keys.shape
    small = f"IVF{min(_PROBES, max(count // 40, 1))},Flat"
    index: Any = faiss.index_factory(
        width, small if count < _LARGE else f"IVF{_LISTS},PQ{math.gcd(width, _CODE_BYTES)}np"
    )
    index.nprobe, index.cp.min_points_per_centroid = _PROBES, 1
    progress("Training the index", 0, None)
    index.train(keys[:: count // (50 * _LISTS) + 1].astype(np.float32))
    for start in range(0, count, _CHUNK):
        progress("Indexing keys", start, count)
        index.add_with_ids(keys[start : start + _CHUNK].astype(np.float32), ids[start : start + _CHUNK])
    faiss.serialize_index(index).tofile(path)


def write_knn_box(folder: Path, sentences: Sentences, progress: Progress) -> None:
    """The key is the vector that enters the output projection."""
    keys, targets = _write_keys(folder / "keys.npy", sentences, lambda step: step.states, "<f2")
    arrays = {
        "vals": np.concatenate(targets),
        "sentence_ids": np.repeat(np.arange(len(targets)), list(map(len, targets))),
        "token_positions": np.concatenate([np.arange(len(each)) for each in targets]),
    }
    infos = {"keys": {"name": "keys", "shape": keys.shape, "dtype": "<class 'numpy.float16'>"}}
    for name, array in arrays.items():
        array.astype("<i8").tofile(folder / f"{name}.npy")
        infos[name] = {"name": name, "shape": array.shape, "dtype": "<class 'int'>"}
    (folder / "config.json").write_text(json.dumps({"data_list": list(infos), "data_infos": infos}, indent=1))
    _write_index(folder / "keys.faiss_index", keys, np.arange(len(keys)), progress)


def write_fairseq(folder: Path, sentences: Sentences, progress: Progress) -> None:
    """The key is the input of the last feed-forward block. In the index, a key's id is its token."""
    keys, targets = _write_keys(folder / "dstore_keys.npy", sentences, lambda step: step.keys * step.key_lengths, "<f4")
    (tokens := np.concatenate(targets)).tofile(folder / "dstore_vals.npy")
    _write_index(folder / "knn.index", keys, tokens, progress)
    facts = {"dstore_size": len(keys), "dimension": keys.shape[1], "knn_keytype": "last_ffn_input"}
    (folder / "dstore.json").write_text(json.dumps(facts | {"keys": "float32", "vals": "int64"}, indent=1))
