"""A job: one document being edited, its memory, and every keystroke that is not yet in either."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from engine import paths
from engine.errors import InputError
from engine.memory.entry import Job
from workbench.formats.document import Document, Target, Written
from workbench.formats.documents import open_document
from workbench.formats.files import Languages, either, write_bytes
from workbench.formats.prose import Prose
from workbench.journal import Errand, Journal, Work, journal_path


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class JobState:
    """A document, seen through the work that has been done on it."""

    def __init__(self, path: Path, given: Languages, journal: Journal | None) -> None:
        self.identity = Job(path.name, journal_path(path).stem)
        self.settings = journal.settings() if journal else {}
        self._load(path, given, journal)

    @classmethod
    def read(cls, path: Path, given: Languages) -> Self:
        """Without taking it from an editor that has it open."""
        if not journal_path(path).exists():
            return cls(path, given, None)
        with Journal(journal_path(path)) as journal:
            return cls(path, given, journal)

    def _load(self, path: Path, given: Languages, journal: Journal | None) -> None:
        self._opened_as, recorded = _digest(path), (self.settings.get("source"), self.settings.get("target"))
        self.document: Document = open_document(path, *either(given, recorded))
        self.languages = either(either(given, self.document.languages), recorded)
        if isinstance(self.document, Prose) and "divisions" in self.settings:
            self.document.divide(json.loads(self.settings["divisions"]))
        stored, segments = journal.work() if journal else {}, self.document.segments
        is_in_place = self.settings.get("output") == str(path.resolve())
        self.work: dict[int, Work] = {}
        for index, key in enumerate(self.document.keys if stored else ()):
            # What was saved into the document and changed there since, or was locked there, is the document's to say.
            work, own = stored.get(key), segments[index]
            if work and (work.text.strip() == own.target or not (own.locked or (work.saved and is_in_place))):
                self.work[index] = work

    def state(self, index: int) -> Work:
        own = self.document.segments[index]
        return self.work.get(index) or Work(own.target, confirmed=own.confirmed)

    def target(self, index: int) -> str:
        """Empty where the file has only a copy of the source to stand in."""
        work, own = self.state(index), self.document.segments[index]
        return "" if own.is_stand_in and work.text == own.target and not work.confirmed else work.text

    def is_confirmed(self, index: int) -> bool:
        return self.state(index).confirmed

    @property
    def has_unsaved_work(self) -> bool:
        return not all(work.saved for work in self._writable().values())

    def _writable(self) -> dict[int, Work]:
        """No draft is written that was neither touched nor confirmed, and a filled repetition only as a draft."""
        return {i: work for i, work in self.work.items() if self.document.marks_drafts or not work.is_repetition}


class OpenJob(JobState):
    """The one editor's hold on a job."""

    def __init__(self, path: Path, given: Languages = (None, None), folder: Path | None = None) -> None:
        path.stat()
        place = journal_path(path, folder)
        place.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(place.with_suffix(".lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
            self._journal = Journal(place)
        except Timeout as error:
            raise InputError(f"{path} is open in another Emenda. Close that one first.") from error
        try:
            super().__init__(path, given, self._journal)
            self.errands = self._journal.errands()
            """What the memory has yet to be told, in order."""
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._journal.close()
        self._lock.release()

    def bind(self, source: str, target: str, **settings: str) -> None:
        """The languages decide how the document is divided, so it is read again if they are news."""
        self.remember(source=source, target=target, document=str(self.document.path.resolve()), **settings)
        if not self.document.was_read_for((source, target)):
            self._load(self.document.path, (source, target), self._journal)

    def remember(self, **settings: str) -> None:
        self.settings |= settings
        self._journal.write(settings=settings)

    def record(self, changes: Mapping[int, Work], errands: Iterable[Errand] = ()) -> None:
        """If this fails, the work is still in hand and can be saved."""
        self.work |= changes
        self.errands += (errands := list(errands))
        keys = self.document.keys
        self._journal.write(work={keys[index]: work for index, work in changes.items()}, errands=errands)

    def rerecord(self, work: dict[int, Work], errands: list[Errand]) -> None:
        """All the work, after the document has been divided anew."""
        assert isinstance(self.document, Prose)
        self.work, self.errands, keys = work, self.errands + errands, self.document.keys
        self.settings |= (settings := {"divisions": json.dumps(self.document.divisions)})
        self._journal.write(settings, {keys[index]: each for index, each in work.items()}, errands, afresh=True)

    def settle(self, done: set[str]) -> None:
        if settled := [errand for errand in self.errands if errand.name in done]:
            self.errands = [errand for errand in self.errands if errand.name not in done]
            self._journal.drop(settled)

    def is_in_place(self, output: Path) -> bool:
        return output.resolve() == self.document.path.resolve()

    def has_written(self, output: Path) -> bool:
        return self.settings.get("output") == str(output.resolve())

    def adopt(self, output: Path) -> None:
        """Take `output`, as it now is, for this job's to replace."""
        self.remember(output=str(output.resolve()), written=_digest(output))

    def would_overwrite(self, output: Path) -> bool:
        """Whether `output` holds something that this job neither read nor wrote."""
        own = self._opened_as if self.is_in_place(output) else self.has_written(output) and self.settings["written"]
        return _digest(output) not in ("", own)

    def save(self, output: Path) -> Written:
        targets = {i: Target(work.text, work.confirmed, comment=work.comment) for i, work in self._writable().items()}
        written, original = self.document.render(targets, self.settings["target"]), Path(f"{output}.orig")
        if self.is_in_place(output) and output.exists() and not original.exists():
            with paths.replacing(original) as partial:
                shutil.copy2(output, partial)
        write_bytes(output, written.data)
        self.adopt(output)
        if self.is_in_place(output):
            self._opened_as = self.settings["written"]
        # What the file does not hold as it is here must not give way to the file when the job is next opened.
        held = targets.keys() - set(written.repaired)
        self.record({i: replace(work, saved=True) for i, work in self.work.items() if i in held and not work.saved})
        return written
