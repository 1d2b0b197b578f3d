"""The one thread that owns the Translator. The screen sends it work, and hears back through messages."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from textual.message import Message

from engine.errors import Cancelled, EmendaError
from engine.progress import Progress
from workbench.job import OpenJob, Work

if TYPE_CHECKING:
    from engine import Draft, Term, Translator
    from engine.memory.fuzzy import Match

Opener: TypeAlias = Callable[[Progress], "Translator"]
_Task: TypeAlias = Callable[["Translator"], Message]


@dataclass
class Progressed(Message):
    text: str


@dataclass
class Opened(Message):
    model: str
    policy: str


@dataclass
class Drafted(Message):
    ticket: int
    draft: "Draft"
    matches: list["Match"]


@dataclass
class Learnt(Message):
    index: int
    text: str
    terms: list["Term"]


@dataclass
class TermsDropped(Message):
    terms: list["Term"]


@dataclass
class Failed(Message):
    text: str
    is_fatal: bool = False


class Worker:
    def __init__(self, opener: Opener, job: OpenJob, post: Callable[[Message], object]) -> None:
        self._opener, self._document, self._identity, self._post = opener, job.document, job.identity, post
        self._writes: deque[_Task] = deque()
        self._draft: deque[_Task] = deque(maxlen=1)  # only the latest request matters
        self._wake = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="translator", daemon=True)
        self._thread.start()

    def draft(self, ticket: int, index: int, prefix: str = "") -> None:
        source, context = self._document.segments[index].source, self._document.context(index)

        def task(translator: "Translator") -> Message:
            draft = translator.translate(source, prefix=prefix, context=context)
            return Drafted(ticket, draft, translator.memory.matches(source, limit=1))

        self._ask(self._draft, task)

    def learn(self, index: int, work: Work) -> None:
        self._ask(self._writes, partial(self._learn, index, work.text, work.draft))

    def drop_terms(self, terms: list["Term"]) -> None:
        def task(translator: "Translator") -> Message:
            for term in terms:
                translator.memory.drop_term(term.source, learnt_only=True)
            return TermsDropped(terms)

        self._ask(self._writes, task)

    def stop(self) -> None:
        """Waits for the confirmations in hand. If the model is still loading, they are learnt next time."""
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def _ask(self, queue: deque[_Task], task: _Task) -> None:
        queue.append(task)
        self._wake.set()

    def _learn(self, index: int, text: str, draft: str | None, translator: "Translator") -> Message:
        document = self._document
        entry = translator.learn(
            document.segments[index].source,
            text,
            draft=draft,
            segment=document.keys[index],
            job=self._identity,
            context=document.context(index),
        )
        return Learnt(index, text, translator.terms_from(entry))

    def _report(self, task: str, done: int, total: int | None) -> None:
        if self._stopping:
            raise Cancelled
        self._post(Progressed(f"{task} ({done:,} of {total:,})" if total else task))

    def _run(self) -> None:
        try:
            with self._opener(self._report) as translator:
                self._post(Opened(translator.model.name if translator.model else "no model", translator.policy))
                self._serve(translator)
        except Cancelled:
            pass
        except Exception as error:  # a thread that died in silence would leave the screen waiting for ever
            self._post(Failed(_explain(error), is_fatal=True))

    def _serve(self, translator: "Translator") -> None:
        """Confirmations come first, so that each draft follows all those before it."""
        while self._writes or not self._stopping:
            self._wake.clear()
            if queue := self._writes or self._draft:
                try:
                    self._post(queue.popleft()(translator))
                except Exception as error:  # one segment's trouble must not end the sitting
                    self._post(Failed(_explain(error)))
            elif not self._stopping:
                self._wake.wait()


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, EmendaError | OSError) else f"Unexpected failure: {error!r}"
