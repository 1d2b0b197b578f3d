"""Putting text into the target: sources, tags, matches, terms and alternatives."""

import asyncio
from collections import Counter
from typing import TYPE_CHECKING

from textual.content import Content

from engine.errors import InputError
from engine.memory.terms import Term
from engine.text.spans import Kind, find_protected
from workbench.display import one_line
from workbench.tui.dialogs import Choice, Form, ask
from workbench.tui.worker import Lane

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen


def _replace_all(screen: EditingScreen, text: str) -> None:
    screen.editor.put(text, (0, len(screen.editor.text)))


def copy_source(screen: EditingScreen) -> None:
    _replace_all(screen, screen.segment.source)


def insert(text: str, screen: EditingScreen) -> None:
    screen.editor.put(text)


def insert_tag(screen: EditingScreen) -> None:
    """The first that the target lacks. A pair goes around the selection."""
    spans, editor = find_protected(screen.segment.source), screen.editor
    present, seen = Counter(span.text for span in find_protected(editor.target)), Counter[str]()
    for i, span in enumerate(spans):
        seen[span.text] += 1
        if seen[span.text] <= present[span.text]:
            continue
        depth, text = 0, span.text
        for other in spans[i:] if span.kind is Kind.OPENING and editor.selected_text else ():
            if not (depth := depth + (other.kind is Kind.OPENING) - (other.kind is Kind.CLOSING)):
                text += editor.selected_text + other.text
                break
        return editor.put(text)
    return screen.say("The target has all the source's tags and placeholders.")


def insert_match(screen: EditingScreen) -> None:
    """The best; pressed again, the next."""
    matches = screen.aids.facts.matches
    if not (targets := list(dict.fromkeys(match.entry.target for match in matches))):
        return screen.say("The memory has no match for this segment.")
    text = screen.editor.target
    screen.draft = chosen = targets[(targets.index(text) + 1) % len(targets) if text in targets else 0]
    _replace_all(screen, chosen)
    return screen.say(f"Match {targets.index(chosen) + 1} of {len(targets)}. Ctrl+Z brings back what was here.")


async def draft_again(screen: EditingScreen) -> None:
    index, text, source = screen.index, screen.editor.target, screen.segment.source
    context = screen.job.document.context(index)
    draft = await screen.worker.call(lambda translator: translator.translate(source, context=context), Lane.DRAFT)
    if (index, text) == (screen.index, screen.editor.target) and draft.text and not screen.segment.locked:
        _replace_all(screen, draft.text)
        screen.adopt(draft)


def insert_term(screen: EditingScreen) -> None:
    """The first that the target lacks."""
    termbase, text = screen.checker.termbase, screen.editor.target
    terms = [each for each in termbase.find(screen.segment.source) if each.choices]
    if not terms:
        return screen.say("This segment has no terms. Ctrl+T adds one.")
    return screen.editor.put(next((each for each in terms if not termbase.uses(each, text)), terms[0]).term.target)


def selection_or_word(screen: EditingScreen) -> tuple[int, int]:
    editor = screen.editor
    if length := len(editor.selected_text):
        start = editor.offset_in_text - length * (editor.selection.start < editor.selection.end)
        return start, start + length
    if not (span := editor.word_at_cursor()):
        raise InputError("There is no word at the cursor.")
    return span


async def add_term(screen: EditingScreen) -> None:
    source, text = screen.segment.source, screen.editor.target
    words = (
        text[slice(*selection_or_word(screen))].strip()
        if screen.editor.word_at_cursor() or screen.editor.selected_text
        else ""
    )
    guess = await screen.worker.call(lambda translator: translator.source_of(source, text, words)) if words else ""
    answer = await ask(
        screen.app, Form("Add to the glossary", ("Source term", guess), ("Target term", words), note=source)
    )
    if answer:
        await screen.worker.call(
            lambda translator: translator.memory.add_terms([Term(answer[0], answer[1])]), Lane.WRITE
        )
        screen.redraft()
        screen.say(f"Added {answer[0]} → {answer[1]} to the glossary.")


async def drop_terms(screen: EditingScreen) -> None:
    """Those just announced, or else this segment's learnt ones."""
    here = [each.term for each in screen.aids.facts.terms if each.choices and each.term.entry_id]
    if not (sources := [term.source for term in screen.courier.new_terms or here]):
        return screen.say("There is no learnt term to drop here.")
    screen.courier.new_terms = []
    await screen.worker.call(lambda t: [t.memory.drop_term(each, learnt_only=True) for each in sources], Lane.WRITE)
    screen.redraft()
    return screen.say(f"Dropped the term for {', '.join(sources)}. Its segment stays learnt.")


async def alternatives(screen: EditingScreen) -> None:
    (start, end), text, source = selection_or_word(screen), screen.editor.target, screen.segment.source
    word, facts, speller, index = text[start:end], screen.aids.facts, screen.checker.speller, screen.index
    options: list[tuple[str, str, str]] = []  # the word, what then follows it, and where it is from
    for occurrence in facts.terms:
        if screen.checker.termbase.uses(occurrence, word) or screen.checker.termbase.forbidden_in(occurrence, word):
            options += [(term.target, "", "term") for term in occurrence.choices]
    if speller and word in facts.misspelt:
        screen.say("Looking for spellings…")
        options += [(each, "", "spelling") for each in await asyncio.to_thread(speller.suggestions, word)]
        options.append((word, "", "accept this spelling"))
    for other, rest in await screen.worker.call(lambda translator: translator.alternatives(source, text[:start])):
        options += [(other, "", "")] * (other != word)
        options += [(other, rest, "and the rest")] * (rest != text[end:] and bool(rest.strip(".")))
    if (index, text) != (screen.index, screen.editor.target):
        return None
    screen.say("" if options else f"There are no alternatives for {word}.")
    lines = [
        Content.assemble((one_line(other), "bold"), one_line(rest), (f"  ({kind})" * bool(kind), "$text-muted"))
        for other, rest, kind in options
    ]
    if options and (chosen := await ask(screen.app, Choice(f"In place of {word}", lines))) is not None:
        other, rest, kind = options[chosen]
        if speller and kind == "accept this spelling":
            speller.accept(word)
            return await screen.checker.review()
        screen.editor.put(other + rest, (start, len(text) if rest else end))
    return None
