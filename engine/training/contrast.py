"""Contrastive training of a projection in which keys of one token lie together. CLKNN and PCK share it."""

import numpy as np
import torch

from engine.arrays import Floats, Ints
from engine.errors import InputError
from engine.memory.index import clusters_of
from engine.memory.space import Projection
from engine.progress import Progress

_STEPS, _BATCH = 800, 512
_TEMPERATURE = 0.1
_CLUSTER_SIZE = 8
_LEAST_KEYS = 200


def token_clusters(keys: Floats, tokens: Ints) -> Ints:
    """A number for each key: keys that share it have one token, and lie close together."""
    clusters, order, count = np.empty(len(keys), np.int64), tokens.argsort(kind="stable"), 0
    for rows in np.split(order, np.flatnonzero(np.diff(tokens[order])) + 1):
        parts = min(-(-len(rows) // _CLUSTER_SIZE), 256)
        clusters[rows], count = count + clusters_of(keys[rows], parts), count + parts
    return clusters


def fit(keys: Floats, tokens: Ints, width: int, progress: Progress) -> Projection:
    """In-batch InfoNCE: a key must pick out its cluster's centroid from those of other tokens."""
    if len(keys) < _LEAST_KEYS:
        raise InputError(f"This training needs {_LEAST_KEYS} stored keys or more: some twenty sentences.")
    chance, clusters = np.random.default_rng(0), np.unique(token_clusters(keys, tokens), return_inverse=True)[1]
    members, groups = torch.from_numpy(keys), torch.from_numpy(clusters)
    sizes = torch.bincount(groups)[:, None]
    sums = torch.zeros(len(sizes), keys.shape[1]).index_add_(0, groups, members)
    usable = np.flatnonzero((sizes[groups, 0] > 1).numpy()) if sizes.max() > 1 else np.arange(len(keys))
    mean, scale, hidden = members.mean(0), 1 / float(members.std(0).mean()), max(2 * width, keys.shape[1] // 2)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        first, last = torch.nn.Linear(keys.shape[1], hidden), torch.nn.Linear(hidden, width)

    def project(x: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(last(first((x - mean) * scale).tanh()).tanh())

    steps = min(_STEPS, max(50, 10 * len(keys) // _BATCH))
    optimiser = torch.optim.Adam([*first.parameters(), *last.parameters()])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps, pct_start=0.1)
    for step in range(steps):
        rows = chance.choice(usable, _BATCH)
        chosen = members[torch.from_numpy(rows)]
        own = torch.from_numpy(clusters[rows])
        others = (sums[own] - chosen) / (sizes[own] - 1).clip(min=1)
        is_same_token = torch.from_numpy((tokens[rows, None] == tokens[rows]) & ~np.eye(_BATCH, dtype=bool))
        scores = (project(chosen) @ project(others).T / _TEMPERATURE).masked_fill(is_same_token, -1e4)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores, torch.arange(_BATCH)).backward()
        optimiser.step()
        schedule.step()
        progress("Fitting the projection", step + 1, steps)
    with torch.no_grad():
        layers = (first.weight.T * scale, first.bias - first.weight @ mean * scale), (last.weight.T, last.bias)
    return Projection(tuple((np.ascontiguousarray(w.detach().numpy()), b.detach().numpy()) for w, b in layers))
