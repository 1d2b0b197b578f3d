"""Which memory fits a new document."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from engine.errors import EmendaError
from engine.memory.location import Place
from engine.memory.memory import Memory
from workbench.formats.files import Languages

_SAMPLE = 60
_LEAST, _LEAD = 0.06, 1.25


def fitting_memory(
    sources: Sequence[str], languages: Languages, memories: Mapping[str, Place]
) -> tuple[str, float] | None:
    """Its name, and the share of the document's phrases that it has; None unless one stands out."""
    sample, shares = sources[:: len(sources) // _SAMPLE + 1], [(0.0, ""), (0.0, "")]
    for name, place in memories.items():
        with suppress(EmendaError), Memory(place) as memory:
            memory.pair_for(*languages)
            shares.append((memory.acquaintance(sample), name))
    (second, _), (best, name) = sorted(shares)[-2:]
    return (name, best) if best >= max(_LEAST, _LEAD * second) else None
