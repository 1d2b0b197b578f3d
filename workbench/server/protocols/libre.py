"""LibreTranslate. `/suggest` learns."""

import asyncio
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response

from engine import Pair
from engine.errors import InputError
from engine.languages import base
from engine.text.lexicon import likeliest_language
from workbench.server.protocols.base import Given, Office, Protocol, parts, reply
from workbench.server.translators import Wanted

router = APIRouter()


def _wanted(given: Given, office: Office) -> Wanted:
    """`auto` is the memory's source language."""
    source = given.required("source")
    return office.wanted(
        None if source.lower() == "auto" else source, given.required("target"), given.optional("memory")
    )


def _detected(text: str, languages: list[str]) -> dict[str, Any]:
    language, share = likeliest_language(text, languages)
    return {"confidence": round(100.0 * share), "language": language}


@router.post("/translate")
async def translate(request: Request) -> Response:
    given, office = parts(request)
    if (form := (given.optional("format") or "text").lower()) not in ("text", "html"):
        raise InputError("The format must be text or html.")
    texts, wanted, count = given.texts("q"), _wanted(given, office), given.count("alternatives")
    drafts = await office.translate(wanted, texts, form == "html")
    found: dict[str, list[Any]] = {"translatedText": drafts}
    if not wanted.languages[0]:
        found["detectedLanguage"] = await office.service.call(
            wanted, lambda translator: [_detected(text, [translator.pair.bases[0]]) for text in texts]
        )
    if count:
        both = zip(texts, drafts, strict=True)
        found["alternatives"] = [await office.alternatives(wanted, *each, count * (form == "text")) for each in both]
    return reply({name: given.like("q", values) for name, values in found.items()})


@router.post("/suggest")
async def suggest(request: Request) -> Response:
    given, office = parts(request)
    pair = Pair(given.required("q"), given.required("s"), author=given.optional("author"))
    await office.service.learn(_wanted(given, office), pair, "LibreTranslate")
    return reply({"success": True})


@router.api_route("/languages", methods=["GET", "POST"])
async def languages(request: Request) -> Response:
    from babel import Locale

    targets, names = defaultdict[str, list[str]](list), Locale("en").languages
    for pair in parts(request)[1].shelf.own_pairs():
        targets[pair.bases[0]].append(pair.target)
        targets.setdefault(pair.target, [])
    return reply([{"code": code, "name": names.get(base(code), code), "targets": targets[code]} for code in targets])


@router.post("/detect")
async def detect(request: Request) -> Response:
    """Among the languages that are served."""
    given, office = parts(request)
    served = list(dict.fromkeys(language for pair in office.shelf.own_pairs() for language in pair.bases))
    return reply([await asyncio.to_thread(_detected, " ".join(given.texts("q")), served or ["en"])])


PROTOCOL = Protocol(
    "/libre",
    router,
    claims=lambda request: True,
    key=lambda request: request.state.given.get("api_key"),
    failure=lambda status, message: reply({"error": message}, {401: 403, 503: 500}.get(status, status)),
)
