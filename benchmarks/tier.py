"""Keys on demand beside an exact search of all keys, on the whole software domain and 300 test rows."""

from unittest import mock

import faiss
import numpy as np

from benchmarks.common import pairs, parser, scratch, show
from benchmarks.modes import measure, parts
from engine.memory.index import Index

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--without-exact", action="store_true", help="skip the ten minutes that all keys take")
    arguments = options.parse_args()
    train, _, test = parts(arguments.data, "software")
    rows, news = pairs(test, 300), pairs(arguments.data / "general/news-ntrex128.en-de.tsv", 300)
    with scratch(train, arguments.model, threads=None) as translator:
        show("BLEU", "Software", "News")
        translator.import_pairs(pairs(train))
        show("No memory", *(measure(translator, each, "none") for each in (rows, news)))
        show("On demand", *(measure(translator, each, "auto") for each in (rows, news)))
        if arguments.without_exact:
            raise SystemExit
        translator.rebuild(all_keys=True)
        index, usual = translator._adaptation.datastore.index, Index.search
        keys = index.vectors(np.arange(len(index)))
        faiss.cvar.distance_compute_blas_threshold = 1

        def exact(own, queries, k):
            return faiss.knn(queries, keys, k) if own is index else usual(own, queries, k)

        with mock.patch.object(Index, "search", exact):
            show(f"Exact, {len(index):,} keys", measure(translator, rows, "auto"), "")
