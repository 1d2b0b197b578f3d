"""An imported memory, with nothing confirmed: `auto` against `vanilla` tuned on the domain's dev set."""

from functools import partial
from itertools import product

from benchmarks.common import bleu, drafted, in_parallel, pairs, parser, scratch, show
from engine import Settings, Translator

SIZES = {"medical": None, "software": 8000}


def run(arguments, name):
    train, dev, test = (
        arguments.data / f"domains/{name}.en-de.{part}" for part in ("train.tsv.gz", "dev.tsv", "test.tsv")
    )
    with scratch(train, arguments.model) as auto:
        auto.import_pairs(pairs(train, SIZES[name]))

        def measure(rows, policy, settings=auto.settings):
            return bleu(drafted(Translator(auto.memory, auto.model, policy, settings=settings), rows), rows)

        grid = [Settings(8, temperature, weight) for temperature, weight in product((0.03, 0.1), (0.3, 0.5, 0.7))]
        tuned = max(grid, key=partial(measure, pairs(dev, 200), "vanilla"))
        rows = pairs(test, 300)
        scores = measure(rows, "none"), measure(rows, "vanilla", tuned), measure(rows, "auto")
    return name, *scores, f"λ {tuned.weight}, T {tuned.temperature}"


if __name__ == "__main__":
    show("Memory", "none", "vanilla", "auto", "vanilla's best")
    for result in in_parallel(partial(run, parser(__doc__).parse_args()), SIZES):
        show(*result)
