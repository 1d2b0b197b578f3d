"""Emenda's own API. /openapi.json describes it."""

import asyncio
from dataclasses import asdict
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Request, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from engine import Context, Draft, Pair, Selection, Translator
from engine.draft import Explanation
from engine.errors import InputError
from engine.memory.entry import check_text
from workbench.formats.log import to_json
from workbench.server.limits import MAX_SEGMENTS, Refusal
from workbench.server.protocols.base import Office, Protocol, parts, path_of, reply
from workbench.server.translators import Wanted


class Failure(BaseModel):
    error: str


router = APIRouter(
    prefix="/v1",
    responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
    dependencies=[Security(HTTPBearer(auto_error=False))],  # for the description alone: the gate checks the key
)


class Asking(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `memory` must not fall back on the server's own

    memory: str | None = Field(None, description="A name from /v1/memories. Default: the server's own.")
    source_language: str | None = Field(None, alias="from")
    target_language: str | None = Field(None, alias="to")

    def wanted(self, office: Office) -> Wanted:
        return office.wanted(self.source_language, self.target_language, self.memory)


class Translating(Asking):
    source: str | Annotated[list[str], Field(max_length=MAX_SEGMENTS)]
    prefix: str = Field("", description="How the draft of a single source must begin.")
    context: str | None = Field(None, description="A msgctxt or resource id.")
    explain: bool = False


class Drafted(BaseModel):
    text: str
    match: int | None = Field(description="The entry whose target this is.")
    weight: float = Field(description="The mean λ.")
    from_memory: list[str]
    terms: list[str]
    doubts: list[str]
    tokens: list[Explanation] | None

    @classmethod
    def of(cls, draft: Draft, explain: bool) -> Drafted:
        return cls(
            text=draft.text,
            match=draft.match.id if draft.match else None,
            weight=draft.weight,
            from_memory=[draft.text[start:end] for start, end in draft.memory_words()],
            terms=list(draft.terms),
            doubts=list(draft.doubts),
            tokens=draft.explain() if explain else None,
        )


class Learning(Asking):
    source: str
    target: str
    draft: str | None = Field(None, description="What the translator began from.")
    job: str = "API"
    segment: str | int | None = Field(None, description="Learning the same segment of a job again replaces its entry.")
    context: str | None = None
    author: str | None = None


class Learnt(BaseModel):
    id: int
    terms: dict[str, str]


class Forgetting(Asking):
    ids: list[int] = Field(min_length=1, max_length=MAX_SEGMENTS)


class Searching(Asking):
    text: str = ""
    fuzzy: bool = Field(False, description="Find similar sources, instead of entries that hold the text.")
    job: str | None = None
    label: str | None = None
    limit: int = Field(20, ge=1, le=1000)


@router.post("/translate")
async def translate(request: Request, asked: Translating) -> Drafted | list[Drafted]:
    """A draft for a source, or a list for a list. Nothing is learnt."""
    office, source, context = parts(request)[1], asked.source, Context(asked.context)
    wanted = asked.wanted(office)
    if isinstance(source, list):
        if asked.prefix:
            raise InputError("A prefix needs a single source.")
        return [Drafted.of(draft, asked.explain) for draft in await office.service.draft(wanted, source, context)]
    if asked.prefix:
        draft = await office.service.call(wanted, lambda t: t.translate(source, prefix=asked.prefix, context=context))
    else:
        (draft,) = await office.service.draft(wanted, [source], context)
    return Drafted.of(draft, asked.explain)


@router.post("/learn")
async def learn(request: Request, asked: Learning) -> Learnt:
    """Confirm a target. It is on the disk when the answer comes."""
    office, segment = parts(request)[1], None if asked.segment is None else str(asked.segment)
    pair = Pair(asked.source, asked.target, asked.draft, segment, Context(asked.context), author=asked.author)
    entry = await office.service.learn(wanted := asked.wanted(office), pair, asked.job)
    terms = await office.service.call(wanted, lambda translator: translator.terms_from(entry))
    return Learnt(id=entry.id, terms={term.source: term.target for term in terms})


@router.post("/forget")
async def forget(request: Request, asked: Forgetting) -> dict[str, list[int]]:
    """Remove entries for good, with all that they taught. One unknown id, and none is removed."""
    office = parts(request)[1]
    await office.service.call(asked.wanted(office), lambda translator: translator.forget(*asked.ids))
    return {"forgotten": asked.ids}


@router.post("/search")
async def search(request: Request, asked: Searching) -> list[dict[str, Any]]:
    """Entries as the log has them, newest first; or fuzzy matches, best first, with a score."""

    def find(translator: Translator) -> list[dict[str, Any]]:
        if asked.fuzzy:
            return [to_json(m.entry) | {"score": m.score} for m in translator.matches(asked.text, asked.limit)]
        selection = Selection(text=asked.text or None, job=asked.job, label=asked.label)
        return list(map(to_json, translator.memory.latest(selection, asked.limit)))

    check_text(asked.text)
    office = parts(request)[1]
    return await office.service.call(asked.wanted(office), find)


@router.get("/memories")
async def memories(request: Request) -> list[str]:
    """The names that a request may give."""
    return list(parts(request)[1].shelf.places())


@router.get("/health")
async def health(request: Request) -> dict[str, Any]:
    """503 if the server's own memory cannot be read. It needs no key."""
    office = parts(request)[1]
    if not await asyncio.to_thread(office.shelf.is_readable):
        raise Refusal(503, "The memory cannot be reached.")
    return {"status": "ok", "version": version("emenda"), "pairs": list(map(asdict, office.shelf.own_pairs()))}


PROTOCOL = Protocol(
    "",
    router,
    claims=lambda request: path_of(request).startswith(("/v1/", "/openapi.json")),
    key=lambda request: None,
    failure=lambda status, message: reply({"error": message}, status),
)
