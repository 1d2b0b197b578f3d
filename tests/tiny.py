"""Tiny transformers models with real tokenizers, trained just far enough to write sentences that end."""

import io
import json

import sentencepiece
import torch
import transformers
from conftest import ROOT

PAIRS = [line.split("\t") for line in (ROOT / "workbench/demo.en-de.tsv").read_text("utf-8").splitlines()]
SIZES = {"d_model": 32, "dropout": 0.0, "scale_embedding": True, "max_position_embeddings": 200} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 2, "attention_heads": 4, "ffn_dim": 48, "layerdrop": 0.0}.items()
}
FAIRSEQ_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


def _pieces(path, texts, size, **options):
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=trained,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **options,
    )
    path.write_bytes(trained.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    return processor.id_to_piece(list(range(3, processor.get_piece_size())))


def _write_ids(path, pieces):
    path.write_text(json.dumps(ids := {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}))
    return ids


def _train(folder, kind, config, tokenizer, pairs=PAIRS):
    torch.manual_seed(0)
    model, padding = kind(config), config.pad_token_id
    batch = tokenizer([s for s, _ in pairs], text_target=[t for _, t in pairs], padding=True, return_tensors="pt")
    labels = batch.pop("labels")
    inputs = torch.cat([torch.full_like(labels[:, :1], config.decoder_start_token_id), labels[:, :-1]], 1)
    optimiser = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(150):
        optimiser.zero_grad()
        logits = model(batch.input_ids, batch.attention_mask, decoder_input_ids=inputs, use_cache=False).logits
        torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, ignore_index=padding).backward()
        for name, weight in model.named_parameters():
            weight.grad = None if "embed_positions" in name else weight.grad
        optimiser.step()
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias += 0.1 * torch.randn(config.vocab_size)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def marian(folder):
    sides = zip(("source.spm", "target.spm"), zip(*PAIRS, strict=True), strict=True)
    pieces = {piece for name, texts in sides for piece in _pieces(folder / name, texts, 90)}
    ids = _write_ids(folder / "vocab.json", ["</s>", "<unk>", *sorted(pieces), "<pad>"])
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    specials = {"pad_token_id": ids["<pad>"], "decoder_start_token_id": ids["<pad>"], "eos_token_id": 0}
    config = transformers.MarianConfig(
        vocab_size=len(ids), activation_function="swish", forced_eos_token_id=None, **specials, **SIZES
    )
    tokenizer = transformers.MarianTokenizer(*files, source_lang="en", target_lang="de")
    _train(folder, transformers.MarianMTModel, config, tokenizer)


def fsmt(folder):
    codes = (ROOT / "tests/fairseq/bpe/bpecodes").read_text("utf-8").splitlines()[1:]
    (folder / "merges.txt").write_text("".join(f"{line} 1\n" for line in codes), "utf-8")
    letters = [letter + end for letter in sorted(set("".join(sum(PAIRS, [])) + "&;@") - {" "}) for end in ("", "</w>")]
    for name in ("vocab-src.json", "vocab-tgt.json"):
        ids = _write_ids(folder / name, [*FAIRSEQ_SPECIALS, *letters, *(line.replace(" ", "") for line in codes)])
    files = (str(folder / name) for name in ("vocab-src.json", "vocab-tgt.json", "merges.txt"))
    config = transformers.FSMTConfig(
        langs=["en", "de"], src_vocab_size=len(ids), tgt_vocab_size=len(ids), forced_eos_token_id=None, **SIZES
    )
    _train(folder, transformers.FSMTForConditionalGeneration, config, transformers.FSMTTokenizer(["en", "de"], *files))


def m2m100(folder):
    pieces = _pieces(model := folder / "sentencepiece.bpe.model", sum(PAIRS, []), 200, model_type="bpe")
    ids = _write_ids(folder / "vocab.json", [*FAIRSEQ_SPECIALS, *pieces])
    tokenizer = transformers.M2M100Tokenizer(str(folder / "vocab.json"), str(model), src_lang="en", tgt_lang="de")
    config = transformers.M2M100Config(vocab_size=len(ids) + 108, **SIZES)
    _train(folder, transformers.M2M100ForConditionalGeneration, config, tokenizer)


def nllb(folder):
    pieces = [*FAIRSEQ_SPECIALS, *_pieces(folder / "scratch", sum(PAIRS, []), 200, model_type="bpe")]
    merges = [(p[:n], p[n:]) for p in pieces[4:] for n in range(1, len(p)) if p[:n] in pieces and p[n:] in pieces]
    ids = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = transformers.NllbTokenizer(ids, merges, src_lang="eng_Latn", tgt_lang="deu_Latn")
    config = transformers.M2M100Config(vocab_size=len(tokenizer), **SIZES)
    _train(folder, transformers.M2M100ForConditionalGeneration, config, tokenizer)
