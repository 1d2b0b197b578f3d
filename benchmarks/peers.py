"""The engines that Emenda is timed beside."""

import tempfile
from pathlib import Path

import ctranslate2
import sentencepiece
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from engine import paths

_PROMPT = "translate English to German: "


class CTranslate2:
    def __init__(self, name, batch=32, **threads):
        if not (folder := paths.cache() / "benchmarks" / name.replace("/", "--")).exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            scratch = tempfile.mkdtemp(dir=folder.parent)
            ctranslate2.converters.TransformersConverter(name).convert(scratch, quantization="int8", force=True)
            Path(scratch).rename(folder)
        self.pieces = sentencepiece.SentencePieceProcessor(model_file=hf_hub_download(name, "spiece.model"))
        self.engine, self.batch, self.beam = (
            ctranslate2.Translator(str(folder), compute_type="int8", **threads),
            batch,
            1,
        )

    def translate_many(self, sources):
        inputs = [[*self.pieces.encode(_PROMPT + each, out_type=str), "</s>"] for each in sources]
        results = self.engine.translate_batch(inputs, beam_size=self.beam, max_batch_size=self.batch)
        return [self.pieces.decode(result.hypotheses[0]) for result in results]


class Transformers:
    def __init__(self, name):
        torch.set_num_threads(2)
        self.tokenizer, self.model = AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)

    def translate_many(self, sources):
        inputs = self.tokenizer([_PROMPT + each for each in sources], return_tensors="pt", padding=True)
        outputs = self.model.generate(**inputs, num_beams=1, do_sample=False, max_new_tokens=256)
        return self.tokenizer.batch_decode(outputs, skip_special_tokens=True)
