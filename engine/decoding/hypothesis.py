"""A translation in the making, with the evidence for each of its tokens."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.arrays import Floats, Ints
from engine.policies.base import Proposal


class Moment(NamedTuple):
    """What is worth keeping of one step: all but the model's whole distribution."""

    proposal: Proposal
    top_tokens: Ints
    top_log_probs: Floats
    attention: Floats


class Choice(NamedTuple):
    token: int
    log_prob: float
    moment: Moment
    row: int

    @property
    def attention(self) -> Floats:
        attention: Floats = self.moment.attention[self.row]
        return attention

    @property
    def from_memory(self) -> float:
        """The share of its probability that the neighbours supplied."""
        proposal = self.moment.proposal
        return float(proposal.from_memory[self.row][proposal.tokens[self.row] == self.token].max(initial=0))

    @property
    def witness(self) -> int | None:
        """The nearest entry that has it, if the memory gave most of its probability."""
        if not (found := self.moment.proposal.neighbours) or self.from_memory <= 0.5:
            return None
        records = found.records[self.row]
        return next(iter(records["entry"][records["token"] == self.token].tolist()), None)

    @property
    def overrules_model(self) -> bool:
        return bool(self.token != self.moment.top_tokens[self.row, 0])


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: tuple[int, ...] = ()
    choices: tuple[Choice, ...] = ()
    score: float = 0.0
    unspelt: str = ""
    """Typed text that its next tokens must spell."""

    def extended(self, choice: Choice, spelling: str = "") -> Hypothesis:
        return Hypothesis(
            (*self.tokens, choice.token),
            (*self.choices, choice),
            self.score + choice.log_prob,
            self.unspelt[len(spelling) :],
        )

    @property
    def mean_score(self) -> float:
        return self.score / max(len(self.tokens), 1)
