"""What each document's memory does to unrelated text: 300 rows of news, under `auto` and `none`."""

from functools import cache, partial

from benchmarks.common import bleu, documents, drafted, in_parallel, pairs, parser, scratch, show


@cache
def unadapted(news, model):
    with scratch(news, model, held_out=False, policy="none") as translator:
        return drafted(translator, pairs(news, 300))


def run(arguments, path):
    with scratch(path, arguments.model) as translator:
        for number, row in enumerate(pairs(path)):
            translator.learn(row.source, row.target, segment=number)
        (news,) = arguments.data.glob(f"general/news*.en-{translator.pair.target}.tsv")
        rows = pairs(news, 300)
        before, after = unadapted(news, arguments.model), drafted(translator, rows)
    return path.stem, bleu(after, rows) - bleu(before, rows), sum(map(str.__ne__, before, after, strict=True))


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--documents", choices=["all", "eight", "twelve", "three"], default="all")
    arguments = options.parse_args()
    show("Memory", "BLEU change", "Drafts changed")
    for result in in_parallel(partial(run, arguments), documents(arguments.data, arguments.documents)):
        show(*result)
