"""What int8 costs: BLEU on the first 1,000 rows of news."""

from functools import partial

from benchmarks.common import bleu, drafted, in_parallel, pairs, parser, scratch, show


def run(arguments, precision):
    (news,) = arguments.data.glob("general/news*.en-de.tsv")
    with scratch(news, arguments.model, held_out=False, policy="none", precision=precision) as translator:
        return precision, bleu(drafted(translator, rows := pairs(news, 1000)), rows)


if __name__ == "__main__":
    for result in in_parallel(partial(run, parser(__doc__).parse_args()), ["fp32", "int8"]):
        show(*result)
