"""What a format version stored, which every later one must open.

A folder has a graph's dump, a run of each recipe, their tiny encoder, and the answers that they
gave. It never changes. For a new version: python -m tests.stored FOLDER
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest

from kg.common.run_record import runs_folder
from kg.export.network import to_networkx
from kg.runs.space import Space
from kg.store.connection import connect
from tests.ccsr_files import ccsr_csv
from tests.drugs import write_rxnorm
from tests.encoders import write_checkpoint
from tests.helpers import DATA, NOTES, OBO, TABULAR, VOCABULARIES, kg, kg_json
from tests.indexes import index
from tests.ndc_directory import directory
from tests.releases import write_athena, write_rf2

VERSION_1, VERSION_2, VERSION_3, VERSION_4, VERSION_5, VERSION_6 = (
    DATA / f"version-{n}" for n in range(1, 7)
)
GRAPH_3 = DATA / "graph-3"
"""Its graph has format version 3, and its runs are of version 6, with entry terms."""
GRAPH_4 = DATA / "graph-4"
"""Its graph has format version 4, with decisions on local terms."""
GRAPH_5 = DATA / "graph-5"
"""Its graph has format version 5, whose lists and clusters name their concepts."""
DECISIONS = DATA / "decisions.csv"
SOURCES = [*VOCABULARIES, OBO, DATA / "gem.txt", DATA / "gps.tsv"]
FROM_WIDE_RANGES = [f"ATC:A10BA02 INDICATED_FOR {end}" for end in ("ICD10CM:E11", "ICD9CM:250.40")]
"""Version 1 stored these links for E08-E13 and 249-259.99."""
RUNS = ("stored-paper", "stored-default")


def run_answers(folder):
    with chdir(folder):  # the runs name their encoder by a relative path
        spaces = {name: Space.open(folder / "runs" / name) for name in RUNS}
        return {
            name: [
                *space.vectors(["E11.21", "A10BA02"], "node").flatten().tolist(),
                *space.vectors("E11.21", "path").tolist(),
                *space.embed("kidney damage").tolist(),
            ]
            for name, space in spaces.items()
        }


def graph_answers():
    with connect() as graph:
        network = to_networkx(graph)
    related = [kg_json("related", code, "-k", k) for code, k in (("E11.21", 5), ("A10BA02", 65))]
    return {
        "concepts": dict(network.nodes(data="name")),
        "edges": [f"{start} {kind} {end}" for start, end, kind in network.edges(data="type")],
        "sources": [source["name"] for source in kg_json("status")["sources"]],
        "related": [f"{row['id']} {row['distance']:.6f}" for rows in related for row in rows],
        "found": [row["id"] for row in kg_json("query", "text_search", "--param", "text=prostate")],
    }


def features(folder):
    space = Space.open(folder / "runs" / RUNS[-1])
    visit = {"visit": [1, 1], "code": ["E11.21", "SNOMED:44054006"]}
    return space.pool(visit, kind="features")["embedding"][0].to_list()


def expected(folder):
    return json.loads((folder / "answers.json").read_text(encoding="utf-8"))


def check_runs(folder):
    for name, numbers in run_answers(folder).items():
        assert numbers == pytest.approx(expected(folder)["runs"][name], abs=1e-4)


def check_graph(folder):
    """With its dump restored: it answers as it did, and takes a search, a load and a publish."""
    answers = expected(folder)["graph"]
    answers["edges"] = [edge for edge in answers["edges"] if edge not in FROM_WIDE_RANGES]
    assert graph_answers() == answers
    shutil.copytree(folder / "runs", runs_folder(), dirs_exist_ok=True)
    with chdir(folder):
        assert kg_json("search", "metformin")[0]["id"] == "ATC:A10BA02"
        report = kg_json("load", TABULAR)
        assert report["concepts"]["ATC"]["total"] == 17
        links = report["edges"]["INDICATED_FOR"]
        assert (links["removed"], links["total"]) == (2 if folder == VERSION_1 else 0, 4)
        assert kg("publish", RUNS[-1]).returncode == 0
    assert len(kg_json("related", "38341003", "--by", "cooccurrence")) == 1


def store(folder):
    write_checkpoint(folder / "encoder")
    scratch = Path(os.environ["KG_HOME"])
    drugs = directory(scratch / "product.txt"), write_rxnorm(scratch / "rxnorm", full=False)
    sources = [*SOURCES, write_athena(scratch / "athena"), *drugs]
    sources += [index(scratch), ccsr_csv(scratch), write_rf2(scratch / "rf2"), DECISIONS]
    kg_json("load", *sources)
    kg_json("load", NOTES, "--corpus", "ward", "--min-count", 2)
    for name in RUNS:
        options = "--recipe", name.partition("-")[2], "--dimension", 8, "--epochs", 5
        kg_json("train", "--name", name, "--encoder", folder / "encoder", *options)
        record = runs_folder() / name / "run.json"
        record.write_text(record.read_text().replace(str(folder / "encoder"), "encoder"))
        shutil.copytree(record.parent, folder / "runs" / name)
    # A dump holds the transaction log too, so the graph is made afresh without that path.
    kg("db", "stop")
    shutil.rmtree(runs_folder().parent / "neo4j")
    kg_json("load", *sources)
    kg_json("load", NOTES, "--corpus", "ward", "--min-count", 2)
    kg("publish", RUNS[-1]).check_returncode()
    answers = {"runs": run_answers(folder), "features": features(folder), "graph": graph_answers()}
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    kg("db", "stop")
    kg("db", "dump", folder / "graph.dump").check_returncode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KG_HOME"] = scratch
        os.environ.pop("NEO4J_URI", None)
        store(Path(sys.argv[1]).resolve())
