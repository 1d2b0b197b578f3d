"""The encoder and the decoder step, as torch modules that each architecture fills with its weights.

Axes: B batch, S source tokens, N new target tokens, T target tokens so far with the new ones,
H heads, E head width, D model width, V vocabulary.
"""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from engine.models.spec import HIDDEN, MAX_TOKENS, TOP


def fuse(*layers: nn.Linear, first_scale: float = 1.0) -> nn.Linear:
    """Join projections of one input into one product. `first_scale` folds in the query's scaling."""
    scales = [first_scale] + [1.0] * (len(layers) - 1)
    pairs = list(zip(layers, scales, strict=True))
    fused = nn.Linear(1, 1, bias=False)
    fused.weight = nn.Parameter(torch.cat([layer.weight * scale for layer, scale in pairs]))
    if layers[0].bias is not None:
        fused.bias = nn.Parameter(torch.cat([layer.bias * scale for layer, scale in pairs]))
    return fused


def split_heads(x: Tensor, heads: int, parts: int) -> Sequence[Tensor]:
    """[B, N, parts·H·E] to `parts` tensors of [B, H, N, E]."""
    x = x.unflatten(-1, (parts * heads, -1)).transpose(1, 2)
    return x.split(heads, dim=1) if parts > 1 else [x]


def merge_heads(x: Tensor) -> Tensor:
    """[B, H, N, E] to [B, N, H·E]."""
    return x.transpose(1, 2).flatten(2)


class Sublayer(nn.Module):
    """A residual block that normalises before its work (T5) or after it (Marian)."""

    def __init__(self, first: nn.Module, last: nn.Module, norm: nn.Module, pre_norm: bool) -> None:
        super().__init__()
        self.first, self.last = first, last
        self.before: nn.Module = norm if pre_norm else nn.Identity()
        self.after: nn.Module = nn.Identity() if pre_norm else norm

    def enter(self, x: Tensor) -> Tensor:
        return cast(Tensor, self.first(self.before(x)))

    def leave(self, x: Tensor, work: Tensor) -> Tensor:
        return cast(Tensor, self.after(x + self.last(work)))


class Positions(nn.Module):
    """How a stack knows word order: vectors added to tokens, a bias on attention, or both."""

    def __init__(self, vectors: Tensor | None, bias: Tensor) -> None:
        """`vectors` is [position, D]. `bias` is [distance, H or 1], and its rows end at distance MAX_TOKENS - 1."""
        super().__init__()
        self.vectors = None if vectors is None else nn.Buffer(vectors)
        self.bias = nn.Buffer(bias)

    def place(self, x: Tensor, distances: Tensor) -> Tensor:
        """A token's position is its distance from the first token."""
        return x if self.vectors is None else x + nn.functional.embedding(distances[:, :, 0], self.vectors)

    def attention_bias(self, distances: Tensor) -> Tensor:
        """[B, N, T] to [B, H or 1, N, T]."""
        return nn.functional.embedding(distances + (len(self.bias) - MAX_TOKENS), self.bias).permute(0, 3, 1, 2)


def causal(bias: Tensor) -> Tensor:
    """Put a first row on a decoder's bias, so that the distance -1 hides a token."""
    return torch.cat([torch.full_like(bias[:1], HIDDEN), bias])


class Stack(nn.Module):
    def __init__(
        self,
        embedding: Tensor,
        positions: Positions,
        layers: Sequence[Sequence[Sublayer]],
        final_norm: nn.Module,
        heads: int,
    ) -> None:
        super().__init__()
        self.embedding = nn.Parameter(embedding)
        self.positions, self.final_norm, self.heads = positions, final_norm, heads
        self.sublayers = nn.ModuleList(sublayer for layer in layers for sublayer in layer)
        self.layers = layers

    def embed(self, tokens: Tensor, distances: Tensor) -> Tensor:
        return self.positions.place(nn.functional.embedding(tokens, self.embedding), distances)


class Encoder(nn.Module):
    """Reads a source once, and returns what the decoder's cross-attention needs of it."""

    def __init__(self, stack: Stack, cross_projections: Sequence[nn.Linear], cross_heads: int) -> None:
        super().__init__()
        self.stack, self.cross_projections, self.cross_heads = stack, nn.ModuleList(cross_projections), cross_heads
        self.adapters = nn.ModuleList(nn.Identity() for _ in range(len(stack.layers) + 1))
        """Room for UDA's, after the embedding and after each layer."""

    def forward(self, tokens: Tensor, padding: Tensor) -> list[Tensor]:
        """tokens [B, S] and additive padding [B, 1, 1, S] to keys [B, H, E, S] and values [B, H, S, E] per layer."""
        stack = self.stack
        order = torch.arange(tokens.shape[1], device=tokens.device)
        distances = (order[:, None] - order[None, :])[None]  # [1, S, S]
        x = self.adapters[0](stack.embed(tokens, distances))
        bias = stack.positions.attention_bias(distances) + padding
        for i, (attention, feed_forward) in enumerate(stack.layers, 1):
            query, key, value = split_heads(attention.enter(x), stack.heads, 3)
            x = attention.leave(x, merge_heads((query @ key.transpose(2, 3) + bias).softmax(-1) @ value))
            x = self.adapters[i](feed_forward.leave(x, feed_forward.enter(x)))
        x = stack.final_norm(x)
        cross = []
        for projection in self.cross_projections:
            key, value = split_heads(projection(x), self.cross_heads, 2)
            cross += [key.transpose(2, 3), value]
        return cross


class DecoderStep(nn.Module):
    """Takes any number of new tokens. It serves drafting, teacher forcing and, as a tree, beams."""

    def __init__(self, stack: Stack, head: nn.Linear) -> None:
        super().__init__()
        self.stack, self.head = stack, head
        self.screen: nn.Module | None = None
        """Does the work of `rank` in less time, and almost exactly."""

    def rank(self, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The log-probabilities of all tokens, then those of the best, and the best tokens."""
        log_probs = self.head(state).float().log_softmax(-1)
        return log_probs, *log_probs.topk(TOP)

    def forward(
        self, tokens: Tensor, distances: Tensor, padding: Tensor, cross: list[Tensor], past: list[Tensor]
    ) -> list[Tensor]:
        """`distances` [B, N, T] says how far behind each new token each token stands, or -1 if it is hidden from it.

        Returns the tensors that `spec.STEP_OUTPUTS` names, then the grown `past`, each [B, H, T, E].
        """
        knn_key, state, looks, present = self.read(tokens, distances, padding, cross, past)
        length = knn_key.float().square().sum(-1, keepdim=True).sqrt()
        alignment = torch.cat(looks[len(looks) // 2 :], 1).mean(1)  # the lower layers hardly align words
        return [*(self.screen or self.rank)(state), knn_key / length, length, state, alignment, *present]

    def read(
        self, tokens: Tensor, distances: Tensor, padding: Tensor, cross: list[Tensor], past: list[Tensor]
    ) -> tuple[Tensor, Tensor, list[Tensor], list[Tensor]]:
        """All but the output layer: the last feed-forward block's input, the final state, attention, the cache."""
        stack = self.stack
        x = stack.embed(tokens, distances)
        bias = stack.positions.attention_bias(distances)
        present, looks = [], []
        for i, (attention, cross_attention, feed_forward) in enumerate(stack.layers):
            query, key, value = split_heads(attention.enter(x), stack.heads, 3)
            key, value = torch.cat([past[2 * i], key], 2), torch.cat([past[2 * i + 1], value], 2)
            present += [key, value]
            x = attention.leave(x, merge_heads((query @ key.transpose(2, 3) + bias).softmax(-1) @ value))
            (query,) = split_heads(cross_attention.enter(x), stack.heads, 1)
            looks.append((query @ cross[2 * i] + padding).softmax(-1))  # [B, H, N, S]
            x = cross_attention.leave(x, merge_heads(looks[-1] @ cross[2 * i + 1]))
            knn_key = feed_forward.before(x)
            x = feed_forward.leave(x, feed_forward.first(knn_key))
        return knn_key, stack.final_norm(x), looks, present


class Network(nn.Module):
    def __init__(self, encoder: Encoder, step: DecoderStep, facts: dict[str, Any]) -> None:
        """`facts` are what the vocabulary needs to know and only the weights, or transformers, could tell."""
        super().__init__()
        self.encoder, self.step, self.facts = encoder, step, facts
