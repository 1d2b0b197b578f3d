"""OPUS-CAT, as its plugins for Trados, memoQ and OmegaT speak it. The model tag names a memory."""

from bisect import bisect_right
from collections import defaultdict

import regex
from fastapi import APIRouter, Request, Response

from engine import Translator
from workbench.server.protocols.base import Protocol, parts, path_of, reply

router = APIRouter(prefix="/mtrestservice")
_PIECE = regex.compile(r"\w+|\S")


def _pieces(text: str) -> tuple[list[str], list[int]]:
    """Words and marks in place of subwords, and where each begins."""
    found = list(_PIECE.finditer(text))
    spelt = ["▁" * (not each.start() or text[each.start() - 1].isspace()) + each[0] for each in found]
    return spelt, [each.start() for each in found]


def _aligned(translator: Translator, source: str, target: str) -> dict[str, object]:
    """What the plugins put tags back by."""
    (sources, ours), (targets, theirs) = _pieces(source), _pieces(target)
    links = defaultdict[int, list[int]](list)
    for one, other in translator.align(source, target):
        links[bisect_right(ours, one[0]) - 1].append(bisect_right(theirs, other[0]) - 1)
    return {
        "SegmentedSourceSentence": sources,
        "SegmentedTranslation": targets,
        "SegmentedAlignmentSourceToTarget": dict(sorted(links.items())),
    }


@router.api_route("/translatejson", methods=["GET", "POST"])
async def translate(request: Request) -> Response:
    given, office = parts(request)
    source, memory = given.text("input"), (given.optional("modelTag") or "").strip('"')  # memoQ sends the quotes
    wanted = office.wanted(given.required("srcLangCode"), given.required("trgLangCode"), memory)
    (draft,) = await office.translate(wanted, [source])
    aligned = await office.service.call(wanted, lambda translator: _aligned(translator, source, draft))
    return reply({"translation": draft, "Translation": draft} | aligned)


@router.get("/listsupportedlanguagepairs")
async def list_pairs(request: Request) -> Response:
    return reply(list(dict.fromkeys("-".join(pair.bases) for pair in parts(request)[1].shelf.own_pairs())))


PROTOCOL = Protocol(
    "/opuscat",
    router,
    claims=lambda request: path_of(request).startswith("/mtrestservice"),
    key=lambda request: request.state.given.get("tokenCode"),
    failure=lambda status, message: reply({"error": message}, status),
)
