"""From a model's name to a running model: the default choice, and the cache of converted models."""

import hashlib
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from engine import paths
from engine.errors import ModelError
from engine.languages import LanguagePair
from engine.models.architectures import ARCHITECTURES, architecture_of
from engine.models.batching import stream_count
from engine.models.checkpoint import Checkpoint
from engine.models.conversion import convert_once
from engine.models.runtime import Model
from engine.models.spec import GRAPH_VERSION, ModelSpec, Precision
from engine.models.tokenisers import T5_LANGUAGES
from engine.progress import Progress, silent

if TYPE_CHECKING:
    from engine.models.language import LanguageModel
    from engine.models.transformer import Network

_FALLBACK = "google-t5/t5-base"
_TOKENIZER_FILES = ("tokenizer.json", "vocab.json", "vocab.txt", "merges.txt", "*.model", "special_tokens_map.json")
_log = logging.getLogger("emenda")


def canonical(name: str) -> str:
    """A folder is recorded by its full path, so that it is found from anywhere."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def default_model(pair: LanguagePair) -> str:
    source, target = pair.bases
    name = f"Helsinki-NLP/opus-mt-{source}-{target}"
    try:
        if not _converted(name, "int8").exists():
            _describe(name)
    except ModelError as error:
        if source != "en" or target not in T5_LANGUAGES:
            raise ModelError(
                f"There is no default model for {pair}: {name} is not to be had from huggingface.co. "
                "Name a model with --model, or work from matches alone with --model none."
            ) from error
        _log.warning("%s is not to be had, so Emenda uses %s.", name, _FALLBACK)
        return _FALLBACK
    return name


def load_model(
    name: str,
    pair: LanguagePair,
    precision: Precision | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    device: str = "cpu",
) -> Model:
    """The first use downloads and converts. Later ones on the CPU need neither the network nor torch."""
    name, device = canonical(name), _check_device(device)
    precision = precision or ("int8" if device == "cpu" else "bf16")
    if device != "cpu" and precision == "int8":
        raise ModelError("int8 is for the CPU. On a GPU, choose bf16 or fp32.")
    in_torch = device != "cpu" or precision == "bf16"
    folder = _prepared(name, pair, "bf16" if in_torch else precision, progress)
    converted = Checkpoint(name, folder)
    vocabulary = architecture_of(converted).vocabulary(converted, pair)
    with _reading(name, folder):
        spec = ModelSpec.read(folder)
    spec = replace(spec, max_tokens=spec.max_tokens - (vocabulary.lead is not None))
    if in_torch:
        from engine.models.eager import TorchRunner

        runner = TorchRunner(load_network(name), device, is_half=precision == "bf16")
        return Model(name, spec, vocabulary, runner.encode, runner.step, device)
    from engine.models.graphs import GraphRunner

    def running(threads: int | None, is_bulk: bool) -> Model:
        with _reading(name, folder):
            graphs = GraphRunner(folder, threads, is_bulk)
        return Model(name, spec, vocabulary, graphs.encode, graphs.step)

    return replace(running(threads, False), bulk=cache(lambda: running(1, True)), streams=stream_count(threads))


def load_language_model(
    name: str, precision: Precision = "int8", threads: int | None = None, progress: Progress = silent
) -> LanguageModel:
    from engine.models.language import LanguageModel

    if not ((folder := _converted(name := canonical(name), precision)) / "reader.onnx").exists():
        checkpoint = _describe(name, _TOKENIZER_FILES)
        if checkpoint.config.get("model_type") in ARCHITECTURES or checkpoint.config.get("is_encoder_decoder"):
            raise ModelError(f"{name} translates. Labelling needs a masked or a causal language model.")
        _convert(checkpoint, folder, precision, progress)
    with _reading(name, folder):
        return LanguageModel(name, folder, threads)


@contextmanager
def _reading(name: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"The converted copy of {name} is damaged. Delete {folder} and try again.") from error


def load_network(name: str) -> Network:
    """The torch modules of a model that has been loaded before."""
    from engine.models.eager import build_network
    from engine.models.hub import fetch_weights

    checkpoint = _describe(name)
    if not checkpoint.weight_files():
        fetch_weights(checkpoint, lambda done, total: None)
    return build_network(checkpoint)


def _check_device(name: str) -> str:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name := name.strip().lower()):
        raise ModelError(f"There is no device '{name}'. Choose cpu, cuda or cuda:N.")
    if name != "cpu":
        from engine.models.eager import find_device

        find_device(name)
    return name


def _prepared(name: str, pair: LanguagePair, precision: Precision, progress: Progress) -> Path:
    folder = _converted(name, precision)
    if not folder.exists():
        architecture = architecture_of(checkpoint := _describe(name))
        if not architecture.needs_facts:
            architecture.vocabulary(checkpoint, pair)
        _convert(checkpoint, folder, precision, progress)
    return folder


def _convert(checkpoint: Checkpoint, folder: Path, precision: Precision, progress: Progress) -> None:
    try:
        convert_once(checkpoint, folder, precision, progress)
    except OSError as error:
        raise ModelError(f"{checkpoint.name} cannot be converted into {folder.parent}: {error.strerror}.") from error


def _describe(name: str, vocabulary_files: Sequence[str] = ()) -> Checkpoint:
    if Path(name).is_dir():
        return Checkpoint(name, Path(name))
    from engine.models.hub import fetch_description  # slow to import, and a warm start has no use for it

    return fetch_description(name, vocabulary_files)


def _converted(name: str, precision: Precision) -> Path:
    files = sorted(filter(Path.is_file, Path(name).iterdir())) if Path(name).is_dir() else []
    state = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    digest = hashlib.sha256(repr((name, state, GRAPH_VERSION)).encode()).hexdigest()[:12]
    return paths.cache() / "models" / f"{Path(name).name[:80]}-{precision}-{digest}"
