"""The editor's commands. The keys, the footer, the help and the palette all come from this one table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Label, Static

from workbench.tui import memory_screen, progress, replace, tuning, why
from workbench.tui.actions import saving, segments, writing
from workbench.tui.dialogs import Dialog, ask

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen

_PAGE, _FAR = 10, 10**9


@dataclass(frozen=True)
class Command:
    keys: str
    title: str
    run: Callable[[EditingScreen], object]
    short: str = ""
    """Its name in the footer, if it stands there."""

    @property
    def key_name(self) -> str:
        key = self.keys.partition(",")[0].title().replace("Pageup", "PgUp").replace("Pagedown", "PgDn")
        return {"Up": "↑", "Down": "↓", "Escape": "Esc", "Ctrl+@": "Ctrl+Space"}.get(key, key)


COMMANDS = {
    "help": Command("f1", "Show the keys", lambda screen: ask(screen.app, Help()), "Help"),
    "confirm": Command("enter", "Confirm, learn and move on", segments.confirm, "Confirm"),
    "word": Command("tab", "Accept the next word of the ghost text", lambda screen: screen.ghost.accept_word(), "Word"),
    "rest": Command("f2", "Replace all after the cursor by the ghost text", lambda s: s.ghost.accept_all(), "Rest"),
    "save": Command("ctrl+s", "Save", saving.save, "Save"),
    "quit": Command("ctrl+q", "Quit", partial(saving.leave, False), "Quit"),
    "palette": Command(
        "ctrl+p", "Find any command by name", lambda screen: screen.app.action_command_palette(), "More"
    ),
    "match": Command("f3", "Insert the best match; again for the next", writing.insert_match, "Match"),
    "tag": Command("f4", "Insert the next tag or placeholder, around any selection", writing.insert_tag, "Tag"),
    "alternatives": Command(
        "f5", "Alternatives and spellings for the word at the cursor", writing.alternatives, "Other"
    ),
    "why": Command("f6", "Why this word: candidates, λ and the entries behind it", why.why, "Why"),
    "undo": Command("f9", "Take back the last confirmation or replacement", segments.undo, "Undo"),
    "term": Command("f8", "Insert the next term", writing.insert_term),
    "add-term": Command("ctrl+t", "Add the selection or word to the glossary", writing.add_term),
    "drop-term": Command("shift+f8,f20", "Drop the term that was just learnt", writing.drop_terms),
    "source": Command("ctrl+o", "Copy the source into the target", writing.copy_source),
    "draft": Command("ctrl+d", "Draft this segment again", writing.draft_again),
    "break": Command("ctrl+j,shift+enter", "Insert a line break", partial(writing.insert, "\n")),
    "space": Command("ctrl+@,ctrl+space", "Insert a no-break space", partial(writing.insert, "\u00a0")),
    "previous": Command("up", "Previous segment", partial(segments.move, -1)),
    "next": Command("down", "Next segment", partial(segments.move, 1)),
    "page-up": Command("pageup", "Ten segments back", partial(segments.move, -_PAGE)),
    "page-down": Command("pagedown", "Ten segments on", partial(segments.move, _PAGE)),
    "first": Command("ctrl+home", "First segment", partial(segments.move, -_FAR)),
    "last": Command("ctrl+end", "Last segment", partial(segments.move, _FAR)),
    "go": Command("ctrl+g", "Go to a segment by number", segments.go_to_number),
    "open": Command("ctrl+n", "Next unconfirmed segment", segments.next_open),
    "flagged": Command("f7", "Next segment with a warning or comment", segments.next_flagged),
    "find": Command("ctrl+f", "Find: filter by text", segments.find),
    "filter": Command("shift+f7,f19", "Filter by state", segments.filter_by_state),
    "escape": Command("escape", "Hide the ghost text, or clear the filter", segments.escape),
    "replace": Command("ctrl+r", "Find and replace", replace.replace),
    "comment": Command("ctrl+l", "Comment on this segment", segments.comment),
    "split": Command("shift+f5,f17", "Split this segment", segments.split),
    "merge": Command("shift+f6,f18", "Merge this segment with the next", segments.merge),
    "memory": Command(
        "ctrl+e", "Concordance and memory: search, edit, import, export, plot", memory_screen.show_memory
    ),
    "policy": Command("shift+f9,f21", "Change the policy, and compare with the plain model", tuning.tune),
    "progress": Command("f12", "Progress: words, speed and edit rate", progress.show_progress),
    "theme": Command("", "Switch between light and dark", lambda screen: screen.app.action_toggle_dark()),
    "save-as": Command("", "Save as", saving.save_as),
    "close": Command("", "Close this job and open another", partial(saving.leave, True)),
}
BY_KEY = {key: name for name, command in COMMANDS.items() for key in command.keys.split(",") if key}
LEGEND = [
    Content("In the list:  ✓ confirmed  ✎ not confirmed  = repetition  ■ locked"),
    Content("              ✗ error  ! warning  ¶ comment  85% match value"),
    Content.assemble(
        "In a draft:   ",
        ("from the memory", "bold underline $text-accent"),
        "  ",
        ("backed by it", "bold $text-success"),
        "  ",
        ("doubtful", "italic $text-warning"),
        "  ",
        ("misspelt", "italic underline $text-error"),
    ),
    Content("Text:         Ctrl+A selects all · Ctrl+K deletes to the end · Ctrl+Z undoes"),
]


class Help(Dialog[None]):
    DEFAULT_CSS = "Help VerticalScroll { height: auto; max-height: 90vh; scrollbar-size-vertical: 1; }"
    BINDINGS = [("f1", "dismiss(None)")]

    def compose(self) -> ComposeResult:
        lines = (
            Content.assemble((f"{each.key_name or 'Ctrl+P':12}", "bold"), each.title) for each in COMMANDS.values()
        )
        with self.frame("Keys", "↑ ↓ scroll · Esc closes"), VerticalScroll():
            yield Label(Content("\n").join([*LEGEND, Content(), *lines]))


class KeyBar(Static):
    """The footer: as many of the chief keys as there is room for."""

    DEFAULT_CSS = "KeyBar { height: 1; padding: 0 1; background: $footer-background; link-style: none; }"

    def _parts(self) -> Iterator[Content]:
        room = self.size.width + 1
        for name, command in COMMANDS.items():
            key = (command.key_name.replace("Ctrl+", "^"), "bold $footer-key-foreground")
            part = Content.assemble(key, (f" {command.short} ", f"@click=screen.run('{name}') not underline"))
            if command.short and (room := room - len(part)) >= 0:
                yield part

    def render(self) -> Content:
        return Content().join(self._parts()).rstrip()


class Palette(Provider):
    def _commands(self) -> Iterator[tuple[str, Callable[[], None]]]:
        screen = cast("EditingScreen", self.screen)
        for name, command in COMMANDS.items():
            if name != "palette":
                yield command.title + f" ({command.key_name})" * bool(command.keys), partial(screen.action_run, name)

    async def discover(self) -> Hits:
        for title, run in self._commands():
            yield DiscoveryHit(title, run)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for title, run in self._commands():
            if score := matcher.match(title):
                yield Hit(score, matcher.highlight(title), run)
