"""kg expand."""

import sys
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from kg.commands.consent import YesOption, confirm_replacing
from kg.commands.output import JsonOption, print_json, say, visible
from kg.commands.train import SystemsOption
from kg.errors import KgError


def expand(
    codes: Annotated[
        list[str], typer.Argument(metavar="CODE", help="Ids, codes, or names in quotes.")
    ],
    k: Annotated[int, typer.Option("-k", help="Neighbours for each seed and system, or 0.")] = 10,
    system: SystemsOption = None,
    out: Annotated[Path | None, typer.Option(help="A CSV file, in place of the output.")] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a code set for review: descendants, mapped codes and near neighbours, as CSV."""
    from kg.common.output import check_suffix, replacing
    from kg.errors import AbsentError
    from kg.query import expand as expansion
    from kg.query.code_set import as_csv
    from kg.query.lookup import resolve_batch, resolve_substance
    from kg.store.connection import connect

    if out:
        check_suffix(out, "CSV", ".csv", ".txt")
        confirm_replacing(out, yes)
    with connect() as graph:
        try:
            seeds = resolve_batch(codes, partial(resolve_substance, graph))
        except AbsentError as error:
            hint = "Put spaces between seeds. E11 means all below it, and there are no ranges."
            raise KgError(f"{error} {hint}") from error
        members = expansion.expand(graph, seeds, k, system or ())
    if out:
        with replacing(out) as file:
            file.write(as_csv(members).encode("utf-8-sig"))  # without the mark, Excel garbles é
    if as_json:
        print_json([asdict(member) for member in members])
    elif not out:
        lines = as_csv(members).split("\r\n")
        print("\n".join(map(visible, lines) if sys.stdout.isatty() else lines), end="")
    counts = ", ".join(f"{n:,} {why}" for why, n in Counter(m.reason for m in members).items())
    say(f"{f'Wrote {out}' if out else 'Review before use'}: {counts}.", stderr=True)
    if k and (without := [seed.id for seed in seeds if not (seed.run or seed.retired)]):
        say(f"No vector, and so no neighbours: {', '.join(without)}.", "yellow", stderr=True)
