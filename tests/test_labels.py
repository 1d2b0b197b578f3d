import json
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import EN_DE, MODEL
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer
from user import editing

from engine import Labeller, Pair, Selection
from engine.errors import EmendaError
from engine.labels.company import in_company
from engine.labels.label import labels_of
from engine.memory.location import locate
from engine.memory.memory import Memory

TEXTS = {
    "medicine": [
        "Inject the solution slowly into a vein.",
        "Patients with kidney disease need a lower dose of insulin.",
    ],
    "law": [
        "The court dismissed the appeal, and the defendant must pay the costs.",
        "The judge ruled the statute void.",
    ],
    "software": [
        "Restart the database server after installing the update.",
        "The compiler cannot find the Python module.",
    ],
}
LABELS, ALL = ",".join(TEXTS), [text for texts in TEXTS.values() for text in texts]
RIGHT = [label for label, texts in TEXTS.items() for _ in texts]
CAUSAL = "distilbert/distilgpt2"


@pytest.fixture(scope="module")
def labeller():
    return Labeller.open(LABELS)


def test_labels_are_read_as_people_write_them():
    parsed = labels_of(" Sci/Tech , legal=law|court,sport|games,")
    assert [(each.title, each.names) for each in parsed] == [
        ("Sci/Tech", ("Sci", "Tech")),
        ("legal", ("law", "court")),
        ("sport", ("sport", "games")),
    ]


def test_subjects_with_scores_and_words(labeller):
    verdicts = labeller.label_many([*ALL, " ", "<mask> " + "very " * 5000], words=True)
    assert [each.label for each in verdicts[:-1]] == [*RIGHT, ""]
    assert sum(verdicts[0].scores.values()) == pytest.approx(1, abs=1e-4)
    assert any("medic" in word or "pharma" in word for word in verdicts[0].words["medicine"])
    assert labeller.label_document([*TEXTS["law"], ALL[0]]).label == labeller.label(ALL[2]).label == "law"


def test_moods_get_their_own_prompt(labeller):
    verdicts = Labeller.open("positive,negative").label_many(["A joy from start to finish.", "A dull, ugly mess."])
    assert [each.label for each in verdicts] == ["positive", "negative"]


@pytest.mark.parametrize("method", ["npprompt", "knn-prompt"])
def test_the_model_agrees_with_transformers(labeller, method):
    is_masked, texts = method == "npprompt", [ALL[0], ALL[2]]
    own = labeller.method if is_masked else Labeller.open(LABELS, method=method, model=CAUSAL).method
    asked, tokenizer = own.prompt.around(texts), AutoTokenizer.from_pretrained(own.model.name)
    assert asked[0].tokens == tokenizer(own.subject_prompt.format(text=texts[0], mask="<mask>")).input_ids
    reference = (AutoModelForMaskedLM if is_masked else AutoModelForCausalLM).from_pretrained(own.model.name)
    weights, biases = own.model.output_rows(words := own.words.ravel())
    for each, state in zip(asked, own.prompt.states(asked), strict=True):
        theirs = reference(torch.tensor([each.tokens])).logits[0, each.blank, words].detach().numpy()
        assert np.corrcoef(state @ weights + biases, theirs)[0, 1] > 0.98


@pytest.mark.parametrize("name", ["cats", "tax"])
def test_a_corpus_teaches_the_knn_prompt(name):
    """The model cannot know what the made-up word is."""
    corpus = [f"The zib {n} topic: {name}" for n in range(30)]
    labeller = Labeller.open("cats,tax", method="knn-prompt", model=CAUSAL, corpus=corpus, k=2)
    labeller.method.is_calibrated = False  # the prompt alone would find the same few keys
    assert labeller.label("The zib 77").label == name


def test_company_mends_strays_and_leaves_one_subject_alone():
    chance = np.random.default_rng(0)
    truth = np.repeat([0, 1], [170, 30])
    states = (chance.normal(size=(200, 32)) + 3 * truth[:, None]).astype(np.float32)
    scores = np.eye(3)[truth] + chance.normal(0, 0.5, (200, 3))
    assert (in_company(scores, states).argmax(1) == truth).mean() > 0.97 > (scores.argmax(1) == truth).mean()
    assert (in_company(scores[:170], states[:170]).argmax(1) == 0).mean() > 0.97


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "law"}, "at least two"),
        ({"labels": "law,Law"}, "twice"),
        ({"labels": "a=law,b=law"}, "name in common"),
        ({"prompt": "{text} is about"}, "needs a {mask}"),
        ({"prompt": "It is {mask}."}, "{text} once"),
        ({"method": "knn-prompt", "model": "FacebookAI/roberta-base"}, "needs a causal model"),
        ({"corpus": ["x"]}, "for the method knn-prompt"),
        ({"model": MODEL}, "translates"),
    ],
)
def test_what_cannot_work_is_named(labeller, options, message):
    with pytest.raises(EmendaError, match=message):
        Labeller.open(**{"labels": LABELS} | options)


def test_the_command_gives_a_line_for_each_line(emenda, labeller):
    Path("mix.txt").write_bytes(("\ufeff" + "\r\n".join([ALL[0], "", *ALL[1:]])).encode())
    assert emenda("label", "mix.txt", "--labels", LABELS).stdout.splitlines() == [RIGHT[0], "", *RIGHT[1:]]
    whole = emenda("label", "--labels", LABELS, "--per", "document", "--json", "--words", stdin="\n".join(ALL[4:]))
    assert (json.loads(whole.stdout)["label"], set(json.loads(whole.stdout)["words"])) == ("software", set(TEXTS))
    paired = ["label", "--labels", LABELS, "--prompt", "[Category: {mask}] {text} {text2}"]
    assert emenda(*paired, stdin=f"Note:\t{ALL[1]}\nNote:\t{ALL[5]}\n").stdout == "medicine\nsoftware\n"
    assert "line 1" in emenda(*paired, stdin="Alone.\n", ok=False).stderr


def test_a_mixed_memory_is_split_by_subject(emenda, labeller, open_translator):
    translator = open_translator(model=None)
    translator.import_pairs(Pair(text, f"Ziel {n}") for n, text in enumerate(ALL[1:]))
    translator.learn(ALL[0], "Alt", segment=1)
    assert (
        emenda("memory", "label", "--labels", LABELS, "--memory", "acme.db").stdout
        == "law\t2\nmedicine\t2\nsoftware\t2\n"
    )
    translator.learn(ALL[0], "Neu", segment=1)
    assert [entry.target for entry in translator.memory.entries(Selection(label="Medicine"))] == ["Ziel 0", "Neu"]
    emenda("memory", "export", "law.tsv", "--label", "law", "--memory", "acme.db")
    assert [line.split("\t")[0] for line in Path("law.tsv").read_text().splitlines()] == TEXTS["law"]
    assert (
        "law, medicine" in emenda("memory", "export", "x.tsv", "--label", "lwa", "--memory", "acme.db", ok=False).stderr
    )


async def test_a_fitting_memory_is_suggested_and_not_chosen():
    for name, texts in TEXTS.items():
        with Memory(locate(name), EN_DE) as memory:
            memory.import_pairs([Pair(text, "x") for text in texts])
    async with editing("Stop the database server before installing anything.\n", memory=None, model="none") as user:
        await user.sees("software may fit")
        await user.press("enter")
        await user.sees("name is empty")
