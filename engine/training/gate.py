"""Fitting the gate of `auto` on documents that are replayed with their references."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch

from engine.encoding import force, lessons_of, passages_of
from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.datastore import Datastore
from engine.memory.entry import Pair
from engine.models.runtime import Model
from engine.policies.base import Batch
from engine.policies.evidence import Witness
from engine.policies.gate import judge
from engine.progress import Progress, silent

ROWS = 400
"""Of one document. Rows before the last so many play an imported memory."""
STEPS = 5000
_UNRELATED_SHARE = 0.25
_INPUTS = ("about_neighbours", "usable", "about_candidates", "distinct", "log_probs", "holds", "refused")
_SUMMARY, _HIDDEN, _BATCH = 32, 64, 256

Examples = dict[str, np.ndarray]


@dataclass(frozen=True)
class Replay:
    model: Model
    pair: LanguagePair
    rows: Sequence[Pair]
    unrelated: Sequence[Pair] = ()
    """Met in between and never learnt, so that the gate also learns to stay out."""


def _examples(replay: Replay, progress: Progress) -> Iterator[Examples]:
    model, chance = replay.model, random.Random(len(replay.rows))
    datastore = Datastore(model.spec.key_width)
    for number, row in enumerate(replay.rows[:-ROWS]):
        for passage in passages_of(model, lessons_of(model, replay.pair, row.source, row.target)):
            datastore.add(number, passage, confirmed=False)
        progress("Loading a memory", number + 1, len(replay.rows) - ROWS)
    rows = [(row, True) for row in replay.rows[-ROWS:]]
    for row in chance.sample(replay.unrelated, min(len(replay.unrelated), int(_UNRELATED_SHARE * len(rows)))):
        rows.insert(chance.randint(1, len(rows)), (row, False))
    for number, (row, is_learnt) in enumerate(rows):
        for lesson in lessons_of(model, replay.pair, row.source, row.target):
            (step,) = force(model, [lesson])
            passage = lesson.passage(model, step)
            if len(datastore):
                query = lesson.query(Batch(model, datastore, [lesson.sentence.source]), step)
                evidence = Witness(query.batch).gather(query, stretch=1.3 ** chance.uniform(-1, 1))
                found = {name: getattr(evidence, name) for name in _INPUTS}
                yield {
                    name: each.astype(np.float16) if each.ndim == 3 and each.dtype != bool else each
                    for name, each in found.items()
                } | {
                    "right": (evidence.candidates == lesson.target[:, None]) & evidence.distinct,
                    "own": passage.positions["log_prob"],
                }
            if is_learnt:
                datastore.add(number, passage, confirmed=True)
        progress("Replaying a document", number + 1, len(rows))


def _joined(parts: Sequence[Examples]) -> Examples:
    if not parts:
        raise InputError("There is too little text to train on: a document needs two rows or more.")
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def collect(replay: Replay, progress: Progress = silent) -> Examples:
    """The evidence at each target position, and which candidate was right."""
    return _joined(list(_examples(replay, progress)))


def _initial_weights(examples: Examples) -> dict[str, torch.Tensor]:
    shapes = {
        "neighbour": (examples["about_neighbours"].shape[-1], 48),
        "summary": (48, _SUMMARY),
        "trust": (_SUMMARY, 1),
        "candidate": (examples["about_candidates"].shape[-1] + 2 * _SUMMARY + 2, _HIDDEN),
        "context": (_SUMMARY, _HIDDEN),
        "hidden": (_HIDDEN, 32),
        "verdict": (32, 2),
    }
    weights = {}
    for name, (inputs, outputs) in shapes.items():
        weights[f"{name}.weight"] = (2 * torch.rand(inputs, outputs) - 1) * inputs**-0.5
        weights[f"{name}.bias"] = torch.zeros(outputs)
    return {name: each.requires_grad_() for name, each in weights.items()}


def fit(collected: Sequence[Examples], out: Path, steps: int = STEPS, progress: Progress = silent) -> None:
    """Maximise the mixture's likelihood of the references. The same examples give the same weights."""
    examples = _joined(collected)
    tensors = {name: torch.from_numpy(each) for name, each in examples.items()}
    torch.manual_seed(0)
    weights = _initial_weights(examples)
    optimiser = torch.optim.AdamW(weights.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    for step in range(steps):
        rows = torch.randint(len(examples["own"]), (_BATCH,))
        batch = SimpleNamespace(**{name: each[rows].float() for name, each in tensors.items()})
        verdict = judge(weights, batch, torch)
        mass = torch.where(batch.right.any(1), ((verdict.model + verdict.memory) * batch.right).sum(1), batch.own.exp())
        optimiser.zero_grad()
        (-(mass / verdict.total + 1e-8).log().mean()).backward()
        torch.nn.utils.clip_grad_norm_(list(weights.values()), 1.0)
        optimiser.step()
        schedule.step()
        progress("Fitting the gate", step + 1, steps)
    with out.open("wb") as file:
        np.savez(
            file,
            allow_pickle=False,
            **{name: each.detach().numpy().astype(np.float16) for name, each in weights.items()},
        )
