"""Guessing how a translation goes on, so that one step of the model can check several tokens."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from engine.decoding.hypothesis import Hypothesis
from engine.policies.base import Batch

_MOST = 7
_WORTH_A_ROW = 0.17
"""The chance from which a guess pays for its share of a step."""
_DOUBT = 7.0
"""The votes for whatever is not guessed."""
_LONGEST_MATCH = 4


class Guesser:
    """For a batch of one sentence. Its source, its own beginning and an earlier draft vote, and so do entries."""

    def __init__(self, batch: Batch, earlier: Sequence[int]) -> None:
        self._batch, (source,) = batch, batch.sources
        self._texts = [([*source.copies.tolist(), batch.model.vocabulary.end], 0.8), (list(earlier), 3.0)]
        self._anchors = set(source.text_tokens.tolist())
        self._view, self._is_heard = batch.views[0], False

    def _ways(self, hypothesis: Hypothesis) -> list[tuple[list[int], list[float]]]:
        """How each neighbour that had the last token went on, and its vote for each of those tokens."""
        choice = hypothesis.choices[-1]
        proposal = choice.moment.proposal
        # Where rounding depends on the guesses, a memory that has no say must not change the draft by them.
        if not self._is_heard and proposal.weight[choice.row] > 0:
            self._is_heard = True
            self._texts.append((self._view.closest_target(), 0.5))
        if not self._is_heard or not (found := proposal.neighbours):
            return []
        rows = found.rows[choice.row][found.records["token"][choice.row] == choice.token][:6]
        after = self._view.records(rows[:, None] + np.arange(1, _MOST + 1))
        return [
            (tokens, [(6 if anchor in self._anchors else 1.5) / (1 + 0.3 * rank) for anchor in anchors])
            for rank, (tokens, anchors) in enumerate(
                zip(after["token"].tolist(), after["anchor"].tolist(), strict=True)
            )
        ]

    def guess(self, hypothesis: Hypothesis) -> list[int]:
        """Always an odd number. ONNX Runtime takes rows in pairs, and rounds a row that is left over differently."""
        ways, tokens, chance = self._ways(hypothesis), list(hypothesis.tokens), 1.0
        for depth in range(_MOST):
            votes = defaultdict[int, float](float)
            for way, weights in ways:
                votes[way[depth]] += weights[depth]
            for text, weight in (*self._texts, (tokens, 0.4)):
                _look_up(tokens, text, weight, votes)
            token = max(votes, key=votes.__getitem__, default=tokens[-1])
            chance *= votes[token] / (sum(votes.values()) + _DOUBT)
            if depth % 2 and (chance < _WORTH_A_ROW or tokens[-1] == self._batch.model.vocabulary.end):
                break
            tokens.append(token)
            ways = [each for each in ways if each[0][depth] == token]
        return tokens[len(hypothesis.tokens) :]


def _look_up(tokens: list[int], text: list[int], weight: float, votes: defaultdict[int, float]) -> None:
    """Each place where `text` has the last token votes for the next, and the more so the more agree before it."""
    place = -1
    for _ in range(text.count(tokens[-1]) - (text[-1:] == tokens[-1:])):
        place, same = text.index(tokens[-1], place + 1), 1
        while same < min(_LONGEST_MATCH, place + 1, len(tokens)) and text[place - same] == tokens[-1 - same]:
            same += 1
        votes[text[place + 1]] += weight * 3**same
