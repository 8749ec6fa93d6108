"""Runs a shipped query or the user's own Cypher, read-only."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import neo4j

from kg.common.cypher import Query, query_called, shipped_queries
from kg.common.limits import MAX_K
from kg.errors import KgError
from kg.query.lookup import Concept, find, known_system, resolve
from kg.query.related import check_corpus, embedded, warn_of
from kg.store.connection import Graph, Rows
from kg.store.faults import explained
from kg.store.state import read_state
from kg.store.stored_staleness import read_staleness
from kg.terminology.codes import possible_ids, split_id

_ALWAYS_TEXT = re.compile(r"(.*_)?(id|code|name|corpus|source)", re.IGNORECASE)
_ONLY_TELLS = re.compile(r"dbms\.(components|info|list\w+|queryJmx|showCurrentUser)")
_MAX_WORDS = 100


class PathValue(dict[str, Any]):
    """A path's `nodes` and `relationships`."""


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
        value = text if name == "text" else json.loads(text)
    except ValueError:
        return text
    # 250.40 is a code, since no one would write the number so.
    if type(value) in (int, float) and (_ALWAYS_TEXT.fullmatch(name) or str(value) != text):
        return text
    return value


def run_query(graph: Graph, query: str, parameters: Mapping[str, Any]) -> Rows:
    """`query` is the name of a shipped query, or Cypher."""
    if shipped := query_called(query):
        checked = _shipped_parameters(graph, shipped, parameters)
        rows = _read_only(graph, shipped.text, checked)
        return _from_vectors(graph, checked, rows) if "publication" in shipped.text else rows
    if re.fullmatch(r"[\w.-]*", query):
        known = ", ".join(shipped_queries())
        raise KgError(f"There is no query called {query!r}. Choose from {known}, or give Cypher.")
    return _read_only(graph, query, dict(parameters))


def _from_vectors(graph: Graph, parameters: dict[str, Any], rows: Rows) -> Rows:
    """Warn of stale or missing vectors, and leave out the columns on those if there are none."""
    if "other_id" in parameters:
        read_staleness(graph).warn([parameters["id"], parameters["other_id"]])
    else:
        warn_of(graph, find(graph, [parameters["id"]]), rows, parameters.get("system"))
    silent = [key for key in ("stale", "unsearched") if not any(row.get(key) for row in rows)]
    return [{key: value for key, value in row.items() if key not in silent} for row in rows]


def _shipped_parameters(graph: Graph, query: Query, given: Mapping[str, Any]) -> dict[str, Any]:
    parameters, expected = query.defaults | dict(given), query.examples.keys()
    if wrong := sorted(parameters.keys() - expected) or sorted(expected - parameters.keys()):
        problem = "needs" if wrong[0] in expected else "has no"
        raise KgError(
            f"The query {query.name} {problem} --param {wrong[0]}. It takes {', '.join(expected)}."
        )
    state = read_state(graph)
    state.require_loaded()
    if "publication" in query.text:
        state.served_run()
    return {name: _checked(graph, query, name, value) for name, value in parameters.items()}


def _checked(graph: Graph, query: Query, name: str, value: Any) -> Any:
    """A parameter's name means the same in every shipped query."""
    if name in ("id", "other_id"):
        concept = _subject(graph, query, str(value))
        if "publication" in query.text:
            concept = embedded(graph, concept, read_state(graph).served_run())
        return concept.id
    if name in ("k", "min_count"):
        most = MAX_K if name == "k" else math.inf
        if type(value) not in (int, float) or value % 1 or not 1 <= value <= most:
            limits = f"Give 1 to {MAX_K}" if name == "k" else "Give 1 or more"
            raise KgError(f"--param {name} is {value!r}. {limits}, as a whole number.")
    elif name == "system" and value is not None:
        return known_system(graph, str(value))
    elif name == "corpus":
        check_corpus(graph, value)
    elif name == "text":
        if not 0 < len(words := str(value).split()) <= _MAX_WORDS:
            raise KgError(f"--param text has {len(words):,} words. Give 1 to {_MAX_WORDS}.")
        return unicodedata.normalize("NFC", " ".join(words))
    return value


def _subject(graph: Graph, query: Query, text: str) -> Concept:
    """A bare code is taken for one of the systems that the query is for."""
    own = [key for key in possible_ids(text, []) if split_id(key)[0] in query.systems]
    concept = found[0] if len(found := find(graph, own)) == 1 else resolve(graph, text)
    if query.systems and split_id(concept.id)[0] not in query.systems:
        raise KgError(
            f"The query {query.name} is for a code of {' or '.join(query.systems)}, and not for "
            f"{concept.id}. `kg show {concept.id}` lists its maps and links."
        )
    return concept


def _read_only(graph: Graph, text: str, parameters: dict[str, Any]) -> Rows:
    """The plan must be a read, the server enforces read access, and nothing is committed."""
    with explained(graph.address), graph.session(default_access_mode=neo4j.READ_ACCESS) as session:
        plain = re.sub(r"^\s*(EXPLAIN|PROFILE)\b", "", text, flags=re.IGNORECASE)
        try:
            summary = session.run(f"EXPLAIN {plain}", parameters).consume()
        except OverflowError as error:
            raise KgError("A --param number is too large. Put it in double quotes.") from error
        if summary.query_type != "r" or _administers(graph, summary.plan or {}):
            raise KgError("kg query only reads. To change the graph, use Neo4j Browser.")
        with session.begin_transaction() as transaction:
            rows = [_plain(dict(record.items())) for record in transaction.run(text, parameters)]
            transaction.rollback()
    return rows


def _administers(graph: Graph, plan: dict[str, Any]) -> bool:
    """Neo4j counts it as a read to end others' transactions, or to change a setting."""
    operator = plan.get("operatorType", "")
    if operator.startswith("ProcedureCall"):
        name = plan["args"]["Details"].partition("(")[0]
        modes = [row["mode"] for row in graph.read("internal/procedure_mode", name=name)]
        if modes != ["READ"] and not _ONLY_TELLS.fullmatch(name):
            return True
    inputs = plan.get("children", ())
    return operator.startswith("Terminate") or any(_administers(graph, step) for step in inputs)


def _plain(value: Any) -> Any:
    """`value` as JSON can hold it."""
    if isinstance(value, neo4j.graph.Path):
        nodes, edges = _plain(list(value.nodes)), _plain(list(value.relationships))
        return PathValue(nodes=nodes, relationships=edges)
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
