"""The door to labelling: sorting text by subject, with no training data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from engine.arrays import Floats, one_blas_thread, softmax
from engine.errors import InputError
from engine.labels.company import in_company
from engine.labels.corpus import Corpus
from engine.labels.knn_prompt import KnnPrompt
from engine.labels.label import Label, Verdict, labels_of
from engine.labels.method import Method
from engine.labels.npprompt import NpPrompt
from engine.labels.prompt import Prompt, Text
from engine.memory.entry import Selection, check_text
from engine.memory.memory import Memory
from engine.models.catalogue import load_language_model
from engine.progress import Progress, silent

METHODS: dict[str, type[Method]] = {"npprompt": NpPrompt, "knn-prompt": KnnPrompt}
_PLAINER = {"positive": "great", "negative": "terrible"}
"""Words that fit the prompt for moods, as reviewers would put it."""
_MOODS = {"good", "bad", *_PLAINER, *_PLAINER.values()}
_COMPANY = 8192
"""Texts that are labelled together at most."""
_OF_A_DOCUMENT, _SHOWN_WORDS = 300, 8


class Labeller:
    def __init__(self, method: Method, labels: Sequence[Label], progress: Progress = silent) -> None:
        self.method, self.labels, self.progress = method, labels, progress

    @classmethod
    def open(
        cls,
        labels: str | Iterable[str] | Mapping[str, Iterable[str]],
        *,
        method: str = "npprompt",
        model: str | None = None,
        prompt: str | None = None,
        k: int | None = None,
        corpus: Iterable[str] | Memory | None = None,
        threads: int | None = None,
        progress: Progress = silent,
    ) -> Self:
        """A corpus is for knn-prompt. Nothing of a memory's is cached, so that what is forgotten there is gone."""
        parsed = labels_of(labels)
        if not (kind := METHODS.get(method.strip().lower())):
            raise InputError(f"There is no method '{method}'. Choose from: {', '.join(METHODS)}.")
        if corpus is not None and not kind.takes_corpus:
            raise InputError("A corpus is for the method knn-prompt.")
        if k is not None and not 1 <= k <= 500:
            raise InputError("k must be from 1 to 500.")
        check_text(prompt or "")
        loaded = load_language_model(model or kind.default_model, threads=threads, progress=progress)
        if kind.takes_corpus and loaded.mask is not None:
            raise InputError(f"knn-prompt needs a causal model such as {kind.default_model}; {loaded.name} is masked.")
        is_mood = any(name.lower() in _MOODS for label in parsed for name in label.names)
        usual = KnnPrompt if loaded.mask is None else NpPrompt
        template = prompt or (usual.mood_prompt if is_mood else usual.subject_prompt)
        if is_mood and not prompt:
            parsed = [replace(each, names=tuple(_PLAINER.get(n.lower(), n) for n in each.names)) for each in parsed]
        chosen = kind(loaded, Prompt(template, loaded), parsed, k or kind.default_k)
        if isinstance(chosen, KnnPrompt) and corpus is not None:
            texts = (entry.source for entry in corpus.entries()) if isinstance(corpus, Memory) else corpus
            chosen.use(Corpus.read(loaded, texts, not isinstance(corpus, Memory), progress))
        return cls(chosen, parsed, progress)

    def label(self, text: Text, words: bool = False) -> Verdict:
        return self.label_many([text], words)[0]

    def label_many(self, texts: Iterable[Text], words: bool = False, alone: bool = False) -> list[Verdict]:
        """In order. Similar texts inform each other, unless each is to be judged `alone`."""
        texts, verdicts = list(texts), dict[Text, Verdict]()
        for part, scores, evidence in self._judged(texts, alone):
            verdicts |= {text: self._verdict(scores[i], evidence[i] if words else None) for i, text in enumerate(part)}
        return [verdicts.get(text, Verdict("", {}, {})) for text in texts]

    def _judged(self, texts: Iterable[Text], alone: bool = False) -> Iterator[tuple[list[Text], Floats, Floats]]:
        """Distinct texts, their scores and the evidence, in parts of like size."""
        distinct, done = _with_words(texts), 0
        parts = -(-len(distinct) // _COMPANY)
        for part in (distinct[start::parts] for start in range(parts)):
            states, evidence = self._read(part, done, len(distinct))
            scores, done = self.method.label_scores(evidence), done + len(part)
            yield part, scores if alone else in_company(scores, states), evidence

    def label_document(self, segments: Iterable[Text], words: bool = False) -> Verdict:
        """From segments spread evenly through it. Longer ones count for more."""
        if not (distinct := _with_words(segments)):
            return Verdict("", {}, {})
        sample = distinct[:: -(-len(distinct) // _OF_A_DOCUMENT)]
        evidence, weights = self._read(sample, 0, len(sample))[1], [min(len("".join(each)), 200) for each in sample]
        scores = np.average(self.method.label_scores(evidence), 0, weights)
        return self._verdict(scores, np.average(evidence, 0, weights) if words else None)

    def label_memory(self, memory: Memory, selection: Selection = Selection()) -> int:
        """Store a label for each entry, by its source. Cancelled, it keeps what is done. Returns how many got one."""
        texts: dict[Text, list[int]] = {}
        for entry in memory.entries(selection):
            text = (entry.source, entry.target) if self.method.prompt.takes_pairs else entry.source
            texts.setdefault(text, []).append(entry.id)
        count = 0
        for part, scores, _ in self._judged(texts):
            best = scores.argmax(1).tolist()
            found = {number: self.labels[i].title for text, i in zip(part, best, strict=True) for number in texts[text]}
            memory.label(found)
            count += len(found)
        return count

    def _read(self, texts: Sequence[Text], before: int, total: int) -> tuple[Floats, Floats]:
        prompt = self.method.prompt
        with one_blas_thread():
            states = prompt.states(prompt.around(texts), lambda done: self.progress("Labelling", before + done, total))
            return states, self.method.evidence(states)

    def _verdict(self, scores: Floats, evidence: Floats | None) -> Verdict:
        shares = softmax(scores.astype(np.float64))
        ranked = {self.labels[i].title: round(float(shares[i]), 6) for i in np.argsort(-scores, kind="stable").tolist()}
        return Verdict(next(iter(ranked)), ranked, {} if evidence is None else self._words(evidence))

    def _words(self, evidence: Floats) -> dict[str, dict[str, float]]:
        method, found = self.method, {}
        for i, label in enumerate(self.labels):
            tokens, own = method.words[method.owners == i].ravel(), evidence[method.owners == i].ravel()
            words: dict[str, float] = {}
            for place in np.argsort(-own).tolist():
                if len(words) < _SHOWN_WORDS:
                    words.setdefault(
                        method.model.spelling(int(tokens[place])).strip().lower(), round(float(own[place]), 2)
                    )
            found[label.title] = words
        return found


def _with_words(texts: Iterable[Text]) -> list[Text]:
    """Each once."""
    return [text for text in dict.fromkeys(texts) if any(map(str.isalnum, "".join(text)))]
