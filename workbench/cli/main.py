"""The `emenda` command. Each subcommand imports what it needs when it runs, so that `--help` answers at once."""

import logging
import os
import sys

import typer

from engine.errors import EmendaError
from workbench.cli import edit, label, memory, replay, review, serve, terms, train, translate
from workbench.cli.console import say
from workbench.cli.options import with_engine

app = typer.Typer(
    help="Post-edit machine translation that learns from each correction. Try `emenda demo`, or `emenda` alone.",
    callback=edit.start,
    invoke_without_command=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    edit.demo,
    edit.edit,
    translate.translate,
    with_engine(without="policy")(replay.replay),
    review.check,
    review.stats,
    label.label,
    serve.serve,
):
    app.command()(command)
app.add_typer(memory.app, name="memory")
app.add_typer(terms.app, name="terms")
app.add_typer(train.app, name="train")


def main() -> None:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logging.getLogger("emenda").handlers = [logging.StreamHandler()]
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="emenda")
    except EmendaError as error:
        say(str(error))
        sys.exit(1)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
        sys.exit(1)
