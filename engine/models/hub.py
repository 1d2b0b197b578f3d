"""Fetching checkpoints by name. Only the name is sent; no user's text comes here."""

from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, HFValidationError

from engine.errors import ModelError
from engine.models.architectures import SETTINGS_FILES, WEIGHT_PATTERNS, Checkpoint


def fetch_description(name: str) -> Checkpoint:
    """All but the weights, so that an unsuitable model is refused before the long download."""
    try:
        checkpoint = Checkpoint(name, Path(hf_hub_download(name, "config.json")).parent)
        _fetch(checkpoint, [*SETTINGS_FILES, *checkpoint.architecture.vocabulary_files])
    except (HFValidationError, HfHubHTTPError, EntryNotFoundError) as error:
        raise ModelError(
            f"The model {name} is neither a folder nor to be had from huggingface.co. "
            "Check its name, and your connection: a model is downloaded once."
        ) from error
    return checkpoint


def fetch_weights(checkpoint: Checkpoint) -> None:
    for pattern in WEIGHT_PATTERNS:  # many repositories hold the same weights in both forms
        if not checkpoint.weight_files():
            _fetch(checkpoint, [pattern, f"{pattern}.index.json"])


def _fetch(checkpoint: Checkpoint, patterns: list[str]) -> None:
    snapshot_download(checkpoint.name, allow_patterns=patterns, tqdm_class=None)
