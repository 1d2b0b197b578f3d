"""The baseline that updates the model itself: one Adam step on every weight after each confirmed segment."""

import time
from functools import partial

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.common import bleu, documents, in_parallel, pairs, parser, show
from engine.models.tokenisers import T5_LANGUAGES
from workbench.formats.files import languages_in_name


class OnlineTuner:
    def __init__(self, name, language, rate=2e-4):
        self.tokenizer, self.model = AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)
        self.optimiser = torch.optim.Adam(self.model.parameters(), rate, fused=True)
        self.lead = f"translate English to {T5_LANGUAGES[language]}: "

    def translate(self, source):
        inputs = self.tokenizer(self.lead + source, return_tensors="pt")
        limit = min(3 * inputs.input_ids.shape[1], 256)
        tokens = self.model.generate(**inputs, num_beams=1, max_new_tokens=limit)[0]
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def learn(self, source, target):
        self.model(**self.tokenizer(self.lead + source, text_target=target, return_tensors="pt")).loss.backward()
        self.optimiser.step()
        self.optimiser.zero_grad()


def run(arguments, path):
    tuner = OnlineTuner(arguments.model, languages_in_name(path)[1], arguments.rate)
    rows, drafts, seconds = pairs(path, arguments.rows), [], 0.0
    for row in rows:
        drafts.append(tuner.translate(row.source))
        start = time.perf_counter()
        tuner.learn(row.source, row.target)
        seconds += time.perf_counter() - start
    return path.stem, bleu(drafts, rows), 1000 * seconds / len(rows)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--documents", choices=["eight", "twelve", "three"], default="eight")
    options.add_argument("--rows", type=int, default=300)
    options.add_argument("--rate", type=float, default=2e-4)
    arguments = options.parse_args()
    show("Document", "BLEU", "ms per step, one thread")
    for result in in_parallel(partial(run, arguments), documents(arguments.data, arguments.documents)):
        show(*result)
