"""The start screen: recent jobs, and a file picker."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from rich.style import Style
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import DirectoryTree, Footer, Input, Label, OptionList
from textual.widgets.directory_tree import DirEntry
from textual.widgets.tree import TreeNode

from engine.memory.location import locate, short_name
from workbench.display import one_line, visible
from workbench.formats.documents import FORMATS
from workbench.formats.files import extension
from workbench.journal import recent_jobs
from workbench.tui.dialogs import Question, field, label

_HELP = """Choose a recent job to go on where you left it, or a document to begin one.

Tab moves between the lists. Enter opens a folder or a document, and Backspace goes up a folder. Or type a path.

Emenda opens XLIFF, SDLXLIFF, MQXLIFF, PO, TSV, CSV, DOCX, SRT and plain text. In the editor, F1 lists its keys."""


class Documents(DirectoryTree):
    ICON_NODE, ICON_NODE_EXPANDED, ICON_FILE = "▸ ", "▾ ", "  "
    BINDINGS = [Binding("backspace", "up", "Up a folder")]

    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        return [
            p for p in paths if not p.name.startswith(".") and (p.is_dir() or (p.suffix and extension(p) in FORMATS))
        ]

    def render_label(self, node: TreeNode[DirEntry], base_style: Style, style: Style) -> Text:
        text = super().render_label(node, base_style, style)
        text.plain = one_line(text.plain)
        return text

    def action_up(self) -> None:
        self.path = Path(self.path).parent


def _describe(settings: dict[str, str]) -> Content:
    path, memory = Path(settings["document"]), short_name(locate(settings["memory"]))
    day = datetime.fromisoformat(settings["opened"]).astimezone().date()
    facts = f"  {memory} · {settings['source']} → {settings['target']} · {day} · {path.parent}"
    return Content.assemble((one_line(path.name), "bold"), one_line(facts))


class StartScreen(Screen[None]):
    DEFAULT_CSS = """
    StartScreen {
        #heading { width: 100%; background: $panel; padding: 0 1; }
        OptionList { height: auto; max-height: 35%; text-wrap: nowrap; text-overflow: ellipsis; }
        Documents { height: 1fr; }
        OptionList, Documents, Input { border: round $panel; border-title-color: $text; }
        OptionList:focus, Documents:focus, Input:focus { border: round $primary; }
        #status { width: 100%; padding: 0 1; color: $text-error; text-style: bold; }
    }
    """
    BINDINGS = [Binding("f1", "help", "Help"), Binding("tab", "app.focus_next", "Next list")]

    @dataclass
    class Picked(Message):
        path: Path

    def compose(self) -> ComposeResult:
        self._jobs = recent_jobs()
        yield label("Emenda · post-edit machine translation that learns from each correction", "heading")
        recent, documents = OptionList(*map(_describe, self._jobs)), Documents(Path.cwd())
        recent.border_title, documents.border_title = "Recent jobs", "Open a document"
        yield from [recent] if self._jobs else []
        yield from (documents, field("Or type its path"), label("", "status"), Footer())

    def say(self, text: str) -> None:
        self.query_one("#status", Label).update(Content(visible(text)))

    def action_help(self) -> None:
        self.app.push_screen(Question(_HELP))

    @on(OptionList.OptionSelected)
    def _reopen(self, event: OptionList.OptionSelected) -> None:
        self.post_message(self.Picked(Path(self._jobs[event.option_index]["document"])))

    @on(DirectoryTree.FileSelected)
    def _open(self, event: DirectoryTree.FileSelected) -> None:
        self.post_message(self.Picked(event.path))

    @on(Input.Submitted)
    def _open_typed(self, event: Input.Submitted) -> None:
        if (path := Path(event.value.strip().strip("'\"")).expanduser()).is_dir():
            self.query_one(Documents).focus().path = path.resolve()
        else:
            self.post_message(self.Picked(path))
