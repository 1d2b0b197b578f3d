"""Labelling: accuracy part by part, on rows that played no part in choosing prompts and k; and speed."""

import random
from functools import partial

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from benchmarks.common import pairs, parser, show, timed
from engine import Labeller
from engine.labels.company import in_company
from engine.models.language import batches_of
from workbench.formats.files import read_text

LABELS = {
    "AG News": "World=world|politics,Sports,Business,Sci/Tech=science|technology",
    "SST-2": "positive=great,negative=terrible",
    "Mix": "medical,law,software,news",
}
CORPORA = {"AG News": "ag-news", "SST-2": "movie-reviews"}


def rows_of(data, name):
    """Labels and texts. Prompts and k were chosen on the rows left out, and for the mix on dev rows and other news."""
    if name == "Mix":
        files = {each: pairs(data / f"domains/{each}.en-de.test.tsv") for each in ("medical", "law", "software")}
        files["news"] = pairs(data / "general/news-ntrex128.en-de.tsv")[600:]
        return [(label, row.source) for label, rows in files.items() for row in random.Random(0).sample(rows, 200)]
    file, skipped = {"AG News": ("ag-news.test.tsv", 500), "SST-2": ("sst2.dev.tsv", 200)}[name]
    return [line.split("\t") for line in read_text(data / "classification" / file).splitlines()[skipped:]]


def accuracy(data, method, name):
    golds, texts = zip(*rows_of(data, name), strict=True)
    opening = partial(Labeller.open, LABELS[name], method=method)
    full = opening()
    states = full.method.prompt.states(full.method.prompt.around(texts))

    def right(labeller, is_calibrated=True, has_company=False):
        labeller.method.is_calibrated = is_calibrated
        scores = labeller.method.label_scores(labeller.method.evidence(states))
        best = (in_company(scores, states) if has_company else scores).argmax(1)
        return f"{100 * np.mean([labeller.labels[i].title == gold for i, gold in zip(best, golds, strict=True)]):.1f}"

    cells = [right(opening(k=1), False), right(full, False), right(full)]
    if has_corpus := full.method.takes_corpus and name in CORPORA:
        full = opening(corpus=read_text(data / f"classification/{CORPORA[name]}.unlabelled.txt.gz").splitlines())
    show(method, name, *cells, right(full) if has_corpus else "", right(full, has_company=True))


def speed(data, method):
    """transformers gets the same batches, and computes logits as its own pipelines do."""
    texts, ours = (
        [text for _, text in rows_of(data, "AG News")[:100]],
        Labeller.open(LABELS["AG News"], method=method, threads=2),
    )
    model, asked = ours.method.model, ours.method.prompt.around(texts)
    tokenizer = AutoTokenizer.from_pretrained(model.name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    reference = (AutoModelForCausalLM if model.mask is None else AutoModelForMaskedLM).from_pretrained(model.name)
    prompts, batches = (
        [ours.method.subject_prompt.format(text=text, mask="<mask>") for text in texts],
        batches_of([each.tokens for each in asked]),
    )
    torch.set_num_threads(2)

    @torch.inference_mode()
    def theirs(network):
        for batch in batches:
            network(**tokenizer([prompts[i] for i in batch], return_tensors="pt", padding=True))

    ours.label(texts[0])
    systems = {
        "transformers": partial(theirs, reference),
        "the same without its output layer": partial(theirs, reference.base_model),
    }
    seconds = timed(systems | {"Emenda": partial(ours.label_many, texts)}, 2)
    show(
        method,
        *(
            f"{name} {1000 * each / len(texts):.0f} ms a row ({each / seconds['Emenda']:.2f}×)"
            for name, each in seconds.items()
        ),
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=["accuracy", "speed"], default=["accuracy", "speed"])
    options.add_argument("--methods", nargs="+", default=["npprompt", "knn-prompt"])
    arguments = options.parse_args()
    if "accuracy" in arguments.parts:
        show("Method", "Rows", "Plain", "+ neighbour words", "+ calibration", "+ kNN-LM", "+ company")
        for method in arguments.methods:
            for name in LABELS:
                accuracy(arguments.data, method, name)
    for method in arguments.methods if "speed" in arguments.parts else ():
        speed(arguments.data, method)
