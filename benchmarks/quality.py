"""Replay documents from an empty memory under each policy, or under `auto` with one part taken out."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from statistics import mean
from unittest import mock

from benchmarks.common import bleu, documents, in_parallel, parser, scratch, show
from engine.policies import auto
from engine.terms.steering import Steering
from engine.translator import Translator
from workbench.formats.pairs import read_pairs
from workbench.replay.run import replay
from workbench.replay.scores import score


def _without_pushes(weights, evidence, judge=auto.judge):
    return replace(judge(weights, evidence), model=auto.np.exp(evidence.log_probs) * evidence.distinct)


ABLATIONS = {
    "no-store": lambda: mock.patch.object(auto.Auto, "correction", lambda _, situations: 0 * situations[:, 0]),
    "no-errors": lambda: mock.patch.object(auto, "judge", _without_pushes),
    "no-terms": lambda: mock.patch.object(Steering, "with_terms", lambda _, attempt: attempt),
    "no-matches": lambda: mock.patch.object(Translator, "_exact_matches", lambda _, sources, __: [None] * len(sources)),
    "no-guard": lambda: mock.patch.object(auto, "is_heard", lambda *given: given[-1] >= 0),
}


def run(arguments, task):
    path, name = task
    records, policy = read_pairs(path).records[: arguments.rows], "auto" if name in ABLATIONS else name
    with (
        ABLATIONS.get(name, nullcontext)(),
        scratch(path, arguments.model, policy=policy, beam=arguments.beam) as translator,
    ):
        translator.predicts = lambda *_: [False]  # not reported here
        if policy == "none" and not arguments.ksmr:  # it learns nothing, so one batch gives the same drafts sooner
            sources = [record.pair.source for record in records]
            drafts = dict(zip(sources, translator.translate_many(sources), strict=True))
            translator.translate = lambda source, **_: drafts[source]
            translator.learn = lambda *_, **__: None
        replayed = replay(translator, records, arguments.ksmr)
        scores = score(replayed, name, "", translator.pair.target)
    early = bleu(replayed.drafts[:50], [record.pair for record in records[:50]])
    return {
        "BLEU": scores.bleu,
        "BLEU, first 50": early,
        "TER": scores.ter,
        "R0": scores.r0,
        "R1": scores.r1,
        "KSMR": scores.ksmr,
    }


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--documents", choices=["eight", "twelve", "three"], default="eight")
    options.add_argument("--policies", default="none,kok,auto", help=f"also: {', '.join(ABLATIONS)}")
    options.add_argument("--rows", type=int, default=300)
    options.add_argument("--beam", type=int, default=1)
    options.add_argument("--ksmr", action="store_true")
    arguments = options.parse_args()
    paths, names = documents(arguments.data, arguments.documents), arguments.policies.split(",")
    results, table = in_parallel(partial(run, arguments), [(path, name) for path in paths for name in names]), []
    show("BLEU (TER)", *names)
    for path in paths:
        table.append([next(results) for _ in names])
        show(path.stem, *(f"{each['BLEU']:.1f} ({each['TER']:.1f})" for each in table[-1]))
    for measure in (key for key, value in table[0][0].items() if value is not None):
        show(f"Mean {measure}", *(mean(row[i][measure] for row in table) for i in range(len(names))))
