"""The translators that the server has open. Those with one model share it."""

import tempfile
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from engine import Translator
from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.location import Place, short_name
from engine.memory.memory import Memory
from engine.progress import silent
from engine.translator import NO_MODEL
from workbench.cli.options import Engine
from workbench.formats.files import Languages

MOST_OPEN = 8


@dataclass(frozen=True)
class Wanted:
    """What a request names. The first memory learns and steers the model; the others give exact matches."""

    places: tuple[Place, ...]
    languages: Languages


class Translators:
    """For one thread."""

    def __init__(self, engine: Engine, first: Translator | None) -> None:
        self._engine, self._first = engine, first
        self.open = OrderedDict[Place, Translator]({first.memory.place: first} if first else {})
        self._scratch = tempfile.TemporaryDirectory(prefix="emenda-")

    def close(self) -> None:
        for translator in self.open.values():
            translator.close()
        self._scratch.cleanup()

    @contextmanager
    def using(self, wanted: Wanted, to_write: bool) -> Iterator[Translator]:
        first, *others = (self._for(place, wanted.languages, to_write) for place in wanted.places)
        first.consulted = [other.memory for other in others]
        try:
            yield first
        finally:
            first.consulted = []
            for place in list(self.open)[:-MOST_OPEN]:
                if self.open[place] is not self._first:
                    self.open.pop(place).close()

    def _for(self, place: Place, languages: Languages, to_write: bool) -> Translator:
        source, target = languages
        if place not in self.open and not place.exists():
            languages = source, target = source or (self._first.pair.source if self._first else None), target
            if not (source and target):
                raise InputError(f"The memory {short_name(place)} is still empty. Give both languages.")
            pair = LanguagePair.of(source, target)
            if not to_write:  # a question must not settle a memory's languages
                place = Path(self._scratch.name, f"{pair.source}.{pair.target}.db")
        translator = self.open[place] = self.open.get(place) or self._opened(place, languages)
        self.open.move_to_end(place)
        pair = LanguagePair.of(source or translator.pair.source, target or translator.pair.target)
        if not translator.pair.accepts(pair):
            raise InputError(f"The memory {short_name(place)} translates {translator.pair}, not {pair}.")
        return translator

    def _opened(self, place: Place, languages: Languages) -> Translator:
        """A memory keeps the model that it has."""
        name = self._engine.model
        if place.exists():
            with Memory(place) as held:
                pair, name = held.pair, name if name == NO_MODEL else held.model or name
        else:
            pair = LanguagePair.of(languages[0] or "", languages[1] or "")
        for kin in self.open.values():
            if kin.pair == pair and kin.model and name in (None, kin.model.name):
                return Translator(Memory(place, pair), kin.model, kin.policy, kin.beam, kin.settings)
        return replace(self._engine, model=name).open(place, pair.source, pair.target, silent)
