"""kg search and kg place."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg.api.display import marked
from kg.commands.graph import CommandGraph
from kg.commands.output import JsonOption, as_flags, print_json, print_table, remarks, say
from kg.errors import KgError

if TYPE_CHECKING:
    import polars as pl


TextArgument = Annotated[list[str], typer.Argument(metavar="TEXT", help="Any words, or a code.")]


def search(
    words: TextArgument,
    k: Annotated[int, typer.Option("-k", help="How many.")] = 10,
    system: Annotated[str | None, typer.Option(help="Search this system only.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Find concepts from free text, or from a code."""
    text = " ".join(words)
    with CommandGraph() as graph:
        rows = _rows(graph.search(text, k, system, fold=not as_json))
    if as_json:
        print_json(rows)
        return
    cells = ((row["id"], marked(row) + _as(row), row["score"], remarks(row)) for row in rows)
    print_table(f"Concepts for {text}", ("Id", "Name", "Score", ""), cells)


def _rows(table: "pl.DataFrame") -> list[dict[str, Any]]:
    """Return the rows as dicts, which have `stale` only if it is true."""
    return [{k: v for k, v in row.items() if k != "stale" or v} for row in table.to_dicts()]


def _as(row: dict[str, Any]) -> str:
    return f' (as "{row["matched"]}")' if row["matched"] != row["name"] else ""


def place(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="A new term.")] = None,
    file: Annotated[Path | None, typer.Option(help="A term on each line.")] = None,
    system: Annotated[
        str | None, typer.Option(help="Where to place it. [default: ICD10CM, ICD10PCS or ATC]")
    ] = None,
    level: Annotated[
        int | None,
        typer.Option(help="1 to 5. 3 is a CCS category, 4 an ICD category or ATC class, 5 a leaf."),
    ] = None,
    k: Annotated[int, typer.Option("-k", help="How many parents.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """Rank parents for a term that no vocabulary has."""
    from kg.readers.terms import read_terms

    if bool(words) == (file is not None):
        raise KgError("Give a term, or --file with one on each line, and not both.")
    terms = read_terms(file) if file else [" ".join(words or ())]
    with CommandGraph() as graph:
        table = graph.place(terms if file else terms[0], k, system, level)
        if table["id"].is_null().all():
            graph.place(terms[0], k, system, level)  # raises its problem
    placed: list[dict[str, Any]] = [{"text": term, "parents": []} for term in terms]
    rankings = [one["parents"] for one in placed]
    for row in _rows(table.drop("text")):
        number, problem = row.pop("term"), row.pop("problem")
        if problem:
            placed[number]["problem"] = as_flags(problem)
        else:
            rankings[number].append(row)
    if as_json:
        print_json(placed if file else rankings[0])
        return
    if file:
        rows = [
            (
                one["text"],
                *(_cells(one["parents"][0]) if one["parents"] else ("", one["problem"], "")),
            )
            for one in placed
        ]
        print_table("", ("Term", "Likeliest parent", "Name", "Confidence"), rows)
        say("--json lists the other parents.", "dim")
    else:
        print_table(
            f"Parents for {terms[0]}", ("Id", "Name", "Confidence"), map(_cells, rankings[0])
        )
    say("A confidence assumes that the term fits in these systems. --system chooses one.", "dim")
    if any(row["confidence"] is None for ranking in rankings for row in ranking):
        say(
            "A confidence needs the default recipe, a level from 1 to 4, and a system that was "
            "trained on with at least 300 variant groups.",
            "dim",
        )


def _cells(parent: dict[str, Any]) -> tuple[str, str, str]:
    confidence = parent["confidence"]
    shown = "not calibrated" if confidence is None else f"{min(confidence, 0.99):.0%}"
    return parent["id"], parent["name"] + " (out of date)" * ("stale" in parent), shown
