"""From an exact match to a draft. The match may have had other tags than the source at hand, or none."""

from collections import defaultdict, deque
from collections.abc import Sequence

from engine.draft import Draft
from engine.drafting import Drafter
from engine.inspection import impose
from engine.languages import LanguagePair
from engine.memory.entry import Context, Entry, comparable
from engine.memory.memory import Memory
from engine.models.runtime import Model
from engine.text.doubts import Doubt
from engine.text.plain import OBJECT
from engine.text.spans import CUE, Kind, Protected, is_paired, retagged, skeleton, tags

OTHER_CONTEXT = "the match was confirmed in another context"
_FEW_WORDS = 3


def _layout(text: str) -> str:
    return comparable(retagged(text, lambda tag: OBJECT + tag.kind.value * is_paired(tag)))


def _carried(entry: Entry, source: str, with_pairs: bool) -> str:
    """The entry's target, with each tag of its source replaced by the one that stands in that place here."""
    ours, theirs = (
        [tag.text for tag in tags(text) if with_pairs or not is_paired(tag)] for text in (entry.source, source)
    )
    successors = defaultdict[str, deque[str]](deque)
    for old, new in zip(ours, theirs, strict=True):
        successors[old].append(new)

    def successor(tag: Protected) -> str:
        return successors[tag.text].popleft() if successors[tag.text] else "" if is_paired(tag) else tag.text

    target = entry.target.strip()
    return retagged(target if with_pairs else target.replace(f" {CUE}", ""), successor)


def _with_tags(entry: Entry, source: str, pair: LanguagePair, model: Model | None) -> tuple[str, list[str]]:
    if comparable(source) == comparable(entry.source):
        return entry.target.strip(), []
    if _layout(source) == _layout(entry.source):
        return _carried(entry, source, with_pairs=True), []
    bare, pairs = _carried(entry, source, with_pairs=False), list(filter(is_paired, tags(source)))
    opening, closing = ("".join(tag.text for tag in pairs if tag.kind is kind) for kind in (Kind.OPENING, Kind.CLOSING))
    if source.startswith(opening) and source.endswith(closing) and CUE not in source:
        return opening + bare + closing, []
    if model and skeleton(placed := impose(Drafter.unadapted(model, pair), source, bare).text) == skeleton(bare):
        return placed, []
    return bare + "".join(tag.text for tag in pairs), [Doubt.CODE.value]


def _draft(entry: Entry, source: str, context: Context, pair: LanguagePair, model: Model | None) -> Draft:
    text, doubts = (entry.target, []) if source == entry.source else _with_tags(entry, source.strip(), pair, model)
    if source != entry.source:
        text = source[: len(source) - len(source.lstrip())] + text + source[len(source.rstrip()) :]
    # Resource names differ all the time, and matter only for a label.
    if context.likeness(entry.context)[0] < 0 and (context.plural is not None or len(source.split()) <= _FEW_WORDS):
        doubts.append(OTHER_CONTEXT)
    return Draft(text, entry, tuple(doubts))


def exact_drafts(
    memories: Sequence[Memory], wanted: Sequence[tuple[str, Context]], model: Model | None
) -> list[Draft | None]:
    """From the first memory that has each source. The model places paired tags that a match lacks."""
    found = (next(filter(None, each), None) for each in zip(*(m.exact_matches(wanted) for m in memories), strict=True))
    pair = memories[0].pair
    return [_draft(entry, *own, pair, model) if entry else None for entry, own in zip(found, wanted, strict=True)]
