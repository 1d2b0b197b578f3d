"""How often each token followed each kind of context in a memory."""

import numpy as np

from engine.arrays import Ints

CONTEXTS = ("anywhere", "after one", "after two", "after three", "for focus", "after one, for focus", "for guess")
_BITS = 22
_MIXER = np.int64(0x2545F4914F6CDD1D)
_ANY = -7
# Columns: the three tokens before, the source token in focus, the model's guess, and a constant.
_USES = np.array(
    [[0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 1], [1, 1, 0, 0, 0, 1], [1, 1, 1, 0, 0, 1], [0, 0, 0, 1, 0, 1],
     [1, 0, 0, 1, 0, 1], [0, 0, 0, 0, 1, 1]]
)  # fmt: skip
_FACTORS = (_USES * np.random.RandomState(0).randint(1, 1 << 40, _USES.shape, np.int64)).T


def contexts(history: Ints, focus: Ints, guess: Ints) -> Ints:
    """A digest of each of CONTEXTS, [rows, contexts]."""
    digests: Ints = np.column_stack([history[:, :3], focus, guess, np.ones_like(guess)]) @ _FACTORS
    return digests


class Counts:
    """A hashed table, so that all candidates of all rows are looked up at once. Rare collisions only blur a hint."""

    def __init__(self) -> None:
        self._table = np.zeros(1 << _BITS, np.int32)

    def change(self, digests: Ints, tokens: Ints, by: int) -> None:
        np.add.at(self._table, self._cells(digests, tokens[:, None]).ravel(), np.int32(by))

    def look_up(self, digests: Ints, candidates: Ints) -> tuple[Ints, Ints]:
        """Times that each candidate was seen [rows, n, contexts], and that the context was [rows, 1, contexts]."""
        found = self._table[self._cells(digests, candidates)]
        return found[:, :-1], found[:, -1:]

    @staticmethod
    def _cells(digests: Ints, tokens: Ints) -> Ints:
        with_total = np.column_stack([tokens, np.full(len(tokens), _ANY)])
        cells: Ints = ((digests[:, None, :] + with_total[:, :, None]) * _MIXER >> (64 - _BITS)) & ((1 << _BITS) - 1)
        return cells
