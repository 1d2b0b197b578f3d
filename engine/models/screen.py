"""An output layer of half the size, for int8: a product of low rank screens the vocabulary, and the best are rescored.

After Shim et al. (2017), "SVD-softmax". Here the factors are fitted to the decoder's states, not to the weights
alone, which would miss the best token a hundred times as often.
"""

import torch
from torch import Tensor, nn

from engine.models.runtime import chain
from engine.models.spec import TOP
from engine.models.transformer import Network

_RESCORED = 48
_LEAST_VOCABULARY = 16_000
_SENTENCES, _LENGTH = 128, 24
_SHRINKAGE = 0.05
_MOST_MISSES = 0.04
"""On random tokens. t5-small misses 1.4% there, and under 0.1% in translations."""


class Screen(nn.Module):
    """Beyond the rescored tokens, log-probabilities are estimates, and their mass is left out of the normaliser."""

    def __init__(self, head: nn.Linear, states: Tensor) -> None:
        super().__init__()
        weights, moments = head.weight - head.weight.mean(0), states.T.double() @ states.double() / len(states)
        root = torch.linalg.cholesky(moments + torch.diag(_SHRINKAGE * states.var(0) + 1e-6 * moments.diag().mean()))
        whitened = weights @ root.float()
        strengths, axes = torch.linalg.eigh(whitened.T @ whitened)
        rank = len(moments) // 2
        balance = (strengths[-rank:] / strengths[-1]) ** 0.25  # so that int8 rounds both factors equally well
        self.down = nn.Buffer(root.inverse().T.float() @ axes[:, -rank:] * balance)
        self.up = nn.Buffer(whitened @ axes[:, -rank:] / balance)
        self.weights, self.bias = nn.Buffer(weights), head.bias

    def forward(self, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        estimates = nn.functional.linear(state @ self.down, self.up, self.bias)
        tokens = estimates.topk(_RESCORED, sorted=False).indices
        logits = (nn.functional.embedding(tokens, self.weights) @ state[..., None]).squeeze(-1)
        if self.bias is not None:
            logits = logits + self.bias[tokens]
        normaliser = logits.logsumexp(-1, keepdim=True)
        top, places = logits.topk(TOP)
        return estimates.scatter(-1, tokens, logits) - normaliser, top - normaliser, tokens.gather(-1, places)


def _sample_states(network: Network) -> Tensor:
    """On random tokens, which serve nearly as well as text, and need no language. Low ids are the common ones.

    Every other target copies its source, so that the model is also seen being sure of rare tokens.
    """
    chance, encoder, step = torch.Generator().manual_seed(0), network.encoder, network.step
    source, target = (
        (len(stack.embedding) ** torch.rand(_SENTENCES, _LENGTH, generator=chance))
        .long()
        .clip(max=len(stack.embedding) - 1)
        for stack in (encoder.stack, step.stack)
    )
    target[::2, 1:] = source[::2, :-1].clip(max=len(step.stack.embedding) - 1)
    cross = encoder(source, padding := torch.zeros(_SENTENCES, 1, 1, _LENGTH))
    distances = torch.from_numpy(chain(_LENGTH)).expand(_SENTENCES, -1, -1)
    return step.read(target, distances, padding, cross, [cross[1][:, :, :0]] * len(cross))[1].flatten(0, 1)


def fitted_screen(network: Network) -> Screen | None:
    """None where the vocabulary is small, or where it misses the best token on states that it was not fitted to."""
    if len((head := network.step.head).weight) < _LEAST_VOCABULARY:
        return None
    states = _sample_states(network)
    screen, checked = Screen(head, states[len(states) // 4 :]), states[: len(states) // 4].split(64)
    misses = torch.cat([screen(each)[2][:, 0] != head(each).argmax(-1) for each in checked])
    return screen if misses.float().mean() <= _MOST_MISSES else None
