"""Shared by the tests: the fixtures' paths, and ways to load, run and look."""

import json
import math
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import neo4j
import numpy as np

from kg.loading.assemble import assemble
from kg.loading.load import load, new_sources
from kg.loading.merging import merge_sources
from kg.readers.inputs import read_inputs
from kg.store.vectors import serve
from tests.processes import Command

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
CCS, ORDER, ATC, LINKS = DATA / "ccs.csv", DATA / "order.txt", DATA / "atc.csv", DATA / "links.csv"
PHECODE_MAP, PHECODES = DATA / "phecode_map.csv", DATA / "phecode_definitions.csv"
TABULAR, NOTES = DATA / "tabular.xml", DATA / "notes.tsv"
OWN, OBO = DATA / "own.csv", DATA / "toy.obo"
VOCABULARIES = [CCS, ORDER, ATC, PHECODE_MAP, PHECODES, LINKS]


def read(path, **options):
    _, (reading,) = new_sources(read_inputs([path], **options), {})
    return reading


def names(reading):
    return dict(reading.statements.concepts.select("id", "name").iter_rows())


def concepts(table):
    """The rows of a table of concepts, by id."""
    return {row["id"]: row for row in table.iter_rows(named=True)}


def assembled(*paths, **options):
    sources, _ = new_sources(read_inputs(paths, **options), {})
    return assemble(merge_sources({}, sources).values())


def zipped(path, *members):
    """A zip of files, and of folders with all below them."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members:
            for file in [member, *sorted(member.rglob("*"))]:
                archive.write(file, file.relative_to(member.parent))
    return path


def pairs(edges, kind):
    return set(edges.filter(type=kind).select("start", "end").iter_rows())


def reasons(result):
    return {item.reason: item.count for item in result.unused}


def edited(path, folder, old, new):
    """A copy of `path` in `folder`, with a piece of its text replaced."""
    content = path.read_bytes()
    assert old.encode() in content
    copy = folder / path.name
    copy.write_bytes(content.replace(old.encode(), new.encode()))
    return copy


def load_files(graph, *paths, **options):
    return load(graph, read_inputs(paths, **options))


def cypher(graph, text, /, **parameters):
    return graph.execute(text, parameters, neo4j.RoutingControl.WRITE)


def wipe(graph, batch=20_000):
    for pattern, size in (("()-[x]->()", batch), ("(x:KgLists)", batch // 40), ("(x)", batch)):
        while cypher(graph, f"MATCH {pattern} WITH x LIMIT {size} DELETE x RETURN 1 LIMIT 1"):
            pass


def snapshot(graph):
    """Every concept and edge with all its labels and properties, comparable with ==."""
    nodes = cypher(graph, "MATCH (c:Concept) RETURN labels(c) AS labels, properties(c) AS p")
    edges = cypher(graph, "MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id, properties(r)")
    rows = [[sorted(node["labels"]), node["p"]] for node in nodes] + edges
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


def serve_points(graph, points, name="drawn", curvature=1):
    """Serve a dict of ids and their vectors."""
    vectors = np.array(list(points.values()), dtype=float).reshape(len(points), -1)
    run = {"name": name, "curvature": curvature, "dimension": vectors.shape[1], "saw_sample": False}
    serve(graph, run, list(points), vectors)


def serve_random(graph, seed=0, name="drawn"):
    """Give each named concept a point of the unit ball, and return those."""
    rows = cypher(graph, "MATCH (c:Concept) WHERE c.name IS NOT NULL RETURN c.id AS id ORDER BY id")
    chance = np.random.default_rng(seed)
    points = {row["id"]: chance.uniform(-0.3, 0.3, 8) for row in rows}
    serve_points(graph, points, name)
    return points


def poincare(u, v):
    return math.acosh(1 + 2 * (u - v) @ (u - v) / ((1 - u @ u) * (1 - v @ v)))


def ladder(folder):
    """Each level has two concepts under both of the level above, so there are 2**59 ways up."""
    rows = [
        f"{side}{n},{side} step {n},{f'a{n - 1}|b{n - 1}' if n else ''}"
        for n in range(60)
        for side in "ab"
    ]
    (folder / "ladder.csv").write_text("\n".join(["code,name,parent", *rows]) + "\n")
    return folder / "ladder.csv"


def kg(*arguments, **environment):
    """Run the command in a process of its own."""
    return Command(*arguments, **environment).result()


def kg_afresh(*arguments, **environment):
    """As `kg`, in a new interpreter: for what depends on imports, or on how Python starts."""
    command = [sys.executable, ROOT / "cli.py", *arguments]
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, env=os.environ | environment, **options)


def kg_json(*arguments, **environment):
    result = kg(*arguments, "--json", **environment)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(result):
    """The one message of a command that failed as it should."""
    assert result.returncode == 1
    assert result.stdout == ""
    assert "Traceback" not in result.stderr
    assert result.stderr.count("Error:") == 1, result.stderr
    return result.stderr.partition("Error:")[2]
