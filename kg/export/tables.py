"""The graph out of Neo4j as two tables, from which every other export is made."""

from kg.store.connection import Graph
from kg.store.locks import read_lock
from kg.store.tables import read_contents
from kg.terminology.contents import Contents
from kg.terminology.statements import WIDE_RANGE


def to_tables(graph: Graph) -> Contents:
    """Read all concepts and edges, without vectors."""
    with read_lock(graph) as state:
        state.require_loaded()
        contents = read_contents(graph)
    # A graph of format version 1 has the links of wide ranges until its next load.
    return Contents(contents.concepts, contents.edges.remove(WIDE_RANGE).drop("managed"))
