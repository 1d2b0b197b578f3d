"""Emenda's engine: kNN machine translation that learns from each correction. Start at `Translator`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.draft import Draft as Draft
    from engine.errors import EmendaError as EmendaError
    from engine.labels.labeller import Labeller as Labeller
    from engine.memory.entry import Context as Context
    from engine.memory.entry import Entry as Entry
    from engine.memory.entry import Job as Job
    from engine.memory.entry import Pair as Pair
    from engine.memory.entry import Selection as Selection
    from engine.memory.terms import Term as Term
    from engine.policies.base import Settings as Settings
    from engine.translator import Translator as Translator

_HOMES = {
    "Translator": "translator",
    "Labeller": "labels.labeller",
    "Draft": "draft",
    "EmendaError": "errors",
    "Settings": "policies.base",
    "Term": "memory.terms",
    **dict.fromkeys(["Context", "Entry", "Job", "Pair", "Selection"], "memory.entry"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `emenda --help` does not wait for ONNX Runtime."""
    if name not in _HOMES:
        raise AttributeError(f"module 'engine' has no attribute '{name}'")
    return getattr(import_module(f"engine.{_HOMES[name]}"), name)
