"""Train the two tiny checkpoints beside this file with the real fairseq, and record what fairseq makes of them.

fairseq needs Python 3.10, so this runs in an environment of its own:

    micromamba create -p ENV -c conda-forge python=3.10 fairseq 'pytorch=*=cpu*' sacremoses subword-nmt sentencepiece
    micromamba run -p ENV python tests/fairseq/make.py
"""

import io
import json
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # fairseq cannot read its own checkpoints otherwise

import numpy as np
import sentencepiece
import torch
from fairseq import checkpoint_utils
from sacremoses import MosesTokenizer
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

HERE = Path(__file__).parent
VERBS = [("Check", "Prüfen"), ("Clean", "Reinigen"), ("Open", "Öffnen"), ("Open", "Entriegeln"), ("Oil", "Ölen")]
THINGS = [
    ("the valve", "das Ventil"),
    ("the pump", "die Pumpe"),
    ("the filter", "den Filter"),
    ("the filter", "das Sieb"),
    ("the O-ring", "den O-Ring"),
    ('the "red" hatch', 'die "rote" Luke'),
    ("the pump's seal", "die Dichtung der Pumpe"),
]
TIMES = [("", ""), (" daily", " täglich"), (" daily", " jeden Tag"), (" (if needed)", " (falls nötig)")]
SOURCES = [
    "Check the valve daily.",
    'Open the "red" hatch (if needed).',
    "Oil the O-ring, and clean the filter daily.",
    "Clean the pump's seal.",
    "Open the filter daily, and check the pump.",
    "Open the filter daily.",
    "Check the seal of the red pump.",
    "Clean and oil the hatch.",
]
SIZES = "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 32 --decoder-embed-dim 32 --dropout 0"
SIZES += (
    " --encoder-ffn-embed-dim 64 --decoder-ffn-embed-dim 48 --encoder-attention-heads 4 --decoder-attention-heads 2"
)
TRAINING = "--optimizer adam --lr 0.006 --max-tokens 800 --max-update 500 --criterion label_smoothed_cross_entropy"
TRAINING += " --label-smoothing 0.1 --cpu --no-save-optimizer-state --no-epoch-checkpoints --disable-validation"
LANGUAGES = {"source_lang": "en", "target_lang": "de"}
KINDS = {
    # Without -s and -t, a checkpoint does not record its languages.
    "bpe": ("-s en -t de", "--tokenizer moses --bpe subword_nmt --bpe-codes {out}/bpecodes"),
    "pieces": (
        "--encoder-normalize-before --decoder-normalize-before --share-decoder-input-output-embed --activation-fn gelu",
        "--bpe sentencepiece --sentencepiece-model {out}/sentencepiece.model",
    ),
}


def corpus():
    chance = random.Random(0)

    def clause():
        return [f"{v} {'Sie ' * i}{thing}{time}" for i, (v, thing, time) in enumerate(zip(*parts(), strict=True))]

    def parts():
        return map(chance.choice, (VERBS, THINGS, TIMES))

    for _ in range(1500):
        joints = (", and ", " und ") if chance.random() < 0.4 else None
        first, second = clause(), clause()
        yield [first[i] + (joints[i] + second[i][0].lower() + second[i][1:] if joints else "") + "." for i in (0, 1)]


def cutter(kind, pairs, out):
    if kind == "pieces":
        with (out / "sentencepiece.model").open("wb") as file:
            texts = iter(sum(pairs, []))
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=texts,
                model_writer=file,
                vocab_size=90,
                model_type="bpe",
                normalization_rule_name="identity",
            )
        processor = sentencepiece.SentencePieceProcessor(model_file=str(out / "sentencepiece.model"))
        return lambda text, _: " ".join(processor.encode(text, out_type=str))
    moses = {language: MosesTokenizer(language) for language in ("en", "de")}

    def words(text, language):
        return moses[language].tokenize(text, aggressive_dash_splits=True, return_str=True)

    with (out / "bpecodes").open("w") as file:
        learn_bpe(io.StringIO("".join(f"{words(en, 'en')}\n{words(de, 'de')}\n" for en, de in pairs)), file, 70)
    with (out / "bpecodes").open() as file:
        codes = BPE(file)
    return lambda text, language: codes.process_line(words(text, language))


def run(command, stdin=""):
    return subprocess.run(command.split(), input=stdin, text=True, stdout=subprocess.PIPE, check=True).stdout


def states(out, pairs):
    """For each target token: the input of the last feed-forward block, and the input of the output projection."""
    (model,), _, task = checkpoint_utils.load_model_ensemble_and_task(
        [str(out / "model.pt")], {"data": str(out), **LANGUAGES}
    )
    found = {"tokens": [], "ffn_input": [], "output": []}
    model.eval().decoder.layers[-1].fc1.register_forward_pre_hook(lambda _, x: found["ffn_input"].append(x[0][:, 0]))
    for source, target in pairs:
        source = task.source_dictionary.encode_line(source, add_if_not_exist=False).long()[None]
        target = task.target_dictionary.encode_line(target, add_if_not_exist=False).long()
        lengths = torch.tensor([source.shape[1]])
        found["output"].append(model(source, lengths, target.roll(1)[None], features_only=True)[0][0])
        found["tokens"].append(target)
    return {name: torch.cat(each).detach().numpy() for name, each in found.items()}


def make(kind, work):
    (out := HERE / kind).mkdir(exist_ok=True)
    pairs, (layers, reading) = list(corpus()), KINDS[kind]
    cut = cutter(kind, pairs, out)
    for i, language in enumerate(("en", "de")):
        (work / f"train.{language}").write_text("".join(cut(pair[i], language) + "\n" for pair in pairs))
    run(f"fairseq-preprocess -s en -t de --trainpref {work}/train --validpref {work}/train --destdir {work}/bin")
    run(f"fairseq-train {work}/bin --arch transformer {SIZES} {layers} {TRAINING} --save-dir {work} --num-workers 0")
    for path in (work / "bin").glob("dict.*"):
        shutil.copy(path, out)
    saved = torch.load(work / "checkpoint_last.pt")
    if kind == "pieces":  # with its settings in omegaconf's classes, as some releases save them
        saved = checkpoint_utils.load_checkpoint_to_cpu(str(work / "checkpoint_last.pt"))
    torch.save(saved, out / "model.pt")
    expected = {"sources": SOURCES, "pairs": pairs[:6]}
    for beam in (1, 4):
        command = f"fairseq-interactive {out} --path {out}/model.pt -s en -t de --cpu --beam {beam} {reading}"
        lines = run(command.format(out=out), "\n".join(SOURCES) + "\n").splitlines()
        for name, mark in (("tokens", "H-"), ("text", "D-")):
            expected[f"{name}, beam {beam}"] = [line.split("\t")[2] for line in lines if line.startswith(mark)]
    (out / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n")
    np.savez(out / "states.npz", **states(out, [(cut(en, "en"), cut(de, "de")) for en, de in pairs[:6]]))


if __name__ == "__main__":
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            make(kind, Path(folder))
