"""A translator at the keyboard, for the editor's tests."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from textual import events

from engine.memory.location import locate
from engine.memory.memory import Memory
from workbench.cli.edit import prepare
from workbench.cli.options import Engine
from workbench.desk.opening import Request
from workbench.tui.editing import EditingScreen


@dataclass(frozen=True)
class SlowEngine(Engine):
    hold: Event | None = None

    def open(self, *given):
        assert not self.hold or self.hold.wait(30)
        return super().open(*given)


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def editing(self):
        return next(screen for screen in self.app.screen_stack if isinstance(screen, EditingScreen))

    @property
    def text(self):
        return self.editing.editor.target

    @property
    def targets(self):
        return [self.editing.job.target(index) for index in range(len(self.editing.desk.segments))]

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        """The pilot waits for an idle processor after each key, which a running model never gives it."""
        for key in keys:
            character = key if len(key) == 1 else {"enter": "\r", "tab": "\t"}.get(key)
            self.app.post_message(events.Key("space" if key == " " else key, character))
            if len(key) > 1:
                await self.pilot.pause(0.05)
        await self.pilot.pause(0.02)

    async def until(self, condition):
        for _ in range(1000):
            if condition():
                return
            await asyncio.sleep(0.02)
        raise AssertionError(self.screen)

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def opens(self, key, text):
        await self.press(key)
        await self.sees(text)
        await self.pilot.pause(0.05)

    async def retype(self, text):
        await self.press("ctrl+a", "backspace", *text)

    async def confirm(self, text=None):
        if text:
            await self.retype(text)
        await self.until(lambda: self.editing.editor.is_shown)
        await asyncio.sleep(0.11)
        await self.press("enter")
        await self.settled()

    async def settled(self):
        await self.until(lambda: not self.editing.job.errands)


@asynccontextmanager
async def using(app, size=(80, 24)):
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            await pilot.pause(0.05)
            yield User(pilot)
    finally:
        app.release()


def editing(text=None, name="job.en-de.txt", memory="acme", model=None, hold=None, size=(80, 24), **request):
    if text is not None:
        Path(name).write_text(text, "utf-8")
    return using(prepare(Request(Path(name), SlowEngine(model, hold=hold), memory, **request)), size)


def learnt(name="acme"):
    with Memory(locate(name)) as memory:
        return [entry.target for entry in memory.entries()]
