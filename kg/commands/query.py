"""kg related and kg query."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from kg.commands.output import (
    JsonOption,
    concept_cells,
    marked,
    print_json,
    print_table,
    remarks,
    say,
    titled,
)
from kg.errors import KgError

if TYPE_CHECKING:
    from kg.common.cypher import Query
    from kg.query.lookup import Concept
    from kg.store.connection import Graph

_NUMBERS_SHOWN = 8


def related(
    words: Annotated[list[str], typer.Argument(metavar="CODE", help="One id, code or name.")],
    k: Annotated[int, typer.Option("-k", help="How many.")] = 10,
    system: Annotated[str | None, typer.Option(help="Search this system only.")] = None,
    by: Annotated[Literal["embedding", "cooccurrence"], typer.Option()] = "embedding",
    corpus: Annotated[str | None, typer.Option(help="For co-occurrence: one corpus.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the nearest concepts."""
    from kg.query.lookup import resolve, resolve_substance
    from kg.query.related import by_cooccurrence, to_any
    from kg.store.connection import connect

    code = " ".join(words)
    if corpus is not None and by != "cooccurrence":
        raise KgError("--corpus goes with --by cooccurrence. Give both.")
    with connect() as graph:
        if by == "cooccurrence":
            concept = resolve(graph, code)
            rows = by_cooccurrence(graph, concept, k, system, corpus)
            print_json(rows) if as_json else _print_cooccurring(concept, rows)
        elif as_json:
            print_json(to_any(graph, resolve_substance(graph, code), k, system))
        else:
            print_related(graph, resolve_substance(graph, code), k, system)


def print_related(
    graph: "Graph", origins: list["Concept"], k: int = 10, system: str | None = None
) -> None:
    """The nearest by embedding, with twins folded and recorded indications marked."""
    from kg.query.folding import folded
    from kg.query.related import nearest, recorded_links, warn_of, with_vectors

    origins = with_vectors(graph, origins)
    named = [(origin.id, origin.name) for origin in origins]
    rows, own_twins = folded(lambda count: nearest(graph, origins, count, system), k, named)
    title = titled(" ".join(origin.id for origin in origins), origins[0].name, origins[0].retired)
    drug = origins[0].id.startswith("ATC:")
    across = any(row["id"].startswith("ATC:") != drug for row in rows)
    linked = recorded_links(graph, origins) if across else set()
    cells = [
        (
            row["id"],
            marked(row["name"], row["retired"]),
            row["distance"],
            ", ".join(filter(None, ["recorded" * (row["id"] in linked), remarks(row)])),
        )
        for row in rows
    ]
    if cells:
        print_table(f"Related to {title}", ("Id", "Name", "Distance", ""), cells)
    else:
        say(f"Nothing else is related to {title}")
    if own_twins:
        say(
            f"Left out: {own_twins} of its own variants, by side or encounter. See --json.",
            "dim",
        )
    if across:
        say(
            "A near drug and diagnosis are the model's guess, and no advice. `recorded`: a loaded "
            "source links the two, maybe for the substance by another route.",
            "dim",
        )
    warn_of(graph, origins, rows, system)


def _print_cooccurring(concept: "Concept", rows: list[dict[str, Any]]) -> None:
    title = titled(concept.id, concept.name, concept.retired)
    if not rows:
        say(f"Nothing is related to {title}")
        return
    cells = (list(concept_cells(row).values()) for row in rows)
    print_table(f"Related to {title}", ("Id", "Name", "NPMI", "Notes", "Corpus"), cells)


def query(
    query: Annotated[str | None, typer.Argument(help="A shipped query's name, or Cypher.")] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="May be repeated.")
    ] = None,
    list_queries: Annotated[bool, typer.Option("--list", help="List the shipped queries.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run a shipped query or your own Cypher, read-only.

    For example: kg query ancestors --param id=E11.21
    """
    from kg.common.cypher import query_called, shipped_queries
    from kg.query.adhoc import parse_parameters, run_query
    from kg.store.connection import connect

    parameters = parse_parameters(param or [])
    if list_queries:
        rows = [
            {"name": item.name, "parameters": _parameters(item), "purpose": item.purpose}
            for item in shipped_queries().values()
        ]
    elif query is None:
        raise KgError("Give Cypher, or the name of a query from `kg query --list`.")
    else:
        with connect() as graph:
            rows = run_query(graph, query, parameters)
    if as_json:
        print_json(rows)
    elif rows:
        print_table("", list(rows[0]), ([_brief(value) for value in row.values()] for row in rows))
    else:
        say("No rows.")
    numbers = [name for name, value in parameters.items() if type(value) in (int, float)]
    if shipped := query_called(query or ""):
        if shipped.note and not as_json:
            say(shipped.note, "dim", stderr=True)
    elif numbers and not rows:
        name = numbers[0]
        hint = f"""--param '{name}="{parameters[name]}"'"""
        say(f"${name} was passed as a number. If it is a code, write {hint}.", stderr=True)


def _parameters(query: "Query") -> list[str]:
    defaults = {name: f"={json.dumps(value)}" for name, value in query.defaults.items()}
    return [name + defaults.get(name, "") for name in query.examples]


def _brief(value: Any) -> str:
    """A value for a table's cell, with paths and vectors folded."""
    from kg.query.adhoc import PathValue

    if isinstance(value, PathValue):
        ends = [str(node.get("id", "()")) for node in value["nodes"]]
        kinds = ["", *(f" -[{edge['type']}]- " for edge in value["relationships"])]
        return "".join(kind + end for kind, end in zip(kinds, ends, strict=False))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_brief(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        if len(value) > _NUMBERS_SHOWN and all(type(item) in (int, float) for item in value):
            return f"[{len(value)} numbers]"
        return "[" + ", ".join(map(_brief, value)) + "]"
    if type(value) is float:
        return f"{value:.8g}"
    return value if isinstance(value, str) else json.dumps(value)
