"""What can be known of a checkpoint without its weights: its architecture, languages and vocabulary."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from engine.errors import ModelError
from engine.languages import LanguagePair
from engine.models.vocabulary import Pieces, Vocabulary

SETTINGS_FILES = ("config.json", "tokenizer_config.json")
WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")
T5_LANGUAGES = {"de": "German", "fr": "French", "ro": "Romanian"}


@dataclass(frozen=True)
class Architecture:
    module: str
    """Has `build(folder)`. Named, not imported, because it needs torch."""
    vocabulary_files: tuple[str, ...]
    vocabulary: Callable[["Checkpoint", LanguagePair], Vocabulary]
    """Raises ModelError for a pair that the checkpoint cannot translate."""


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"The model {self.name} has no readable {name}.") from error

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.read_json("config.json")

    @property
    def architecture(self) -> Architecture:
        kind = self.config.get("model_type")
        if kind not in ARCHITECTURES:
            raise ModelError(f"{self.name} is a model of type '{kind}'. Emenda runs: {', '.join(ARCHITECTURES)}.")
        return ARCHITECTURES[kind]

    def vocabulary_files(self) -> list[Path]:
        return [path for name in self.architecture.vocabulary_files if (path := self.folder / name).exists()]

    def small_files(self) -> list[Path]:
        return [*(path for name in SETTINGS_FILES if (path := self.folder / name).exists()), *self.vocabulary_files()]

    def weight_files(self) -> list[Path]:
        return next(filter(None, (sorted(self.folder.glob(pattern)) for pattern in WEIGHT_PATTERNS)), [])

    def vocabulary(self, pair: LanguagePair) -> Vocabulary:
        return self.architecture.vocabulary(self, pair)

    def refuse(self, pair: LanguagePair, able: str) -> ModelError:
        return ModelError(f"{self.name} cannot translate {pair}; it translates {able}. Name another with --model.")


def _t5_vocabulary(checkpoint: Checkpoint, pair: LanguagePair) -> Vocabulary:
    source, target = pair.bases
    if source != "en" or target not in T5_LANGUAGES:
        raise checkpoint.refuse(pair, f"en → {', '.join(T5_LANGUAGES)}")
    pieces = Pieces(checkpoint.folder / "spiece.model")
    prompt = pieces.split(f"translate English to {T5_LANGUAGES[target]}:")[0]
    return Vocabulary(pieces, pieces, prompt, checkpoint.config)


def _marian_vocabulary(checkpoint: Checkpoint, pair: LanguagePair) -> Vocabulary:
    import langcodes  # slow to import, and only Marian's three-letter codes need it

    def covers(stated: str, language: str) -> bool:
        codes = [langcodes.standardize_tag(code) for code in stated.split("+") if langcodes.tag_is_valid(code)]
        # A family such as ROMANCE or gem does not list its members.
        return not codes or any(len(code) > 2 or code == language for code in codes)

    settings, ids = checkpoint.read_json("tokenizer_config.json"), checkpoint.read_json("vocab.json")
    stated = settings.get("source_lang") or "", settings.get("target_lang") or ""
    marks = sorted(piece[2:-2] for piece in ids if piece.startswith(">>") and piece.endswith("<<"))
    language = pair.bases[1]
    wanted = (pair.target.replace("-", "_"), language, langcodes.get(language).to_alpha3())
    prompt = [ids[f">>{mark}<<"] for mark in wanted if mark in marks][:1]
    if not all(map(covers, stated, pair.bases)) or (marks and not prompt):
        raise checkpoint.refuse(pair, f"{stated[0]} → {', '.join(marks) or stated[1]}")
    target_ids = checkpoint.read_json("target_vocab.json") if settings.get("separate_vocabs") else ids
    source, target = Pieces(checkpoint.folder / "source.spm", ids), Pieces(checkpoint.folder / "target.spm", target_ids)
    return Vocabulary(source, target, prompt, checkpoint.config)


ARCHITECTURES = {
    "t5": Architecture("engine.models.t5", ("spiece.model",), _t5_vocabulary),
    "marian": Architecture(
        "engine.models.marian", ("source.spm", "target.spm", "vocab.json", "target_vocab.json"), _marian_vocabulary
    ),
}
