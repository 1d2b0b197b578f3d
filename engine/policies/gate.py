"""The gate: a small network that weighs the model's candidates against the neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from engine.arrays import Array
from engine.errors import InputError

SHIPPED = Path(__file__).with_name("gate.npz")
LAYERS = ("neighbour", "summary", "trust", "candidate", "context", "hidden", "verdict")


@dataclass(frozen=True)
class Verdict:
    """Unnormalised masses. The probability of a candidate is (model + memory) / total."""

    model: Array  # [rows, candidates], the model's own, pushed up or down by remembered errors
    memory: Array  # [rows, candidates], the neighbours' votes
    rest: Array  # [rows], the model's for all other tokens
    votes: Array  # [rows, candidates, k], each neighbour's part in the memory's mass

    @property
    def total(self) -> Array:
        return self.model.sum(1) + self.memory.sum(1) + self.rest


def judge(weights: Mapping[str, Array], evidence: Any, xp: Any = np) -> Verdict:
    """`evidence` has the fields of `Evidence`; `xp` is numpy or torch."""

    def layer(name: str, x: Array) -> Array:
        flat = x.reshape(-1, x.shape[-1]) @ weights[f"{name}.weight"] + weights[f"{name}.bias"]
        return flat.reshape(*x.shape[:-1], -1)

    each = layer("summary", layer("neighbour", evidence.about_neighbours).clip(min=0)).clip(min=0)  # [rows, k, H]
    trust = xp.exp(layer("trust", each)[..., 0].clip(-20, 20)) * evidence.usable
    trust = (trust / (trust.sum(1)[:, None] + 1e-12))[:, None, :]  # [rows, 1, k]
    votes = evidence.holds * trust  # [rows, candidates, k]
    share = votes.sum(2)[..., None]
    backing, refusals = votes @ each / (share + 1e-4), (evidence.refused * trust) @ each
    about = xp.concatenate([evidence.about_candidates, backing, refusals, share, xp.log(share + 1e-4) / 5], axis=2)
    hidden = layer("hidden", (layer("candidate", about) + layer("context", trust @ each)).clip(min=0)).clip(min=0)
    verdict = layer("verdict", hidden).clip(-15, 12)
    own = xp.exp(evidence.log_probs) * evidence.distinct
    return Verdict(
        model=own * xp.exp(verdict[..., 0]),
        memory=share[..., 0] * evidence.distinct * xp.exp(2 * verdict[..., 1] - 2),
        rest=(1 - own.sum(1)).clip(min=0),
        votes=votes,
    )


@cache
def read_weights(path: Path) -> dict[str, Array]:
    try:
        with np.load(path) as file:
            return {
                name: file[name].astype(np.float32) for each in LAYERS for name in (f"{each}.weight", f"{each}.bias")
            }
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is not a file of weights that `emenda train auto` wrote.") from error
