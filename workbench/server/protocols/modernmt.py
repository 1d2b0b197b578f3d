"""ModernMT: translation with memory hints, and memories that are made, taught and imported over HTTP."""

from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile

from engine import Entry, Pair, Selection, Translator
from engine.errors import InputError
from engine.memory.location import Place, short_name
from workbench.server.limits import Refusal
from workbench.server.protocols.base import Given, Office, Protocol, parts, path_of, reply
from workbench.server.shelf import number_of
from workbench.server.translators import MOST_OPEN, Wanted
from workbench.server.uploads import Import

router = APIRouter()
_JOB = "ModernMT"
_MARKUP = {"text/html", "text/xml", "application/xliff+xml"}


def _answer(data: object) -> Response:
    return reply({"status": 200, "data": data})


def _failure(status: int, message: str) -> Response:
    kind = HTTPStatus(status).phrase.replace(" ", "") + "Exception"
    return reply({"status": status, "error": {"type": kind, "message": message}}, status)


def _hinted(given: Given) -> list[str]:
    """The hints in their order, then the context vector's memories by weight."""
    hints = given.texts("hints") if given.get("hints") else []
    weighted = [each.partition(":") for each in (given.optional("context_vector") or "").split(",") if each]
    try:
        weighted.sort(key=lambda each: -float(each[2]))
    except ValueError as error:
        raise InputError("Write context_vector as ID:WEIGHT,ID:WEIGHT.") from error
    numbers = [*",".join(hints).split(","), *(number for number, _, _ in weighted)]
    return list(dict.fromkeys(filter(None, map(str.strip, numbers))))


@router.api_route("/translate", methods=["GET", "POST"])
async def translate(request: Request) -> Response:
    given, office = parts(request)
    texts, languages, hints = given.texts("q"), (given.optional("source"), given.required("target")), _hinted(given)
    if len(hints) > MOST_OPEN:
        raise Refusal(413, f"A request may name {MOST_OPEN} memories at most.")
    wanted = Wanted(tuple(map(office.shelf.numbered, hints)), languages) if hints else office.wanted(*languages)
    is_markup, count = given.optional("format") in _MARKUP, given.count("alt_translations")
    common = {} if languages[0] else {"detectedLanguage": await office.service.call(wanted, lambda t: t.pair.bases[0])}
    found = []
    for text, draft in zip(texts, await office.translate(wanted, texts, is_markup), strict=True):
        found.append({"translation": draft, "characters": len(text), "billedCharacters": 0, **common})
        if count and not is_markup:
            found[-1]["altTranslations"] = await office.alternatives(wanted, text, draft, count)
    return _answer(given.like("q", found))


@router.get("/translate/languages")
async def languages(request: Request) -> Response:
    pairs = parts(request)[1].shelf.own_pairs()
    return _answer(sorted({language for pair in pairs for language in (pair.source, pair.target)}))


def _memory(office: Office, place: Place) -> dict[str, Any]:
    plate = office.shelf.nameplate(place)
    name, description, date = (
        (plate.name, plate.description, plate.created) if plate else (short_name(place), None, None)
    )
    return {"id": number_of(place), "name": name, "description": description, "creationDate": date}


@router.get("/memories")
async def list_memories(request: Request) -> Response:
    office = parts(request)[1]
    return _answer([_memory(office, place) for place in office.shelf.places().values()])


@router.post("/memories")
async def create_memory(request: Request) -> Response:
    given, office = parts(request)
    return _answer(_memory(office, office.shelf.create(given.required("name"), given.optional("description"))))


@router.get("/memories/{number}")
async def get_memory(request: Request, number: str) -> Response:
    office = parts(request)[1]
    return _answer(_memory(office, office.shelf.numbered(number)))


def _job(job: Import) -> Response:
    return _answer({"id": job.id, "memory": number_of(job.place), "size": job.size, "progress": job.progress})


def _forget_others(translator: Translator, kept: Entry) -> None:
    """A unit that comes again with another source is replaced too."""
    same = translator.memory.entries(Selection(job=_JOB, segment=kept.segment))
    if others := [entry.id for entry in same if entry.id < kept.id]:
        translator.forget(*others)


@router.api_route("/memories/{number}/content", methods=["POST", "PUT"])
async def add_content(request: Request, number: str) -> Response:
    given, office = parts(request)
    place, replaces = office.shelf.numbered(number), request.method == "PUT"
    if _is_multipart(request):
        return _job(await _import(request, office, place))
    unit = given.required("tuid") if replaces else given.optional("tuid")
    wanted = Wanted((place,), (given.required("source"), given.required("target")))
    pair = Pair(
        given.required("sentence"), given.required("translation"), segment=unit, author=given.optional("author")
    )
    entry = await office.service.learn(wanted, pair, _JOB)
    if replaces:
        await office.service.call(wanted, lambda translator: _forget_others(translator, entry), writes=True)
    return _job(office.imports.note(Import(place, size=1, progress=1.0)))


async def _import(request: Request, office: Office, place: Place) -> Import:
    async with request.form(max_files=1, max_fields=8) as form:
        if not isinstance(file := form.get("tmx"), UploadFile):
            raise InputError("The file tmx is missing.")
        if (compression := form.get("compression") or None) not in (None, "gzip"):
            raise InputError("The compression must be gzip, or be left out.")
        usual = (pair.source, pair.target) if (pair := office.shelf.pair) else (None, None)
        return await office.imports.start(place, file.file, file.filename or "import.tmx", bool(compression), usual)


@router.get("/import-jobs/{name}")
async def import_job(request: Request, name: str) -> Response:
    return _job(parts(request)[1].imports.find(name))


def _is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/") and path_of(request).endswith("/content")


def _claims(request: Request) -> bool:
    has_headers = "x-http-method-override" in request.headers or "mmt-apikey" in request.headers
    return has_headers or path_of(request).startswith(("/memories", "/import-jobs"))


def _method(request: Request) -> str:
    return request.headers.get("x-http-method-override", "POST").upper() if request.method == "POST" else request.method


PROTOCOL = Protocol(
    "/modernmt", router, _claims, lambda request: request.headers.get("mmt-apikey"), _failure, _method, _is_multipart
)
