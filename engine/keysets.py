"""Pairing a memory with a model: its keys must be that model's, or be made anew."""

from engine.adaptation import Adaptation
from engine.encoding import KEY_KIND
from engine.errors import ModelError
from engine.memory import derived
from engine.memory.derived import Keyset
from engine.memory.memory import Memory
from engine.models.runtime import Model
from engine.policies.base import Settings
from engine.progress import Progress


def _stamp(model: Model) -> Keyset:
    return Keyset(model.name, model.spec.fingerprint, KEY_KIND, model.spec.key_width)


def rebuilt(memory: Memory, model: Model, settings: Settings, progress: Progress) -> Adaptation:
    with memory.database.writing() as connection:
        keyset = derived.draft_keyset(connection, _stamp(model))
    adaptation = Adaptation(memory, model, keyset, settings)
    adaptation.encode_pending(progress)
    adaptation.publish()
    return adaptation


def adapted(memory: Memory, model: Model, settings: Settings, progress: Progress) -> Adaptation:
    stamp = _stamp(model)
    with memory.database.reading() as connection:
        keyset = derived.active_keyset(connection)
    if not keyset or (keyset.fingerprint, keyset.kind) != (stamp.fingerprint, stamp.kind):
        with memory.database.writing() as connection:
            keyset = derived.claim(connection, stamp)
    if keyset.fingerprint != stamp.fingerprint:
        other = keyset.model if keyset.model != model.name else f"an earlier state of {keyset.model}"
        raise ModelError(
            f"The memory {memory.name} has keys from {other}, not from {model.name}. To change over, run: "
            f"emenda memory rebuild --memory {memory.name} --model {model.name}"
        )
    if keyset.kind != stamp.kind:
        return rebuilt(memory, model, settings, progress)
    adaptation = Adaptation(memory, model, keyset, settings)
    adaptation.catch_up(progress)
    return adaptation
