"""A masked or causal language model, running. Labelling asks it which word fits a blank."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from engine.arrays import Floats, Ints, pad, unit
from engine.models.batching import in_streams, like_lengths, stream_count
from engine.models.checkpoint import FACTS, Checkpoint
from engine.models.graphs import session

_BATCH_TOKENS, _WASTE = 384, 24


def batches_of(texts: Sequence[Sequence[int]]) -> list[list[int]]:
    return list(like_lengths(list(map(len, texts)), _BATCH_TOKENS, waste=_WASTE))


class LanguageModel:
    def __init__(self, name: str, folder: Path, threads: int | None) -> None:
        facts = Checkpoint(name, folder).read_json(FACTS)
        self.name, self.folder, self.max_tokens = name, folder, int(facts["max_tokens"])
        self.mask: int | None = facts["mask"]
        """None for a causal model."""
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a user's "<mask>" is text
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._session, self._streams = session(folder / "reader.onnx", 1), stream_count(threads)
        self._embeddings, self._head, self._bias = (
            np.load(folder / f"{each}.npy", mmap_mode="r") for each in ("embeddings", "head", "bias")
        )

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens that the model expects before and after a text."""
        framed = self._tokenizer.encode("a")
        own = [i for i, is_special in enumerate(framed.special_tokens_mask) if not is_special]
        return framed.ids[: own[0]], framed.ids[own[-1] + 1 :]

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return [each.ids for each in self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]

    def spelling(self, token: int) -> str:
        return str(self._tokenizer.decode([token]))

    def neighbours(self, groups: Sequence[list[int]], count: int) -> tuple[Ints, Floats]:
        """For each group of tokens, those nearest to its mean among the input embeddings; and their cosines."""
        own = unit(np.array([self._embeddings[group].astype(np.float32).mean(0) for group in groups]))
        cosines = np.hstack([own @ part.astype(np.float32).T for part in np.array_split(self._embeddings, 16)])
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
        return nearest, np.take_along_axis(cosines, nearest, 1)

    def output_rows(self, tokens: Ints | slice) -> tuple[Floats, Floats]:
        """The weights [D, n] and biases that turn states into these tokens' logits."""
        return self._head[tokens].astype(np.float32).T, np.asarray(self._bias[tokens])

    def read[T](
        self, texts: Sequence[Sequence[int]], use: Callable[[list[int], Floats], Sequence[T]]
    ) -> Iterator[tuple[int, T]]:
        """Out of order. `use` gets a batch's indices and states [B, S, D], and runs on that batch's core."""

        def work(batch: list[int]) -> Sequence[T]:
            tokens = pad([texts[i] for i in batch], -1)
            feed = {"tokens": np.maximum(tokens, 0), "mask": (tokens >= 0).astype(np.int64)}
            return use(batch, self._session.run(None, feed)[0])

        return in_streams(work, batches_of(texts), self._streams)
