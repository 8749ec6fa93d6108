"""kg expand."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from kg.api.display import visible
from kg.commands.consent import YesOption, confirm_replacing
from kg.commands.graph import CommandGraph
from kg.commands.output import JsonOption, print_json, say
from kg.commands.train import SystemsOption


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
    from kg.query.code_set import as_csv

    if out:
        check_suffix(out, "CSV", ".csv", ".txt")
        confirm_replacing(out, yes)
    with CommandGraph() as graph:
        members = graph.expand(codes, k, system)
    if out:
        with replacing(out) as file:
            file.write(as_csv(members).encode("utf-8-sig"))  # without the mark, Excel garbles é
    if as_json:
        print_json(members)
    elif not out:
        lines = as_csv(members).split("\r\n")
        print("\n".join(map(visible, lines) if sys.stdout.isatty() else lines), end="")
    counts = ", ".join(f"{n:,} {why}" for why, n in Counter(m["reason"] for m in members).items())
    say(f"{f'Wrote {out}' if out else 'Review before use'}: {counts}.", stderr=True)
