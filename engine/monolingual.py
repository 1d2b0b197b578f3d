"""Making entries of text that exists in the target language only."""

from collections.abc import Iterable, Iterator

from engine.memory import weights
from engine.memory.entry import check_text
from engine.memory.memory import Memory
from engine.models.runtime import Model
from engine.text.plain import Plain


def sentences(texts: Iterable[str], language: str) -> Iterator[str]:
    """Without markup. One to an entry, so that a sentence that recurs in another paragraph is stored once."""
    for text in texts:
        check_text(text)
        plain = Plain.of(text)
        yield from (plain.original(start, end, []) for start, end in plain.sentences(language))


def copy_reader(memory: Memory, model: Model) -> Model:
    """What reads a translation in place of its source: the model, with UDA's adapters if there are any."""
    with memory.database.reading() as connection:
        adapters = weights.load(connection, weights.ADAPTERS, model.spec.fingerprint)
    if not adapters:
        return model
    from engine.models.adapters import with_adapters  # needs torch

    return with_adapters(model, adapters)
