"""A Neo4j of the benchmark's own, so that no benchmark can touch the user's graph."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import neo4j

from kg.server.local import LocalServer
from kg.store.connection import Graph, Rows, connect


@contextmanager
def scratch_graph() -> Iterator[Graph]:
    """Commands that are started meanwhile use it too."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["KG_HOME"] = home
        os.environ.pop("NEO4J_URI", None)
        try:
            with connect() as graph:
                yield graph
        finally:
            LocalServer().stop()


def run(graph: Graph, text: str, **parameters: object) -> Rows:
    return graph.execute(text, parameters, neo4j.RoutingControl.WRITE)


def wipe(graph: Graph) -> None:
    run(graph, "DROP CONSTRAINT kg_concept_id IF EXISTS")
    for pattern in ("()-[x]->()", "(x)"):
        while run(graph, f"MATCH {pattern} WITH x LIMIT 20000 DELETE x RETURN 1 LIMIT 1"):
            pass
