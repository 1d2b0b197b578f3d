"""A replay's scores, for the terminal."""

from collections.abc import Iterator, Sequence

from workbench.display import counted, one_line
from workbench.replay.scores import Scores

_COLUMNS = {
    "BLEU": "bleu",
    "chrF": "chrf",
    "TER": "ter",
    "WPA": "word_prediction_accuracy",
    "R0": "r0",
    "R1": "r1",
    "KSMR": "ksmr",
    "ms/draft": "ms_per_draft",
    "ms/learn": "ms_per_correction",
}
_WIDTH = 66


def _bar(value: float, width: int) -> str:
    whole, eighths = divmod(round(value / 100 * width * 8), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(width)


def report(name: str, results: Sequence[Scores]) -> Iterator[str]:
    yield f"{one_line(name)}: {counted(results[0].curve[-1].last, 'row')}\n"
    columns = {title: field for title, field in _COLUMNS.items() if title != "KSMR" or results[0].ksmr is not None}
    yield "policy  " + "".join(title.rjust(max(len(title), 5) + 2) for title in columns)
    for scores in results:
        values = {title: getattr(scores, field) for title, field in columns.items()}
        cells = (
            ("-" if value is None else f"{value:.1f}").rjust(max(len(title), 5) + 2) for title, value in values.items()
        )
        yield f"{scores.policy:8}{''.join(cells)}"
    width = min(_WIDTH // len(results), 32) - 6
    yield "\nLearning curve (chrF)"
    yield ("rows".ljust(12) + "".join(scores.policy.ljust(width + 6) for scores in results)).rstrip()
    for stretches in zip(*(scores.curve for scores in results), strict=True):
        bars = "".join(f"{each.chrf:4.0f} {_bar(each.chrf, width)} " for each in stretches)
        yield f"{f'{stretches[0].first}-{stretches[0].last}':11}{bars}".rstrip()
    yield ""
    yield from (f"{name}: {results[0].signatures[name]}" for name in ("bleu", "chrf", "ter"))
    yield from (f"{scores.policy}: {one_line(scores.signatures['emenda'])}" for scores in results)
