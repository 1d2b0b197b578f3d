"""The policies by name."""

from engine.errors import InputError
from engine.policies.adaptive import Adaptive
from engine.policies.auto import Auto
from engine.policies.base import Policy
from engine.policies.clknn import Clknn
from engine.policies.kok import KoK
from engine.policies.kster import Kster
from engine.policies.robust import Robust
from engine.policies.sk import Sk
from engine.policies.vanilla import Vanilla

POLICIES: dict[str, type[Policy]] = {
    "auto": Auto,
    "none": Policy,
    "vanilla": Vanilla,
    "kok": KoK,
    "adaptive": Adaptive,
    "robust": Robust,
    "kster": Kster,
    "sk": Sk,
    "clknn": Clknn,
}


def check_policy(name: str) -> str:
    if (known := name.strip().lower()) not in POLICIES:
        raise InputError(f"There is no policy '{name}'. Choose from: {', '.join(POLICIES)}.")
    return known


def untrained(name: str, memory: str) -> InputError:
    return InputError(
        f"The policy {name} has not been trained for this memory and model. Run: emenda train {name} --memory {memory}"
    )
