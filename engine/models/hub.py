"""Fetching checkpoints by name. Only the name is sent; no user's text comes here."""

from collections.abc import Callable, Sequence
from pathlib import Path

from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, HFValidationError
from huggingface_hub.utils.tqdm import disable_progress_bars
from tqdm.auto import tqdm

from engine.errors import ModelError
from engine.models.architectures import architecture_of
from engine.models.checkpoint import SETTINGS_FILES, WEIGHT_PATTERNS, Checkpoint

# httpcore2 overflows on a timeout of over 24 days, which is how some set-ups say "none".
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)


def fetch_description(name: str, vocabulary_files: Sequence[str] = ()) -> Checkpoint:
    """All but the weights, so that an unsuitable model is refused before the long download."""
    try:
        with disable_progress_bars():
            checkpoint = Checkpoint(name, Path(hf_hub_download(name, "config.json")).parent)
            wanted = [*SETTINGS_FILES, *(vocabulary_files or architecture_of(checkpoint).vocabulary_files)]
            snapshot_download(name, allow_patterns=wanted)
    except (HFValidationError, HfHubHTTPError, EntryNotFoundError) as error:
        raise ModelError(
            f"The model {name} is neither a folder nor to be had from huggingface.co. "
            "Check its name, and your connection: a model is downloaded once."
        ) from error
    return checkpoint


def fetch_weights(checkpoint: Checkpoint, report: Callable[[float, float], None]) -> None:
    """`report` gets the bytes done and the total."""

    class Bar(tqdm):  # type: ignore[type-arg]
        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if self.unit == "B" and self.total:
                report(self.n, self.total)

    for pattern in WEIGHT_PATTERNS:  # many repositories hold the same weights in both forms
        if not checkpoint.weight_files():
            snapshot_download(checkpoint.name, allow_patterns=[pattern, f"{pattern}.index.json"], tqdm_class=Bar)
