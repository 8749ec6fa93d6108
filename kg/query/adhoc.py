"""Runs a shipped query or the user's own Cypher, read-only."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import neo4j

from kg.errors import KgError
from kg.query.lookup import known_system, resolve
from kg.store.connection import Graph, Rows, explained
from kg.store.cypher import default_parameters, shipped_queries, statement
from kg.store.state import read_state

_ALWAYS_TEXT = re.compile(r"(.*_)?(id|code|name|corpus|source)", re.IGNORECASE)


def parse_parameters(pairs: Sequence[str]) -> dict[str, Any]:
    """From `name=value` texts. A value is JSON if it reads as JSON and cannot be a code."""
    parameters = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise KgError(f"--param {pair!r} is not NAME=VALUE. Write it as in --param k=5.")
        parameters[name] = _value(name, text)
    return parameters


def _value(name: str, text: str) -> Any:
    try:
        value = json.loads(text)
    except ValueError:
        return text
    # 250.40 is a code, since no one would write the number so.
    if type(value) in (int, float) and (_ALWAYS_TEXT.fullmatch(name) or str(value) != text):
        return text
    return value


def run_query(graph: Graph, query: str, parameters: Mapping[str, Any]) -> Rows:
    """`query` is the name of a shipped query, or Cypher."""
    name = query.removesuffix(".cypher")
    if name in shipped_queries():
        return _read_only(graph, statement(name), _shipped_parameters(graph, name, parameters))
    if re.fullmatch(r"[\w.-]*", query):
        known = ", ".join(shipped_queries())
        raise KgError(f"There is no query called {query!r}. Choose from {known}, or give Cypher.")
    return _read_only(graph, query, dict(parameters))


def _shipped_parameters(graph: Graph, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    text = statement(name)
    parameters = default_parameters(name) | dict(given)
    expected = set(re.findall(r"\$(\w+)", text))
    if wrong := sorted(expected ^ parameters.keys()):
        problem = "needs" if wrong[0] in expected else "has no"
        takes = ", ".join(sorted(expected))
        raise KgError(f"The query {name} {problem} --param {wrong[0]}. It takes {takes}.")
    if "id" in parameters:
        parameters["id"] = resolve(graph, str(parameters["id"])).id
    if parameters.get("system"):
        parameters["system"] = known_system(graph, str(parameters["system"]))
    if ":Run" in text:
        read_state(graph).served_run()
    return parameters


def _read_only(graph: Graph, text: str, parameters: dict[str, Any]) -> Rows:
    """The plan must be a read, the server enforces read access, and nothing is committed."""
    database = graph.address.database
    with (
        explained(graph.address),
        graph.driver.session(database=database, default_access_mode=neo4j.READ_ACCESS) as session,
    ):
        plain = re.sub(r"^\s*(EXPLAIN|PROFILE)\b", "", text, flags=re.IGNORECASE)
        try:
            writes = session.run(f"EXPLAIN {plain}", parameters).consume().query_type != "r"
        except OverflowError as error:
            raise KgError("A --param number is too large. Put it in double quotes.") from error
        if writes:
            raise KgError("kg query only reads. To change the graph, use Neo4j Browser.")
        with session.begin_transaction() as transaction:
            rows = [_plain(dict(record.items())) for record in transaction.run(text, parameters)]
            transaction.rollback()
    return rows


def _plain(value: Any) -> Any:
    """`value` as JSON can hold it."""
    if isinstance(value, neo4j.graph.Path):
        nodes, edges = _plain(list(value.nodes)), _plain(list(value.relationships))
        return {"nodes": nodes, "relationships": edges}
    if isinstance(value, neo4j.graph.Relationship):
        return {"type": value.type, **_plain(dict(value))}
    if isinstance(value, neo4j.graph.Node | dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float | None) else str(value)
