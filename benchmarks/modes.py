"""Each mode on an imported memory, with nothing confirmed: BLEU on 300 test rows of its domain, and of news."""

import time
from functools import partial
from itertools import product

from benchmarks.common import bleu, drafted, in_parallel, pairs, parser, scratch, show
from engine import Settings

SIZES = {"medical": None, "software": 8000}
TRAINED = ("adaptive", "robust", "kster")


def parts(data, name):
    return (data / f"domains/{name}.en-de.{part}" for part in ("train.tsv.gz", "dev.tsv", "test.tsv"))


def measure(translator, rows, policy, settings=None):
    translator.policy, translator.settings = policy, settings or translator.settings
    return bleu(drafted(translator, rows), rows)


def tuned_vanilla(translator, dev, temperatures=(0.03, 0.1), weights=(0.3, 0.5, 0.7)):
    grid = [Settings(8, *each, translator.settings.gate) for each in product(temperatures, weights)]
    return max(grid, key=partial(measure, translator, pairs(dev, 200), "vanilla"))


def run(arguments, name):
    train, dev, test = parts(arguments.data, name)
    news, results = pairs(arguments.data / "general/news-ntrex128.en-de.tsv", 300), {}
    with scratch(train, arguments.model) as translator:
        translator.import_pairs(pairs(train, SIZES[name]))
        tuned = tuned_vanilla(translator, dev)
        for policy in ("none", "vanilla", *TRAINED, "auto"):
            start, note = time.perf_counter(), f"λ {tuned.weight}, T {tuned.temperature}" * (policy == "vanilla")
            if policy in TRAINED:
                translator.train(policy, pairs(dev))
                note = f"trained in {time.perf_counter() - start:.0f} s"
            results[policy] = *(measure(translator, rows, policy, tuned) for rows in (pairs(test, 300), news)), note
    return results


if __name__ == "__main__":
    show("Memory", "Policy", "Its domain", "News", "")
    for name, results in zip(SIZES, in_parallel(partial(run, parser(__doc__).parse_args()), SIZES), strict=True):
        for policy, cells in results.items():
            show(name, policy, *cells)
