"""Times kg's load against plain batched UNWIND ... MERGE, on ICD-10-CM with CCS.

Both ways start from files that are already read. The plain one is also handed the finished tables,
which kg has to derive while it is timed.
"""

import sys
import time
from collections import defaultdict
from statistics import median

import polars as pl
from graphs import CCS, ORDER, files
from scratch import print_table, run, scratch_graph, wipe

from kg.loading.assemble import Assembly, assemble
from kg.loading.load import load
from kg.loading.sources import Source
from kg.readers.inputs import read_inputs
from kg.store.connection import Graph
from kg.store.tables import read_contents
from kg.terminology.columns import system_of

ROUNDS = 3
BATCH = 10_000

MERGE_CONCEPTS = """
UNWIND $rows AS row MERGE (c:Concept {id: row.id})
SET c:LABEL, c.system = row.system, c.code = row.code, c.name = row.name,
  c.synonyms = row.synonyms, c.retired = row.retired, c.managed = true"""
MERGE_EDGES = """
UNWIND $rows AS row MATCH (a:Concept {id: row.start}), (b:Concept {id: row.end})
MERGE (a)-[e:LABEL]->(b) SET e.inferred = row.inferred, e.managed = true"""


def plain_merge(graph: Graph, tables: Assembly) -> None:
    run(
        graph,
        "CREATE CONSTRAINT kg_concept_id IF NOT EXISTS FOR (c:Concept) REQUIRE c.id IS UNIQUE",
    )
    code = pl.col("id").str.replace("^.*:", "")
    concepts = tables.concepts.drop("semantic_tag").with_columns(system_of("id"), code=code)
    edges = tables.edges.select("type", "start", "end", "inferred")
    for text, table, column in ((MERGE_CONCEPTS, concepts, "system"), (MERGE_EDGES, edges, "type")):
        for (label,), part in table.group_by(column):
            for batch in part.iter_slices(BATCH):
                run(graph, text.replace("LABEL", label), rows=batch.to_dicts())
    graph.write("internal/create_text_index")


def main() -> None:
    inputs = read_inputs(files(CCS, ORDER))
    tables = assemble(Source.of(*source) for source in inputs.sources)
    ways = {"plain": lambda g: plain_merge(g, tables), "kg": lambda g: load(g, inputs)}
    seconds, written = defaultdict(list), {}
    with scratch_graph() as graph:
        for _ in range(1 + ROUNDS):
            for name, write in ways.items():
                wipe(graph)
                for case in ("empty graph", "unchanged"):
                    started = time.perf_counter()
                    write(graph)
                    seconds[case, name].append(time.perf_counter() - started)
                    run(graph, "CALL db.awaitIndexes()")
                contents = read_contents(graph)
                written[name] = contents.concepts.sort("id"), contents.edges.sort(pl.all())
    if not all(map(pl.DataFrame.equals, written["plain"], written["kg"])):
        sys.exit("The two ways wrote different graphs.")
    rows = []
    for case in ("empty graph", "unchanged"):
        plain, ours = (median(seconds[case, name][1:]) for name in ways)  # the first round warms up
        rows.append((case.capitalize(), f"{plain:.1f} s", f"{ours:.1f} s", f"{plain / ours:.1f}"))
    size = f"{len(tables.concepts):,} concepts and {len(tables.edges):,} edges"
    print_table((size, "Plain", "`kg`", "Times as fast"), rows)


if __name__ == "__main__":
    main()
