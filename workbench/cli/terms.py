"""`emenda terms`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from engine.errors import InputError
from workbench.cli import options as o
from workbench.cli.console import say, show, show_json
from workbench.cli.importing import mention_skipped
from workbench.cli.memory import check_output
from workbench.display import counted, one_line

app = typer.Typer(help="The glossary, and the terms learnt from corrections.", no_args_is_help=True)


@app.command("import")
def import_(
    file: Annotated[Path, Argument(help="TBX; or TSV or CSV with source term, then target term.")],
    any_region: o.AnyRegionOption = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
) -> None:
    """Add a list of terms to the glossary. Of two for one source, the first is proposed and both are accepted."""
    from workbench.formats.glossary import read_glossary

    read = read_glossary(file, o.known_languages(memory, source, target), any_region)
    with o.open_memory(memory, *o.languages((source, target), read.languages), create=True) as held:
        added = held.add_terms(read.terms)
    mention_skipped(file, read.skipped)
    show(f"Added {counted(added, 'term')} to the glossary of {held.name}.")


@app.command()
def add(
    source_term: Annotated[str, Argument(metavar="SOURCE")],
    target_term: Annotated[str, Argument(metavar="TARGET")],
    forbidden: Annotated[bool, Option("--forbidden", help="The target must not be used for this source.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
) -> None:
    """Add one term to the glossary."""
    from engine.memory.entry import Pair
    from engine.memory.terms import Term

    Pair(source_term, target_term).check()
    with o.open_memory(memory, source, target, create=True) as held:
        held.add_terms([Term(source_term, target_term, forbidden=forbidden)])
    show(f"Added 1 term to the glossary of {held.name}.")


@app.command("list")
def list_(
    memory: o.MemoryOption = None, source: o.FromOption = None, target: o.ToOption = None, as_json: o.JsonOption = False
) -> None:
    """List the terms in force, and where each came from."""
    with o.open_memory(memory, source, target) as held:
        terms = held.terms()
    if as_json:
        return show_json([asdict(term) for term in terms])
    for term in terms:
        origin = (
            f"learnt from entry {term.entry_id}" if term.entry_id else "forbidden" if term.forbidden else "glossary"
        )
        show("\t".join(map(one_line, (term.source, term.target, origin))))
    return None if terms else say("No terms.")


@app.command()
def drop(
    source_term: Annotated[str, Argument(metavar="SOURCE")],
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
) -> None:
    """Take out the terms for a source word or phrase. The entries that taught them stay."""
    with o.open_memory(memory, source, target) as held:
        if not (dropped := held.drop_term(source_term)):
            raise InputError(f"{held.name} has no term for '{source_term}'. `emenda terms list` shows those it has.")
    for term in dropped:
        show(one_line(f"Dropped {term.source} → {term.target}."))


@app.command()
def export(
    out: Path,
    glossary_only: Annotated[bool, Option("--glossary-only", help="Leave out the learnt terms.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    force: o.ForceOption = False,
) -> None:
    """Write the terms in force as TBX, CSV or TSV, by extension."""
    from workbench.formats.files import write_text
    from workbench.formats.glossary import as_table, as_tbx

    with o.open_memory(memory, source, target) as held:
        check_output(out, held, force)
        terms = [term for term in held.terms() if not (glossary_only and term.entry_id)]
    kind = out.suffix.lower()
    write_text(out, as_tbx(terms, held.pair) if kind == ".tbx" else as_table(terms, "," if kind == ".csv" else "\t"))
    show(f"Wrote {counted(len(terms), 'term')} to {out}.")
