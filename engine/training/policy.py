"""The one training loop of `adaptive`, `robust` and `kster`."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from engine.arrays import Array, Floats, Ints, Weights
from engine.encoding import Lesson, forced, lessons_of
from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory import weights as stored
from engine.memory.datastore import Datastore
from engine.memory.entry import Entry, Kind, Pair, searchable
from engine.memory.memory import Memory
from engine.models.runtime import Model, Step
from engine.policies.base import NEAREST, Query, Settings
from engine.policies.clknn import WIDTH, Clknn
from engine.policies.table import POLICIES
from engine.policies.trained import Sight, Trained
from engine.progress import Progress
from engine.training import contrast

MOST_PAIRS, LEAST_PAIRS = 2000, 20
_BATCH, _CHECKS, _SMOOTHING = 256, 15, 0.001
_SPARE = 32
"""More neighbours are fetched, to make up for those that are left out."""


@dataclass(frozen=True)
class Fit:
    pairs: int
    model_perplexity: float | None = None
    perplexity: float | None = None
    """Both on the tenth of the tokens that was kept out of the training. `clknn` fits no mixture, and has neither."""


@dataclass(frozen=True)
class Examples:
    sight: Sight
    target: Ints
    log_probs: Floats
    pairs: int

    def rows(self, chosen: Ints) -> Examples:
        sight = Sight(*(array[chosen] for array in self.sight.arrays()))
        return Examples(sight, self.target[chosen], self.log_probs[chosen], self.pairs)


def _without(query: Query, entries: list[int]) -> Sight:
    """As if the datastore lacked these entries. A pair that found itself there would teach blind trust."""
    found = query.nearest(NEAREST + _SPARE * bool(entries))
    is_left_out = np.isin(found.records["entry"], entries)
    order = is_left_out.argsort(1, kind="stable")[:, :NEAREST]
    neighbours, usable = query.filled(found.picked(order))
    return Sight.of(query, neighbours, usable & ~np.isin(neighbours.records["entry"], entries))


def _collect(
    policy: Trained,
    model: Model,
    pair: LanguagePair,
    datastore: Datastore,
    held: Sequence[Entry],
    pairs: Sequence[Pair],
    progress: Progress,
) -> Examples:
    """Each pair is held out: the entries that have its source are hidden from it."""
    if len(pairs) < LEAST_PAIRS or not (held or len(datastore)):
        raise InputError(
            f"Training needs entries in the memory, and {LEAST_PAIRS} translated pairs or more, there or in --pairs."
        )
    by_source = defaultdict(list)
    for entry in held:
        by_source[searchable(entry.source)].append(entry.id)
    pairs = random.Random(0).sample(pairs, min(len(pairs), MOST_PAIRS))
    lessons = [(lesson, each) for each in pairs for lesson in lessons_of(model, pair, each.source, each.target)]
    if len(lessons) < LEAST_PAIRS:
        raise InputError("These pairs have too few words to train on.")
    left_out = {id(lesson): by_source[searchable(origin.source)] for lesson, origin in lessons}

    def see(lesson: Lesson, step: Step) -> list[Array]:
        query = lesson.query(policy.batch(model, datastore, [lesson.sentence.source]), step)
        if not query.batch.has_keys:
            return []
        sight = _without(query, left_out[id(lesson)])
        sight.keys = sight.keys.astype(np.float16)
        return [lesson.target, query.model_log_probs(lesson.target[:, None])[:, 0].clip(min=-20), *sight.arrays()]

    parts: dict[int, list[np.ndarray]] = {}
    for done, (i, seen) in enumerate(forced(model, [lesson for lesson, _ in lessons], see), 1):
        parts |= {i: seen} if seen else {}
        progress("Reading the pairs", done, len(lessons))
    if len(parts) < LEAST_PAIRS:
        raise InputError("The memory has too little that bears on these pairs to train on.")
    target, log_probs, *seen = map(np.concatenate, zip(*(parts[i] for i in sorted(parts)), strict=True))
    return Examples(Sight(*seen), target, log_probs, len(pairs))


def _fit(
    policy: type[Trained], examples: Examples, datastore: Datastore, device: str, progress: Progress
) -> tuple[Weights, Fit]:
    """Maximise the mixture's likelihood, and keep the weights that did best on the last tenth of the tokens."""
    chance, size = np.random.default_rng(0), len(examples.target)
    trained_on = size - size // 10
    checked = np.array_split(np.arange(trained_on, size)[:4096], 8)

    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=device)

    def losses(batch: Examples) -> tuple[torch.Tensor, torch.Tensor]:
        """Of the right tokens, and of the rest of the vocabulary, which has only the model's share."""
        inputs = {name: tensor(each) for name, each in policy.inputs(batch.sight, datastore).items()}
        votes = policy.votes(weights, inputs, torch) * tensor(batch.sight.usable)
        rest = (1 - votes.sum(1)).clip(min=1e-6)
        right = (votes * tensor(batch.sight.tokens == batch.target[:, None])).sum(1)
        return -(right + rest * tensor(batch.log_probs).exp()).log(), -rest.log()

    width = examples.sight.keys.shape[1]
    weights = {name: tensor(each).requires_grad_() for name, each in policy.initial(width, chance).items()}
    steps = min(policy.steps, max(20 * size // _BATCH, 20 * _CHECKS))
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, policy.learning_rate, total_steps=steps, pct_start=0.1)
    least, best = np.inf, {}
    for step in range(steps):
        batch = examples.rows(chance.integers(trained_on, size=_BATCH))
        policy.perturb(batch.sight, batch.target, batch.log_probs, step / steps, chance)
        right, others = losses(batch)
        optimiser.zero_grad()
        (right + _SMOOTHING * others).mean().backward()
        torch.nn.utils.clip_grad_norm_(list(weights.values()), 1.0)
        optimiser.step()
        schedule.step()
        if (steps - 1 - step) % (steps // _CHECKS) == 0:
            with torch.no_grad():
                loss = float(torch.cat([losses(examples.rows(rows))[0] for rows in checked if len(rows)]).mean())
            if loss < least:
                least, best = loss, {name: each.detach().cpu().numpy().copy() for name, each in weights.items()}
        progress("Fitting the policy", step + 1, steps)
    unaided = -examples.log_probs[np.concatenate(checked)].mean()
    return best, Fit(examples.pairs, float(np.exp(unaided)), float(np.exp(least)))


def train(
    name: str, memory: Memory, model: Model, datastore: Datastore, pairs: Sequence[Pair] | None, progress: Progress
) -> Fit:
    """The weights go into the memory once the training is complete."""
    if issubclass(policy := POLICIES[name], Trained):
        held = [entry for entry in memory.entries() if entry.kind is not Kind.MONOLINGUAL]
        given = held if pairs is None else pairs
        examples = _collect(policy(Settings()), model, memory.pair, datastore, held, given, progress)
        weights, fit = _fit(policy, examples, datastore, model.device, progress)
    elif policy is Clknn:
        keys = datastore.index.vectors(np.arange(len(datastore)))
        weights = contrast.fit(keys, datastore.index.records["token"], WIDTH, progress).arrays()
        fit = Fit(len(np.unique(datastore.index.records["entry"])))
    else:
        raise InputError(f"The policy {name} is not trained for a memory.")
    with memory.database.writing() as connection:
        stored.store(connection, name, model.spec.fingerprint, weights)
    return fit
