"""The half of `Translator` that looks after a memory with a model: imports, exports, training and keys."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from engine import keysets, monolingual, transfer
from engine.adaptation import Adaptation
from engine.arrays import Ints, one_blas_thread
from engine.compaction.rewriting import compact
from engine.compaction.table import check_methods
from engine.drafting import Drafter
from engine.errors import Cancelled, InputError
from engine.languages import LanguagePair
from engine.memory import tiers
from engine.memory.entry import Entry, Job, Kind, Pair, Record, Selection
from engine.memory.importing import ImportReport
from engine.memory.memory import Memory
from engine.models.catalogue import load_model
from engine.models.runtime import Model, Step
from engine.policies.base import Settings
from engine.policies.table import POLICIES, check_policy
from engine.progress import Progress, silent
from engine.projection import Point, project
from engine.transfer import Parcel

if TYPE_CHECKING:
    from engine.training.policy import Fit as PolicyFit
    from engine.training.uda import Fit as AdapterFit


class Upkeep:
    def __init__(self, memory: Memory, model: Model | None, beam: int, settings: Settings, progress: Progress) -> None:
        self.memory, self.model, self.beam, self.settings, self.progress = memory, model, beam, settings, progress
        self._adaptation: Adaptation | None = None

    @property
    def pair(self) -> LanguagePair:
        return self.memory.pair

    def key_map(self, token: str = "") -> list[Point]:
        model = self._required_model()
        self._adapted(model).catch_up()
        return project(self._adapted(model).datastore, model.vocabulary, token)

    def import_pairs(self, pairs: Iterable[Pair], job: Job | None = None, revive: bool = False) -> ImportReport:
        """The text goes in whole or not at all. Its keys follow; until then, they are made on demand."""
        report = self.memory.import_pairs(pairs, job, revive, self.progress)
        self.build_missing_keys()
        return report

    def import_records(self, records: Iterable[Record], revive: bool = False) -> ImportReport:
        """The same for pairs that each keep their own kind and job."""
        report = self.memory.import_records(records, revive, self.progress)
        self.build_missing_keys()
        return report

    def import_monolingual(
        self, texts: Iterable[str], job: Job | None = None, revive: bool = False, reverse_model: str | None = None
    ) -> ImportReport:
        """Target-language text. It is back-translated, or else read as its own source, through any adapters."""
        targets = list(dict.fromkeys(monolingual.sentences(texts, self.pair.bases[1])))
        sources = [""] * len(targets)
        if reverse_model:
            pair, device = LanguagePair(self.pair.target, self.pair.source), self.model.device if self.model else "cpu"
            reverse = load_model(reverse_model, pair, progress=self.progress, device=device)
            sources = [
                draft.text for draft in Drafter.unadapted(reverse, pair, self.beam).draft(targets, self.progress)
            ]
        return self.import_records(
            [Record(Pair(*each), Kind.MONOLINGUAL, job) for each in zip(sources, targets, strict=True)], revive
        )

    @contextmanager
    def parcel(self, selection: Selection = Selection()) -> Iterator[Parcel]:
        """The memory with its keys, policy rows, terms and weights, for export."""
        self.build_missing_keys()
        with transfer.packed(self.memory, self._adapted(self._required_model()).keyset, selection) as parcel:
            yield parcel

    def import_parcel(self, parcel: Parcel, revive: bool = False) -> ImportReport:
        """Another model's keys are of no use, and are built anew from the text."""
        with self._adapting(self.model) if self.model else nullcontext() as adaptation:
            return transfer.unpack(parcel, self.memory, adaptation, revive, self.progress)

    def states(self, entries: Sequence[Entry]) -> Iterator[tuple[Ints, Step]]:
        """Each entry's target tokens and decoder states, as other kNN-MT tools would have them."""
        return transfer.plain_states(self.memory, self._required_model(), entries, self.progress)

    def train(self, policy: str, pairs: Sequence[Pair] | None = None) -> PolicyFit:
        """Fit `adaptive`, `robust`, `kster` or `clknn` to this memory: on these pairs, or else on its own entries."""
        from engine.training.policy import train  # needs torch

        self.build_missing_keys()
        model = self._required_model()
        self._adapted(model).catch_up()
        self._check_keys(check_policy(policy), self._adapted(model))
        return train(check_policy(policy), self.memory, model, self._adapted(model).datastore, pairs, self.progress)

    def train_adapters(self, examples: Sequence[Pair | str], minutes: float = 20) -> AdapterFit:
        """Fit UDA's adapters on general pairs. A source that comes alone is translated first."""
        from engine.training.uda import train  # needs torch

        model, sources = self._required_model(), [each for each in examples if isinstance(each, str)]
        self._adapted(model)
        drafts = Drafter.unadapted(model, self.pair, self.beam).draft(sources, self.progress)
        pairs = [Pair(source, draft.text) for source, draft in zip(sources, drafts, strict=True) if not draft.doubts]
        fit = train(self.memory, model, [*pairs, *(e for e in examples if isinstance(e, Pair))], minutes, self.progress)
        self.build_missing_keys()
        return fit

    def _required_model(self) -> Model:
        if not self.model:
            raise InputError("This needs a model. Name one with --model.")
        return self.model

    def build_missing_keys(self, limit: int | None = None) -> int:
        """Go on with what an import left undone, for `limit` entries at most. Returns how many still wait."""
        if not self.model:
            return 0
        with one_blas_thread(), self._adapting(self.model) as adaptation:
            adaptation.encode_pending(silent if limit else self.progress, limit=limit)
        return adaptation.waiting

    @property
    def lacks_keys(self) -> bool:
        """As far as the last draft could tell."""
        return bool(self._adaptation and self._adaptation.waiting)

    def rebuild(self, all_keys: bool = False) -> None:
        """Derive keys, policy rows and terms again from the text. The old ones serve until the new are complete.

        With `all_keys`, large imports get stored keys too, instead of keys on demand.
        """
        with self.memory.database.writing() as connection:
            tiers.deal(connection, all_keys)
        self._rebuild()

    def _rebuild(self) -> None:
        with one_blas_thread():
            self._adaptation = keysets.rebuilt(self.memory, self._required_model(), self.settings, self.progress)

    def compact(self, *methods: str, width: int | None = None, share: float | None = None) -> None:
        """Make the stored keys smaller or fewer; by default with `pca`. `rebuild` undoes it."""
        names, model = check_methods(methods or ["pca"]), self._required_model()
        if self._adapted(model).keyset.compaction:
            self._rebuild()
        self.build_missing_keys()
        keyset, self._adaptation = self._adapted(model).keyset, None
        compact(self.memory, model, keyset, names, width, share, self.progress)

    def _adapted(self, model: Model) -> Adaptation:
        self._adaptation = self._adaptation or keysets.adapted(self.memory, model, self.settings, self.progress)
        return self._adaptation

    @contextmanager
    def _adapting(self, model: Model) -> Iterator[Adaptation]:
        """After any failure, what is in RAM is read again from the file."""
        try:
            yield self._adapted(model)
        except Cancelled:  # between two steps, and so with nothing half done
            raise
        except BaseException:
            self._adaptation = None
            raise

    def _check_keys(self, policy: str, adaptation: Adaptation) -> None:
        if POLICIES[policy].needs_full_keys and not adaptation.has_full_keys:
            raise InputError(
                f"The policy {policy} needs a full, stored key for each token. "
                f"Run: emenda memory rebuild --all-keys --memory {self.memory.name}"
            )
