import logging
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import kg
from hcoe.errors import HcoeError
from kg.commands.output import as_flags
from kg.errors import KgError
from tests import helpers
from tests.helpers import ATC, CCS, LINKS, ORDER, kg_json, refusal, serve_random


@pytest.fixture
def opened(loaded):
    with kg.open() as facade:
        yield facade


def test_importing_it_is_light():
    heavy = "{'torch', 'polars', 'neo4j'}"
    program = f"import kg, sys; kg.open, kg.Graph; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_tables_hold_what_the_commands_print(opened):
    serve_random(opened.connection)
    related = opened.related("metformin", system="icd-10-cm", k=3)
    assert related.columns == ["id", "name", "distance", "retired", "stale"]
    printed = kg_json("related", "metformin", "--system", "ICD10CM", "-k", 3)
    assert related.drop("stale").to_dicts() == printed
    assert opened.expand("E11.2", k=1).to_dicts() == kg_json("expand", "E11.2", "-k", 1)
    drugs = opened.cypher("drugs_for", id="E11")
    assert drugs.to_dicts() == kg_json("query", "drugs_for", "--param", "id=E11")
    assert opened.concept("e1121").data == kg_json("show", "e1121")
    assert opened.status().data == kg_json("status")


def test_a_concept_has_tables_even_where_they_are_empty(opened):
    concept = opened.concept("E11.21")
    above = {"ICD10CM:E11.2", "ICD10CM:E11", "CCSDX:50", "CCSDX:M3.3", "CCSDX:M3"}
    assert set(concept.ancestors["id"]) == above
    assert concept.path["level"].to_list() == [1, 2, 3, 4, 5]
    assert concept.children.schema == {"id": pl.String, "name": pl.String, "retired": pl.Boolean}
    assert opened.cypher("MATCH (c:Nothing) RETURN c.id AS id, 1 AS n").columns == ["id", "n"]


def test_cypher_takes_a_column_and_keeps_unlike_values(opened):
    found = opened.cypher("UNWIND $ids + [1, {a: 2}] AS x RETURN x", ids=pl.Series(["008"]))
    assert found["x"].to_list() == ["008", 1, {"a": 2}]


def test_a_pandas_table_loads_and_its_text_stays_text(graph):
    name = "<img src=x> [bold]$a$ `k=1`"
    table = pd.DataFrame({"code": ["1", "2"], "name": ["top", name], "parent": [None, "1"]})
    with kg.open() as opened:
        report = opened.load({"<b>wards": table}, system="WARD")
        concept = opened.concept("WARD:2")
        assert concept.parents["id"].to_list() == ["WARD:1"]
        assert report.concepts["WARD"].added == 2
        for result in (concept, report, opened.status()):
            assert "<img" not in result._repr_html_()
            assert "<b>wards" not in result._repr_html_().replace("<p><b>", "")
        assert "&lt;img src=x&gt;" in concept._repr_html_()
        assert name in repr(concept)
        assert name in helpers.kg("show", "WARD:2").stdout


def test_a_dry_run_needs_no_database(monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "no address")
    assert kg.Graph().load([ATC], dry_run=True).concepts["ATC"].added == 17


def test_errors_name_arguments_and_the_command_shows_flags(opened):
    assert issubclass(KgError, kg.Error)
    assert issubclass(HcoeError, kg.Error)
    with pytest.raises(kg.Error, match=r'`min_count=` is for .* Give `corpus="NAME"`'):
        opened.load(ATC, min_count=3)
    message = refusal(helpers.kg("load", ATC, "--min-count", 3))
    assert "--min-count is for annotated notes. Give --corpus NAME." in message
    assert as_flags('`k=`, `publish=False`, `yes=True`, `where="a b=1"`') == (
        "-k, --no-publish, --yes, --where 'a b=1'"
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: graph.concept(250.40), "not text"),
        (lambda graph: graph.cypher("ancestors", id=250.40), "not text"),
        (lambda graph: graph.expand([250.40]), "not text"),
        (lambda graph: graph.related("E11", k=2.0), "`k=` is 2"),
        (lambda graph: graph.related("E11", by="nearness"), "embedding or cooccurrence"),
        (lambda graph: graph.load(ATC, sytem="X"), "no option `sytem=`"),
        (lambda graph: graph.train("mine"), "no recipe 'mine'"),
        (lambda graph: graph.train(epoch=3), "does not read `epoch=`"),
        (lambda graph: graph.evaluate_relations(sead=1), "no option `sead=`"),
    ],
)
def test_a_mistaken_argument_is_refused(opened, call, message):
    with pytest.raises(kg.Error, match=message):
        call(opened)


def test_a_drug_that_a_narrowed_run_left_out_is_placed_by_its_links(graph, checkpoint, caplog):
    with kg.open() as opened:
        opened.load(ATC, CCS, ORDER, LINKS)
        trained = opened.train(under="CCSDX:M3", epochs=1, dimension=8, encoder=checkpoint)
        assert opened.runs().filter("served")["name"].item() == trained.name
        with caplog.at_level(logging.WARNING):
            found = opened.related("metformin", system="ICD10CM", k=100)
        assert "has no vector for ATC:A10BA02" in caplog.text
        space = trained.space
        codes = space.concepts.filter(system="ICD10CM")["id"].to_list()
        linked = sorted(set(opened.concept("metformin").indications["id"]) & set(codes))
        distances = space.distance(linked, codes).mean(0).tolist()
        assert found["id"].to_list() == [
            key for _, key in sorted(zip(distances, codes, strict=True))
        ]
        with pytest.raises(kg.Error, match="has no vector"):
            opened.related("metformin")
        for code in ("C61", "ATC:A01"):
            with pytest.raises(kg.Error, match="has no vector"):
                opened.related(code, system="ICD10CM")


def test_the_served_space_follows_the_graph(graph, checkpoint):
    with kg.open() as opened:
        opened.load(ATC, CCS)
        opened.train(epochs=1, dimension=8, encoder=checkpoint)
        assert opened.space() is opened.space()
        assert opened.search("metformin", k=1)["id"].item() == "ATC:A10BA02"
        opened.unload("atc")
        assert "ATC" not in opened.space().systems
