"""Fitting UDA's adapters: a translation, read in place of its source, should give the keys that the source gives."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from engine.arrays import Floats, Ints, pad
from engine.encoding import forced, lessons_of
from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory import weights as stored
from engine.memory.entry import Pair
from engine.memory.memory import Memory
from engine.models.adapters import add_adapters
from engine.models.batching import like_lengths
from engine.models.catalogue import load_network
from engine.models.eager import fast_arithmetic
from engine.models.runtime import Model, chain, source_batch
from engine.models.transformer import Network
from engine.progress import Progress

MOST_PAIRS, LEAST_PAIRS = 50_000, 20
_BATCH_TOKENS, _LONGEST = 400, 100
_RATE, _WARM_UP, _DECAY = 1e-3, 0.03, 0.1


@dataclass(frozen=True)
class Fit:
    pairs: int
    copy_distance: float
    distance: float
    """Mean squared distances from the true keys, without and with the adapters, on pairs that were kept aside."""


@dataclass(frozen=True)
class _Example:
    copy: Ints
    inputs: Ints
    keys: Floats


def _examples(model: Model, pair: LanguagePair, pairs: Sequence[Pair], progress: Progress) -> list[_Example]:
    lessons = [lesson for each in pairs for lesson in lessons_of(model, pair, each.source, each.target)]
    lessons, vocabulary, examples = [each for each in lessons if len(each.target) <= _LONGEST], model.vocabulary, []
    for i, keys in forced(model, lessons, lambda _, step: step.keys.astype(np.float16)):
        copy = np.array(vocabulary.read(lessons[i].text)[0][: model.spec.max_tokens])
        inputs = vocabulary.readable(np.array([vocabulary.start, *lessons[i].target[:-1]]))
        examples.append(_Example(copy, inputs, keys))
        progress("Reading the pairs", len(examples), len(lessons))
    if len(examples) < LEAST_PAIRS:
        raise InputError(f"The adapters need {LEAST_PAIRS} sentences at the very least; some thousands are better.")
    return examples


def _batches(examples: Sequence[_Example]) -> list[list[_Example]]:
    return [
        [examples[i] for i in each] for each in like_lengths([len(each.inputs) for each in examples], _BATCH_TOKENS)
    ]


def _distances(model: Model, network: Network, batch: Sequence[_Example]) -> torch.Tensor:
    lead = [] if model.vocabulary.lead is None else [model.vocabulary.lead]
    inputs = pad([[*lead, *each.inputs] for each in batch], -1)
    tokens, padding, inputs_, order, wanted = (
        torch.as_tensor(each, device=model.device)
        for each in (
            *source_batch([each.copy for each in batch]),
            inputs,
            chain(inputs.shape[1])[None],
            np.vstack([each.keys for each in batch]),
        )
    )
    with fast_arithmetic(model.device):
        cross = network.encoder(tokens, padding)
        nothing = [cross[1][:, :, :0]] * len(cross)
        keys = network.step.read(inputs_.clip(min=0), order, padding, cross, nothing)[0]
    keys = keys[:, len(lead) :][inputs_[:, len(lead) :] >= 0].float()
    return (torch.nn.functional.normalize(keys, dim=-1) - wanted).square().sum(-1)


def train(memory: Memory, model: Model, pairs: Sequence[Pair], minutes: float, progress: Progress) -> Fit:
    """The learning rate follows the clock, so that any machine finishes in the time given."""
    chance = random.Random(0)
    examples = _examples(model, memory.pair, pairs := chance.sample(pairs, min(len(pairs), MOST_PAIRS)), progress)
    chance.shuffle(examples)
    aside = min(len(examples) // 10, 100)
    checked, batches = _batches(examples[:aside]), _batches(examples[aside:])
    torch.manual_seed(0)
    network = load_network(model.name)
    adapters = add_adapters(network.encoder)
    network.to(model.device)

    @torch.no_grad()
    def check() -> float:
        return float(torch.cat([_distances(model, network, batch) for batch in checked]).mean())

    before, optimiser = check(), torch.optim.AdamW(adapters.parameters(), weight_decay=_DECAY, fused=True)
    start, seconds, waiting = time.monotonic(), 60 * minutes, list[list[_Example]]()
    while (done := (time.monotonic() - start) / seconds) < 1:
        waiting = waiting or chance.sample(batches, len(batches))
        optimiser.param_groups[0]["lr"] = _RATE * min(done / _WARM_UP + 0.01, 1 - done)
        optimiser.zero_grad()
        _distances(model, network, waiting.pop()).mean().backward()
        torch.nn.utils.clip_grad_norm_(adapters.parameters(), 1.0)
        optimiser.step()
        progress("Fitting the adapters, in seconds", int(done * seconds), int(seconds) + 1)
    weights = {name: each.half().cpu().numpy() for name, each in adapters.state_dict().items()}
    with memory.database.writing() as connection:
        stored.store(connection, stored.ADAPTERS, model.spec.fingerprint, weights)
    return Fit(len(pairs), before, check())
