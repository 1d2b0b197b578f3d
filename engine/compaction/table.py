"""The ways to compact, by name."""

from collections.abc import Sequence

from engine.compaction.base import Method
from engine.compaction.linear import pca, svd
from engine.compaction.merge import merge
from engine.compaction.pck import pck
from engine.compaction.plac import plac
from engine.errors import InputError

METHODS: dict[str, Method] = {"pca": pca, "svd": svd, "pck": pck, "merge": merge, "plac": plac}
_PROJECTING = {"pca", "svd", "pck"}


def check_methods(names: Sequence[str]) -> list[str]:
    known = list(dict.fromkeys(name.strip().lower() for name in names))
    if unknown := [name for name in known or [""] if name not in METHODS]:
        raise InputError(f"There is no method '{unknown[0]}'. Choose from: {', '.join(METHODS)}.")
    if len(_PROJECTING.intersection(known)) > 1:
        raise InputError("pca, svd and pck each choose the space of the keys, so only one of them can be used.")
    return known
