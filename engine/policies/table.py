"""The policies by name."""

from engine.errors import InputError
from engine.policies.auto import Auto
from engine.policies.base import Policy
from engine.policies.kok import KoK
from engine.policies.vanilla import Vanilla

POLICIES: dict[str, type[Policy]] = {"auto": Auto, "none": Policy, "vanilla": Vanilla, "kok": KoK}


def check_policy(name: str) -> str:
    if (known := name.strip().lower()) not in POLICIES:
        raise InputError(f"There is no policy '{name}'. Choose from: {', '.join(POLICIES)}.")
    return known
