"""Thirty term changes that must reach an unlike sentence, and thirty other edits that must not. Both model-written."""

import argparse
from pathlib import Path

from benchmarks.common import MODEL, scratch, show
from engine import Pair
from engine.terms.termbase import count_term
from engine.text.lexicon import WORD, is_content, stem

OLDER = [
    ("The {} is on list {}.", "{} steht auf Liste {}."),
    ("Status of the {}: level {}", "Status {}: Stufe {}"),
    ("Chapter {1}: the {0}", "Kapitel {1}: {0}"),
]


def rows(name):
    return [line.split("\t") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def roots(text):
    return {stem(word, "de") for word in WORD.findall(text) if is_content(word, "de")}


def term_changes(translator):
    cases, reached, dragging = rows("term_changes.tsv"), 0, 0
    translator.import_pairs(
        Pair(source.format(word, n), target.format(old, n))
        for word, old, *_ in cases
        for n, (source, target) in enumerate(OLDER, 1)
    )
    before = [translator.translate(case[5]).text for case in cases]
    for *_, source, target, _ in cases:
        translator.learn(source, target, draft=translator.translate(source))
    for (_, _, new, _, target, unlike), earlier in zip(cases, before, strict=True):
        text = translator.translate(unlike).text
        has_term, dragged = count_term(new, text, "de"), roots(text) & roots(target) - roots(earlier) - roots(new)
        reached, dragging = reached + bool(has_term), dragging + bool(dragged)
        show("reached" if has_term else "MISSED", new, text, " ".join(dragged))
    return reached, dragging


def other_edits(translator):
    altered = 0
    for source, target, unlike in rows("other_edits.tsv"):
        before = translator.translate(unlike).text
        translator.learn(source, target, draft=translator.translate(source))
        if (after := translator.translate(unlike).text) != before:
            altered += 1
            show("ALTERED", target, before, after)
    return altered


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--model", default=MODEL)
    model, languages = options.parse_args().model, Path("terms.en-de.tsv")
    with scratch(languages, model, held_out=False) as one, scratch(languages, model, held_out=False) as other:
        print("{} of 30 terms reached an unlike sentence; {} dragged other words along".format(*term_changes(one)))
        print(f"{other_edits(other)} of 30 other edits altered an unlike sentence")
