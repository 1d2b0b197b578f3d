"""Ghost text: the rest of the sentence, proposed again from what stands before the cursor."""

from typing import TYPE_CHECKING

import regex
from rich.cells import cell_len
from textual.content import Content
from textual.widgets import Static

from engine.memory.entry import MAX_CHARACTERS
from workbench.display import one_line
from workbench.tui.worker import Lane

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen

_NEXT_WORD = regex.compile(r"\s*\S+")


class Ghost(Static):
    """At the end of the text it begins in the editor's own line, which cannot wrap it, and goes on here."""

    DEFAULT_CSS = "Ghost { height: 2; padding: 0 1; color: $text-muted; text-style: italic; text-overflow: ellipsis; }"

    def __init__(self, screen: EditingScreen) -> None:
        super().__init__()
        self._owner, self._whole, self._shown = screen, "", ""

    @property
    def _sides(self) -> tuple[str, str]:
        editor = self._owner.editor
        return editor.target[: editor.offset_in_text], editor.target[editor.offset_in_text :]

    @property
    def rest(self) -> str:
        """Empty if it does not go on from the cursor, or would change nothing."""
        before, after = self._sides
        fits = (
            before
            and self._whole.startswith(before)
            and self._whole != before + after
            and self._owner.editor.selection.is_empty
        )
        return self._whole[len(before) :] if fits else ""

    def forget(self) -> None:
        self._whole = ""
        self._owner.stop("ghost")
        self.redraw()

    def follow_edit(self) -> None:
        """Typing what it proposes only shortens it."""
        before, _ = self._sides
        if not (before and self._whole.startswith(before) and len(self._whole) > len(before)):
            self.forget()
            if before.strip() and len(before) < MAX_CHARACTERS:
                self._owner.start(self.propose(), "ghost")
        self.redraw()

    async def propose(self) -> None:
        screen, (before, _) = self._owner, self._sides
        source, context = screen.segment.source, screen.job.document.context(screen.index)
        draft = await screen.worker.call(lambda t: t.translate(source, prefix=before, context=context), Lane.DRAFT)
        self._whole = draft.text
        self.redraw()

    def redraw(self) -> None:
        editor, rest, inline = self._owner.editor, one_line(self.rest), ""
        if rest and not self._sides[1]:
            room = editor.wrap_width - editor.wrapped_document.location_to_offset(editor.cursor_location).x - 1
            for word in _NEXT_WORD.finditer(rest):
                inline = rest[: word.end()] if cell_len(rest[: word.end()]) <= room else inline
            rest = rest[len(inline) :].lstrip()
        elif rest:
            rest = "↳ " + one_line(regex.search(r"(?r)\S*\Z", self._sides[0])[0]) + rest  # type: ignore[index]
        editor.suggestion = inline
        if rest != self._shown:
            self._shown = rest
            self.update(Content(rest), layout=False)

    def accept_word(self) -> None:
        """It takes the place of the same word after the cursor, and of no other."""
        if word := _NEXT_WORD.match(self.rest):
            (before, after), whole = self._sides, self._whole
            same = len(word[0]) if after.startswith(word[0]) else 0
            self._owner.editor.put(
                word[0] + " " * (not same and after[:1].isalnum()), (len(before), len(before) + same)
            )
            self._whole = whole

    async def accept_all(self) -> None:
        sides = before, after = self._sides
        if not self.rest:
            await self.propose()
        if sides == self._sides and self._whole.startswith(before) and self._whole != before:
            self._owner.editor.put(self._whole[len(before) :], (len(before), len(before + after)))
