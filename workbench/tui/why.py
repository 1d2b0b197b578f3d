"""Why the machine says a word: the candidates, λ, and the entries behind it."""

from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.cells import set_cell_size
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Label

from engine.errors import InputError
from engine.memory.entry import Selection
from engine.text.lexicon import WORD
from engine.text.spans import without_tags
from workbench.display import one_line
from workbench.tui.dialogs import Dialog, ask, label
from workbench.tui.entries import EntryList, Listed

if TYPE_CHECKING:
    from engine import Draft, Translator
    from engine.draft import Candidate, Explanation
    from workbench.tui.editing import EditingScreen

_CANDIDATES, _END = 4, "(end)"


def _cell(candidate: Candidate | None) -> str:
    if not candidate:
        return " " * 28
    text = candidate.text.replace(" ", "␣") or _END
    return (
        f"{candidate.probability:>4.0%} {'█' * round(6 * candidate.probability):6} {set_cell_size(one_line(text), 16)}"
    )


def _table(token: Explanation) -> str:
    rows = zip_longest(token.model[:_CANDIDATES], token.mixed[:_CANDIDATES])
    head = f"λ {token.weight:.2f} · the memory supplied {token.from_memory:.0%} of this piece's probability"
    return "\n".join([head, f"{'The model alone':30}With the memory", *(f"{_cell(a)}  {_cell(b)}" for a, b in rows)])


class WhyDialog(Dialog[None]):
    DEFAULT_CSS = (
        "WhyDialog { #sentence { max-height: 4; } #table { height: 6; margin-top: 1; } EntryList { height: 40vh; } }"
    )
    BINDINGS = [Binding("left", "step(-1)", priority=True), Binding("right", "step(1)", priority=True)]

    def __init__(self, owner: EditingScreen, draft: Draft, word: int) -> None:
        super().__init__()
        self._owner, self._draft, self._entries = owner, draft, EntryList(owner)
        self._tokens = [each for each in draft.explain() if each.text.strip()]
        words = list(WORD.finditer(without_tags(draft.text)))
        before = without_tags(draft.text)[: words[min(word, len(words) - 1)].start()] if words else ""
        own = [i for i, each in enumerate(self._tokens) if len(without_tags(draft.text[: each.end])) > len(before)]
        self._place = own[0] if own else 0

    def compose(self) -> ComposeResult:
        with self.frame("Why", "← → other pieces · Enter corrects an entry · Del forgets it · Esc closes"):
            yield from (label("", "sentence"), label("", "table"), self._entries, label("", "status"))

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        self._place = min(max(self._place + step, 0), len(self._tokens) - 1)
        token, text = self._tokens[self._place], one_line(self._draft.text)
        start = token.end - len(token.text.lstrip())
        piece = Content.styled(f"‹{text[start : token.end]}›", "bold reverse")
        self.query_one("#sentence", Label).update(
            Content.assemble(text[max(start - 150, 0) : start], piece, text[token.end :])
        )
        self.query_one("#table", Label).update(Content(_table(token)))
        self.start(partial(self._list, token))

    async def _list(self, token: Explanation) -> None:
        notes: dict[int, str] = {}
        for term in self._owner.aids.facts.terms:
            if term.choices and term.term.entry_id and token.text.strip().lower() in term.term.target.lower():
                notes[term.term.entry_id] = f"taught the term {term.term.target}"
        for each in token.neighbours:
            notes.setdefault(each.entry_id, f"has '{each.text.strip() or _END}' here, at distance {each.distance:.2f}")
        selection = Selection(tuple(notes))
        found = await self._owner.worker.call(lambda t: {entry.id: entry for entry in t.memory.entries(selection)})
        self._entries.show([Listed(found[number], note) for number, note in notes.items() if number in found])
        is_unused = not token.weight and len(found) <= len({each.entry_id for each in token.neighbours})
        self.say("The nearest entries had no say here." * is_unused if found else "No entry stands behind this.")

    @on(EntryList.Changed)
    def _changed(self, event: EntryList.Changed) -> None:
        if event.is_problem:
            self.say(event.told, is_problem=True)
        else:
            self._owner.say(event.told)
            self.dismiss(None)


async def why(screen: EditingScreen) -> None:
    source, text, own = screen.segment.source, screen.editor.target, screen.aids.facts.draft

    def explained(translator: Translator) -> Draft:
        return own if own and own.text == text and own.choices else translator.explain(source, text)

    start = (screen.editor.word_at_cursor() or (len(text), 0))[0]
    draft = await screen.worker.call(explained) if text.strip() else None
    if not draft or not any(each.text.strip() for each in draft.explain()):
        raise InputError("There is nothing here that the model wrote or can read.")
    await ask(screen.app, WhyDialog(screen, draft, len(WORD.findall(without_tags(text[:start])))))
