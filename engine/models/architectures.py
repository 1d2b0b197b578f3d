"""The architectures by name."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.errors import ModelError
from engine.languages import LanguagePair
from engine.models import tokenisers
from engine.models.checkpoint import Checkpoint
from engine.models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Architecture:
    module: str
    """Has `build(checkpoint)`. Named, not imported, because it needs torch."""
    vocabulary_files: tuple[str, ...]
    vocabulary: Callable[[Checkpoint, LanguagePair], Vocabulary]
    """Raises ModelError for a pair that the checkpoint cannot translate."""
    needs_facts: bool = False
    """Its vocabulary cannot be read before the conversion."""


_MARIAN_FILES = ("source.spm", "target.spm", "vocab.json", "target_vocab.json")
_M2M100_FILES = ("sentencepiece.bpe.model", "vocab.json", "tokenizer.json", "special_tokens_map.json")
ARCHITECTURES = {
    "t5": Architecture("t5", ("spiece.model", "tokenizer.json"), tokenisers.t5),
    "marian": Architecture("marian", _MARIAN_FILES, tokenisers.marian),
    "fsmt": Architecture("fsmt", ("vocab-src.json", "vocab-tgt.json", "merges.txt"), tokenisers.fsmt),
    "m2m_100": Architecture("m2m100", _M2M100_FILES, tokenisers.m2m100, needs_facts=True),
    "fairseq": Architecture("fairseq", ("dict*.txt", *tokenisers.CODES, "*.model"), tokenisers.fairseq, True),
}


def architecture_of(checkpoint: Checkpoint) -> Architecture:
    if (kind := checkpoint.config.get("model_type")) not in ARCHITECTURES:
        raise ModelError(f"{checkpoint.name} is a model of type '{kind}'. Emenda runs: {', '.join(ARCHITECTURES)}.")
    return ARCHITECTURES[kind]
