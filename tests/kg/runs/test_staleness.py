"""What a load does to the served vectors shows in the status and in the answers that it affects."""

import json
import shutil
from contextlib import chdir

import numpy as np
import polars as pl
import pytest

from hcoe.settings import recipe_settings
from kg.common.run_record import run_folder
from kg.export.vectors import save_vectors
from kg.loading.load import unload
from kg.maps.layout import map_of
from kg.query.adhoc import run_query
from kg.query.expand import expand
from kg.query.lookup import resolve
from kg.query.related import by_embedding
from kg.runs.place import place
from kg.runs.publish import publish
from kg.runs.run import Run
from kg.runs.search import search
from kg.runs.served import served_space
from kg.runs.space import Space
from kg.runs.status import status
from kg.runs.train import train
from kg.store import vectors
from tests.helpers import ATC, OBO, cypher, kg, load_files
from tests.stored import VERSION_1

WARDS = """code,name,parent
W0,All wards,
W1,Medicine,W0
W2,Surgery,W0
W1.10,Cardiology unit,W1
W1.20,Renal unit,W1
W2.10,Day surgery,W2
"""
COUNTS = ("stale", "partial", "renamed", "moved", "relinked", "added", "outside")


def lag(graph):
    return {key: value for key in COUNTS if (value := status(graph)["vectors"][key])}


@pytest.fixture
def said(caplog):
    """What a call warns of."""

    def call(function, *arguments, **options):
        caplog.clear()
        function(*arguments, **options)
        return " ".join(r.message for r in caplog.records if r.levelname == "WARNING")

    return call


def test_a_moved_concept_is_stale_until_it_is_published(graph, checkpoint, tmp_path, said):
    def load(text):
        (tmp_path / "wards.csv").write_text(text)
        return " ".join(load_files(graph, tmp_path / "wards.csv", system="WARD").notes)

    load_files(graph, ATC)
    load(WARDS)
    run = train(graph, recipe_settings(encoder=checkpoint, epochs=5), name="mine")
    publish(graph, run)
    assert lag(graph) == {}
    moved, warning = WARDS.replace("unit,W1\nW2", "unit,W2\nW2"), "WARD:W1.20 was moved"
    assert warning in load(moved)
    assert lag(graph) == {"stale": True, "moved": 1}
    assert f"out of date: {warning}. Run `kg publish mine`" in kg("status").stdout
    result = kg("related", "W1.20", "--json")
    assert warning in result.stderr
    assert all(row["stale"] for row in json.loads(result.stdout))

    ward, drug, space = resolve(graph, "W1.20"), resolve(graph, "A10BA02"), served_space(graph)
    assert warning in said(by_embedding, graph, resolve(graph, "W2.10"), 1)
    assert warning in said(expand, graph, [ward], 1)
    assert warning in said(search, space, "renal unit", 1)
    assert warning in said(place, space, "W1.20", 1, "WARD", 5)
    assert warning in said(Space.open().vectors, "W1.20")
    assert warning in said(save_vectors, graph, tmp_path / "v.parquet")
    assert pl.read_parquet_metadata(tmp_path / "v.parquet")["stale"] == '["WARD:W1.20"]'
    assert map_of(graph, resolve(graph, "W0")).figures.stale == 1
    for other, stale in (("W1.20", True), ("W1.10", False)):
        assert graph.read("distance", id="WARD:W0", other_id=f"WARD:{other}")[0]["stale"] is stale
        warned = said(run_query, graph, "distance", {"id": "W0", "other_id": other})
        assert (warning in warned) is stale
    assert said(by_embedding, graph, drug, 3, "ATC") == said(expand, graph, [ward], 0) == ""
    assert said(search, space, "metformin", 1) == said(Space.open().vectors, "W1.10") == ""

    load(WARDS)
    assert lag(graph) == {}
    load(moved.replace("Day surgery", "Day unit") + "W2.20,Theatre,W2\n")
    assert lag(graph) == {"stale": True, "moved": 1, "renamed": 1, "added": {"WARD": 1}}
    assert "by a new name" in said(search, served_space(graph), "day unit")
    assert "1 of WARD" in said(by_embedding, graph, drug)
    assert said(by_embedding, graph, drug, 3, "ATC") == ""
    for system, missing in (("WARD", 1), ("ATC", 0)):
        (row,) = graph.read("related", id=drug.id, k=1, system=system)
        assert row["unsearched"] == missing
    publish(graph, run)
    assert lag(graph) == {}
    before, after = (s.distance("W1.20", ["W1", "W2"]) for s in (Space(run), Space.open()))
    assert (before.argmin(), after.argmin()) == (0, 1)


def test_links_that_were_taken_out_stay_stale_until_training(loaded, checkpoint, said):
    settings = recipe_settings(encoder=checkpoint, epochs=1)
    run = train(loaded, settings, name="linked")
    publish(loaded, run)
    linked = cypher(
        loaded,
        "MATCH (a)-[:INDICATED_FOR]-(b) WHERE a.run IS NOT NULL AND b.run IS NOT NULL "
        "RETURN DISTINCT a.id",
    )
    assert "Only `kg train`" in unload(loaded, "links").notes[-1]
    assert "was relinked" in said(publish, loaded, run)
    assert lag(loaded) == {"stale": True, "relinked": len(linked)}

    publish(loaded, train(loaded, settings, name="narrow", systems=["ATC"]))
    load_files(loaded, OBO)
    found = lag(loaded)
    assert found.keys() == {"partial", "outside"}
    assert found["outside"].keys() == {"CCSDX", "ICD10CM", "PHECODE", "TOY"}
    drug = resolve(loaded, "A10BA02")
    assert said(by_embedding, loaded, drug, 3, "ATC") == ""
    assert "covers only part of the graph" in said(by_embedding, loaded, drug)


def test_a_run_of_format_version_1_takes_the_graph_before_a_load_for_its_basis(loaded):
    shutil.copytree(VERSION_1 / "runs" / "stored-default", run_folder("old"))
    with chdir(VERSION_1):
        publish(loaded, Run.open("old"))
        cypher(loaded, "MATCH (basis:KgBasis) DELETE basis")
        assert lag(loaded) == {}
        (row,) = loaded.read("related", id="ATC:A10", k=1, system=None)
        assert (row["stale"], row["unsearched"]) == (None, None)
        unload(loaded, "links")
        stale = lag(loaded)
        assert stale["relinked"] > 1
        publish(loaded, Run.open("old"))
    assert lag(loaded) == stale


def test_the_first_own_load_names_the_run_that_it_stops_serving(graph):
    load_files(graph, ATC)
    cypher(graph, "MATCH (source:KgSource) SET source.origin = 'sample'")
    run = {"name": "mine", "curvature": 1, "saw_sample": True}
    vectors.serve(graph, run, ["ATC:A"], np.eye(1) / 2)
    notes = " ".join(load_files(graph, OBO).notes)
    assert "Your run mine is no longer served" in notes
    assert "`kg publish mine`" in notes
    assert status(graph)["vectors"] is None
