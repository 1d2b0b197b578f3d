"""Choosing two languages from a file that may have many, as TMX and TBX do."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from engine.errors import InputError
from engine.languages import base
from workbench.formats.files import Languages
from workbench.formats.xml import LANGUAGE, Element


def folded(tag: str) -> str:
    return tag.strip().lower().replace("_", "-")


def language_of(element: Element) -> str:
    return folded(element.get(LANGUAGE) or element.get("lang") or "")


def fitting(wanted: str, present: Counter[str], any_region: bool) -> list[str]:
    """The tags that may stand for `wanted`, best first: itself, the bare language, then the commonest region."""
    wanted = folded(wanted)
    kin = [tag for tag, _ in present.most_common() if base(tag) == base(wanted)]
    kin = [tag for tag in kin if any_region or wanted == base(wanted) or tag in (wanted, base(wanted))]
    return sorted(kin, key=lambda tag: (tag != wanted, tag != base(wanted)))


def _only(tags: Collection[str]) -> str | None:
    """Regions of one language are one choice if the bare language is among them."""
    bare = {base(tag) for tag in tags}
    return next(iter(tags)) if len(tags) == 1 else next(iter(bare)) if len(bare) == 1 and bare <= set(tags) else None


def choose(path: Path, wanted: Languages, stated_source: str | None, present: Counter[str]) -> tuple[str, str]:
    source, target = wanted

    def others(than: str | None) -> list[str]:
        taken = fitting(than, present, any_region=True) if than else []
        return [tag for tag in present if tag not in taken] or taken[1:]

    if stated_source and fitting(stated_source, present, True) and folded(target or "") != folded(stated_source):
        source = source or stated_source
    source = source or (_only(others(target)) if target else None)
    target = target or (_only(others(source)) if source else None)
    listed = ", ".join(sorted(present)) or "none"
    if not (source and target):
        raise InputError(f"{path} has these languages: {listed}. Choose two with --from and --to.")
    for tag in (source, target):
        if not fitting(tag, present, any_region=True):
            raise InputError(f"{path} has no text in {tag}. Its languages are: {listed}.")
    return source, target
