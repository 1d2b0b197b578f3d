"""Fast kNN-MT (Meng et al. 2022): search only the rows that are aligned to this source's tokens, in like contexts."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints, unit
from engine.memory.datastore import Neighbours
from engine.memory.index import Index
from engine.models.batching import like_lengths
from engine.models.runtime import Model, source_batch
from engine.retrieval.base import Request, Retriever, Shortlist, by_sentence

_OCCURRENCES = 64
_WIDTH = 128
_BATCH_TOKENS = 1500


def contexts(model: Model, sources: Sequence[Ints]) -> list[Floats]:
    """A unit vector for each text token: a part of the encoder's state, as the last decoder layer reads it."""
    prompt, found = model.vocabulary.prompt, dict[int, Floats]()
    for batch in like_lengths([len(each) + len(prompt) + 1 for each in sources], _BATCH_TOKENS):
        framed = [np.array([*prompt, *sources[i], model.vocabulary.end]) for i in batch]
        values = model.encode(*source_batch(framed))[-1]
        values = values if isinstance(values, np.ndarray) else values.float().cpu().numpy()
        states = values.transpose(0, 2, 1, 3).reshape(len(batch), values.shape[2], -1)[:, len(prompt) :, :_WIDTH]
        states = unit(states)
        found |= {i: own[: len(sources[i])] for i, own in zip(batch, states, strict=True)}
    return [found[i] for i in range(len(sources))]


class Fast(Retriever):
    """A row's alignment is the source token that the model attended to when it read the entry."""

    def _focus_contexts(self, rows: slice) -> Floats:
        records = self.datastore.index.records[rows]
        passages, places = np.unique(records["passage"], return_inverse=True)
        found = contexts(self.model, [self.datastore.source(each) for each in passages.tolist()])
        return np.array([found[place][focus] for place, focus in zip(places, records["focus"], strict=True)])

    @cached_property
    def stored_contexts(self) -> Index:
        return self.datastore.shadow("contexts", self._focus_contexts)

    def occurrences(self) -> Iterator[list[tuple[int, Floats, Ints]]]:
        """For each sentence, each of its tokens that rows are aligned to: the token, its context, and those rows."""
        anchors, texts = self.datastore.index.records["anchor"].copy(), [each.text_tokens for each in self.sources]
        for tokens, states in zip(texts, contexts(self.model, texts), strict=True):
            found = (
                (token, state, np.flatnonzero(anchors == token)) for token, state in zip(tokens, states, strict=True)
            )
            yield [each for each in found if len(each[2])]

    def _closest(self, context: Floats, rows: Ints) -> Ints:
        if len(rows) <= _OCCURRENCES:
            return rows
        closest: Ints = rows[np.argpartition(-self.stored_contexts.vectors(rows) @ context, _OCCURRENCES)]
        return closest[:_OCCURRENCES]

    @cached_property
    def _shortlists(self) -> list[Shortlist]:
        chosen = ([self._closest(*each[1:]) for each in tokens] for tokens in self.occurrences())
        return [Shortlist(self.datastore, np.unique(np.concatenate([np.zeros(0, int), *rows]))) for rows in chosen]

    def search(self, request: Request) -> Neighbours:
        found = Neighbours.absent(len(request.keys), request.k)
        for sentence, own in by_sentence(request):
            found.put(own, self._shortlists[sentence].search(request.keys[own], request.k))
        return found
