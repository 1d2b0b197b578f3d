"""Apertium, as OmegaT's connector speaks it."""

from fastapi import APIRouter, Request, Response

from engine.errors import InputError
from workbench.server.protocols.base import Protocol, parts, path_of, reply

router = APIRouter()


def _answer(data: object, status: int = 200, details: str | None = None) -> Response:
    """Always HTTP 200: OmegaT shows anything else as a missing server."""
    return reply({"responseStatus": status, "responseData": data, "responseDetails": details})


@router.api_route("/translate", methods=["GET", "POST"])
async def translate(request: Request) -> Response:
    given, office = parts(request)
    source, _, target = given.required("langpair").partition("|")
    if not (source and target):
        raise InputError("Write langpair as en|de.")
    (draft,) = await office.translate(office.wanted(source, target, given.optional("memory")), [given.text("q")])
    return _answer({"translatedText": draft})


@router.get("/listpairs")
async def list_pairs(request: Request) -> Response:
    pairs = parts(request)[1].shelf.own_pairs()
    return _answer([{"sourceLanguage": pair.source, "targetLanguage": pair.target} for pair in pairs])


PROTOCOL = Protocol(
    "/apertium",
    router,
    claims=lambda request: "langpair" in request.state.given or path_of(request) == "/listpairs",
    key=lambda request: request.state.given.get("key"),
    failure=lambda status, message: _answer(None, status, message),
)
