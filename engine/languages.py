"""Language tags."""

import re
from dataclasses import dataclass

from engine.errors import InputError

_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*")


def normalise(tag: str) -> str:
    """`PT_br` becomes `pt-BR`."""
    lowered = tag.strip().replace("_", "-").lower()
    if not _TAG.fullmatch(lowered):
        raise InputError(f"'{tag}' is not a language tag. Use one such as en, de or pt-BR.")
    language, *rest = lowered.split("-")
    return "-".join([language, *(part.upper() if len(part) == 2 else part.title() for part in rest)])


def base(tag: str) -> str:
    return tag.partition("-")[0]


@dataclass(frozen=True)
class LanguagePair:
    source: str
    target: str

    @classmethod
    def of(cls, source: str, target: str) -> LanguagePair:
        return cls(normalise(source), normalise(target))

    @property
    def bases(self) -> tuple[str, str]:
        return base(self.source), base(self.target)

    def accepts(self, other: LanguagePair) -> bool:
        """Source regions match freely; targets differ only when both state a region, and not the same one."""
        one_is_open = base(self.target) in (self.target, other.target)
        return self.bases == other.bases and (one_is_open or self.target == other.target)

    def __str__(self) -> str:
        return f"{self.source} → {self.target}"
