"""Copies all that is live in the local database to a new store.

Neo4j leaves deleted text in its store files, indexes and transaction logs, and its Community
edition has no command that compacts them. A store that never held the text has no trace of it.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import neo4j

from kg.common.cypher import statement
from kg.errors import KgError
from kg.server.local import LocalServer
from kg.store.address import Address
from kg.store.batches import Batches
from kg.store.connection import Graph, Rows, connect

log = logging.getLogger(__name__)

_NODES_PER_BATCH = 2000
_EDGES_PER_BATCH = 10_000
_SMALL_LOGS = "db.tx_log.rotation.size=1m\n"
"""Only a full log is deleted, and what is left goes into a dump."""


@contextmanager
def live_copy(server: LocalServer) -> Iterator[LocalServer]:
    """Yield a stopped server with the same nodes, edges, indexes and constraints, the user's too.

    The caller has `server` held. It runs on meanwhile, and is only read.
    """
    address = Address.of(server, server.start())
    written, copy = server.last_write(), server.copy()
    try:
        log.info("Copying the graph to a new store, which leaves out all that was deleted")
        with copy.held():
            (copy.folder / "settings.conf").write_text(_SMALL_LOGS, encoding="utf-8")
            with connect(address) as source, connect(Address.of(copy, copy.start())) as target:
                _copy(source, target)
                same = _census(source) == _census(target)
            copy.stop()
        check_unwritten(server, written)
        if not same:
            raise KgError("The copy of the graph is not complete. The graph itself is as it was.")
        yield copy
    finally:
        server.discard_copy()


def check_unwritten(server: LocalServer, written: object) -> None:
    """Raise if the server's `last_write` is no longer `written`."""
    if server.last_write() != written:
        raise KgError(
            "Another program wrote to the database while it was being copied. Stop that, and "
            "try again."
        )


def _copy(source: Graph, target: Graph) -> None:
    new_ids: dict[int, int] = {}

    def copy_nodes(group: dict[str, Any]) -> None:
        written = _write(target, "internal/copy_write_nodes", group["names"], group["properties"])
        new_ids.update(zip(group["ids"], (n for row in written for n in row["ids"]), strict=True))

    def copy_edges(group: dict[str, Any]) -> None:
        # A node that is new since the nodes were copied has no id here. `live_copy` sees to that.
        starts, ends = (map(new_ids.get, group[side]) for side in ("start", "end"))
        rows = list(zip(starts, ends, group["properties"], strict=True))
        _write(target, "internal/copy_write_edges", group["names"], rows)

    _each_group(source, "nodes", _NODES_PER_BATCH, copy_nodes)
    _each_group(source, "edges", _EDGES_PER_BATCH, copy_edges)
    for schema in ("internal/copy_read_constraints", "internal/copy_read_indexes"):
        for row in source.read(schema):
            target.execute(row["createStatement"], {}, neo4j.RoutingControl.WRITE)
    target.write("internal/copy_await_indexes")


def _each_group(
    source: Graph, kind: str, size: int, work: Callable[[dict[str, Any]], None]
) -> None:
    """Call `work` on all nodes or all edges, in groups that have the same labels or type."""

    def page(ids: range) -> None:
        for group in source.read(f"internal/copy_read_{kind}", first=ids[0], last=ids[-1]):
            work(group)

    lasts = [row["last"] for row in source.read("internal/copy_census") if row["kind"] == kind]
    Batches(size).write(page, [range(max(lasts, default=-1) + 1)], f"Copying {kind}")


def _write(target: Graph, name: str, names: list[str], rows: list[Any]) -> Rows:
    """Run the statement `name` on `rows`, with the labels or the type `names` in its text."""
    # Cypher reads \u0060 as a backtick, so a backslash is itself written as an escape.
    quoted = (f":`{each.replace('`', '``')}`".replace("\\", "\\u005C") for each in names)
    text = statement(name).replace(":`NAMES`", "".join(quoted))

    def write(batch: list[Any]) -> Rows:
        return target.execute(text, {"rows": batch}, neo4j.RoutingControl.WRITE)

    return [row for result in Batches(len(rows)).run(write, rows) for row in result]


def _census(graph: Graph) -> set[tuple[object, ...]]:
    rows = graph.read("internal/copy_census")
    return {(row["kind"], *row["names"], row["count"], row["properties"]) for row in rows}
