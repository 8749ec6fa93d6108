"""kg related and kg query."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from kg.commands.output import JsonOption, concept_cells, print_json, print_table, say, titled
from kg.commands.show import CodeArgument
from kg.errors import KgError

if TYPE_CHECKING:
    from kg.query.lookup import Concept

_HEADERS = {"score": "NPMI", "count": "Notes"}
_NUMBERS_SHOWN = 8


def related(
    code: CodeArgument,
    k: Annotated[int, typer.Option("-k", help="How many.")] = 10,
    system: Annotated[str | None, typer.Option(help="Search this system only.")] = None,
    by: Annotated[Literal["embedding", "cooccurrence"], typer.Option()] = "embedding",
    corpus: Annotated[str | None, typer.Option(help="For co-occurrence: one corpus.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the nearest concepts."""
    from kg.query.lookup import resolve
    from kg.query.related import by_cooccurrence, by_embedding
    from kg.store.connection import connect

    if corpus is not None and by != "cooccurrence":
        raise KgError("--corpus goes with --by cooccurrence. Give both.")
    with connect() as graph:
        concept = resolve(graph, code)
        if by == "embedding":
            rows = by_embedding(graph, concept, k, system)
        else:
            rows = by_cooccurrence(graph, concept, k, system, corpus)
    if as_json:
        print_json(rows)
    else:
        print_related(concept, rows)


def print_related(concept: "Concept", rows: list[dict[str, Any]]) -> None:
    title = titled(concept.id, concept.name, concept.retired)
    if not rows:
        say(f"Nothing is related to {title}")
        return
    rows = list(map(concept_cells, rows))
    headers = [_HEADERS.get(key, key.capitalize()) for key in rows[0]]
    print_table(f"Related to {title}", headers, (list(row.values()) for row in rows))


def query(
    query: Annotated[str | None, typer.Argument(help="A shipped query's name, or Cypher.")] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="May be repeated.")
    ] = None,
    list_queries: Annotated[bool, typer.Option("--list", help="List the shipped queries.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run a shipped query or your own Cypher, read-only."""
    from kg.query.adhoc import parse_parameters, run_query
    from kg.store.connection import connect
    from kg.store.cypher import shipped_queries

    parameters = parse_parameters(param or [])
    if list_queries:
        rows = [{"name": name, "purpose": text} for name, text in shipped_queries().items()]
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
    if numbers and not rows:
        name = numbers[0]
        hint = f"""--param '{name}="{parameters[name]}"'"""
        say(f"${name} was passed as a number. If it is a code, write {hint}.", stderr=True)


def _brief(value: Any) -> str:
    """A value for a table's cell, with vectors folded."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_brief(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        if len(value) > _NUMBERS_SHOWN and all(type(item) is float for item in value):
            return f"[{len(value)} numbers]"
        return "[" + ", ".join(map(_brief, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)
