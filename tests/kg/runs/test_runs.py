import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from hcoe.data.hierarchy import training_edges
from hcoe.geometry.poincare import poincare_ball
from hcoe.recipes.training import fit
from hcoe.settings import recipe_settings
from kg.common.run_record import list_runs, run_folder
from kg.cooccurrence.corpus import Corpus
from kg.errors import KgError
from kg.evaluation.vectors import read_tables
from kg.export.pyg import to_pyg
from kg.export.vectors import read_vectors, save_vectors
from kg.query.describe import describe
from kg.query.lookup import resolve
from kg.query.related import by_embedding
from kg.runs import publish as publishing
from kg.runs import train as training
from kg.runs.freshness import served_basis
from kg.runs.local_copy import local_copy
from kg.runs.publish import publish
from kg.runs.run import Run
from kg.runs.space import Space
from kg.runs.status import status
from kg.runs.train import train, train_and_publish
from tests.helpers import CCS, NOTES, ORDER, TABULAR, cypher, ladder, load_files
from tests.stored import VERSION_1, check_runs


@pytest.fixture
def quick(checkpoint):
    return recipe_settings(encoder=checkpoint, epochs=2)


def served(graph):
    rows = read_vectors(graph).select("id", "embedding").iter_rows()
    return {key: torch.tensor(vector, dtype=torch.float64) for key, vector in rows}


def test_every_named_concept_gets_the_mobius_sum_of_its_path(loaded, quick, tmp_path):
    quick = replace(quick, serve="path")
    load_files(loaded, NOTES, notes=Corpus("ward", 1, name_column="span"))
    publish(loaded, train(loaded, quick, name="first"))
    for row in status(loaded)["systems"]:
        assert (
            row["embedded"] == row["named"] == (0 if row["system"] == "ICD9CM" else row["concepts"])
        )

    saved = Run.open("first").embeddings
    node = dict(zip(saved.concepts["id"], torch.tensor(saved.points("node")), strict=True))
    ball, total = poincare_ball(1 / 256), node["CCSDX:M3"]
    for step in ("CCSDX:M3.2", "CCSDX:49", "ICD10CM:E11", "ICD10CM:E11.9"):
        total = ball.mobius_add(total, node[step])
    torch.testing.assert_close(served(loaded)["ICD10CM:E11.9"], total, rtol=1e-12, atol=1e-12)

    save_vectors(loaded, tmp_path / "vectors.parquet")
    table = pl.read_parquet(tmp_path / "vectors.parquet")
    assert table.columns == ["id", "name", "embedding"]
    assert table["embedding"].to_list() == saved.points("path").tolist()
    (exported,) = read_tables([(tmp_path / "vectors.parquet", None)], table["id"].to_list())
    assert exported.curvature == 1 / 256
    for wrong in (0, 1 / 768):
        with pytest.raises(KgError, match=r"have the curvature 0\.0039"):
            read_tables([(tmp_path / "vectors.parquet", wrong)], table["id"].to_list())
    (run,) = cypher(loaded, "MATCH (r:Run) RETURN r.name AS name, r.curvature AS curvature")
    assert run == {"name": "first", "curvature": 1 / 256}
    suffixes = {path.suffix for path in run_folder("first").iterdir()}
    assert suffixes == {".json", ".parquet", ".safetensors"}


def test_the_paper_recipe_on_bioberts_architecture(loaded):
    settings = recipe_settings("paper", encoder="google-bert/bert-base-cased", epochs=3)
    first, second = train(loaded, settings, name="first"), train(loaded, settings, name="second")
    assert first.record.settings.pooling == "pooler"
    assert first.model.maps[0].weight.shape == (256, 768)
    assert (first.embeddings.points("path") == second.embeddings.points("path")).all()
    publish(loaded, first)
    points, ball = served(loaded), poincare_ball(1 / 256)
    origin = points.pop("ICD10CM:E11.21")
    exact = sorted((ball.dist(origin, point).item(), key) for key, point in points.items())[:10]
    found = by_embedding(loaded, resolve(loaded, "E11.21"))
    assert [row["id"] for row in found] == [key for _, key in exact]
    assert [row["distance"] for row in found] == pytest.approx([d for d, _ in exact], rel=1e-6)


def test_publishing_embeds_what_was_loaded_or_renamed_since(graph, quick):
    load_files(graph, CCS)
    publish(graph, train(graph, quick, name="early"))
    before = served(graph)
    assert "kg publish early" in load_files(graph, ORDER).notes[-1]
    with pytest.raises(KgError, match="kg publish early"):
        by_embedding(graph, resolve(graph, "QA0"))
    publish(graph, Run.open("early"))
    after = served(graph)
    assert torch.equal(after["CCSDX:50"], before["CCSDX:50"])
    assert not torch.allclose(after["ICD10CM:C61"], before["ICD10CM:C61"])
    assert len(by_embedding(graph, resolve(graph, "QA0"))) == 10


def test_training_and_publishing_read_the_graph_again_only_if_it_changed(graph, quick, monkeypatch):
    def stored():
        rows = cypher(graph, "MATCH (r:Run) RETURN properties(r) AS r"), served_basis(graph).rows()
        return *rows, read_vectors(graph).rows(), status(graph)

    load_files(graph, CCS)
    with monkeypatch.context() as patch:
        patch.delattr(publishing, "to_tables")
        run, count = train_and_publish(graph, quick)
    before = stored()
    assert (publish(graph, run), stored()) == (count, before)

    def fit_during_a_load(*arguments, **options):
        load_files(graph, ORDER)
        return fit(*arguments, **options)

    monkeypatch.setattr(training, "fit", fit_during_a_load)
    assert train_and_publish(graph, quick)[1] > count
    assert not status(graph)["vectors"]["stale"]


def test_a_changed_encoder_is_not_used_for_an_old_run(
    loaded, make_checkpoint, monkeypatch, tmp_path
):
    folder = make_checkpoint()
    publish(loaded, train(loaded, recipe_settings(encoder=folder, epochs=1), name="old"))
    before = Space.open("old").embed("gout")
    make_checkpoint(seed=1, folder=Path(folder))
    assert Space.open("old").embed("gout").equal(before)  # by its export
    monkeypatch.setenv("KG_CACHE", str(tmp_path))
    load_files(loaded, TABULAR)
    with pytest.raises(KgError, match="no longer the one"):
        publish(loaded, Run.open("old"))
    assert status(loaded)["run"] == "old"


def test_a_narrow_run_leaves_no_vector_of_the_one_before(loaded, quick):
    publish(loaded, train(loaded, quick, name="wide"))
    publish(loaded, train(loaded, quick, name="narrow", systems=["atc"], under=["a10"]))
    rows = cypher(loaded, "MATCH (c) WHERE c.embedding IS NOT NULL RETURN c.code AS c, c.run AS r")
    assert {row["c"] for row in rows} == {"A", "A10", "A10B", "A10BA", "A10BA02", "A10BA03"}
    assert {row["r"] for row in rows} == {"narrow"}
    with pytest.raises(KgError, match="none for ICD10CM"):
        by_embedding(loaded, resolve(loaded, "A10B"), system="icd10cm")
    assert {record.name for record in list_runs()} == {"wide", "narrow"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "../out"}, "cannot name a run"),
        ({"systems": ["SNOMED"]}, "No SNOMED concepts"),
        ({"under": ["A01"]}, "ambiguous"),
    ],
)
def test_bad_choices_are_refused(loaded, quick, options, message):
    with pytest.raises(KgError, match=message):
        train(loaded, quick, **options)


def test_a_saved_run_is_never_overwritten_or_misread(loaded, quick):
    run = train(loaded, quick, name="kept")
    with pytest.raises(KgError, match="already a run"):
        train(loaded, replace(quick, seed=1), name="kept")
    publish(loaded, run)
    with pytest.raises(KgError, match="already a run"):
        train(loaded, quick, name="kept")
    (run_folder("kept") / "vectors.safetensors").write_bytes(b"cut")
    with pytest.raises(KgError, match="damaged"):
        Run.open("kept")
    record = run_folder("kept") / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 99}))
    with pytest.raises(KgError, match="format version 99"):
        Run.open("kept")


def test_a_deep_polyhierarchy_trains_on_every_edge_and_answers(graph, quick, tmp_path):
    load_files(graph, ladder(tmp_path), system="Ladder")
    run = train(graph, quick, name="ladder", systems=["LADDER"])
    assert publish(graph, run) == 120
    assert training_edges(to_pyg(graph)).size(1) == 59 * 4

    concept = resolve(graph, "ladder:B59")
    found = describe(graph, concept)
    assert [step["id"][7:] for step in found["path"]] == ["a0", "a1", "a2", "a3", "b59"]
    assert len(found["parents"]) == 2
    points, ball = served(graph), poincare_ball(quick.curvature)
    exact = sorted(ball.dist(points[concept.id], point).item() for point in points.values())
    answer = by_embedding(graph, concept, k=5, system="ladder")
    assert [row["distance"] for row in answer] == pytest.approx(exact[1:6], abs=1e-6)


def test_the_runs_of_format_version_1_open():
    check_runs(VERSION_1)


@pytest.mark.parametrize("serve", ["node", "path"])
def test_the_runs_folder_stands_in_only_for_vectors_that_the_graph_has_too(loaded, quick, serve):
    publish(loaded, train(loaded, replace(quick, serve=serve), name="first"))
    cypher(
        loaded, "MATCH (c {id: 'ATC:A'}), (other {id: 'ATC:H'}) SET c.embedding = other.embedding"
    )
    copy, expected = local_copy(loaded), read_vectors(loaded)
    assert read_vectors(loaded, copy).equals(expected)
    assert torch.equal(to_pyg(loaded, copy=copy)["concept"].x, to_pyg(loaded)["concept"].x)

    marked = replace(copy, points=lambda rows: copy.points(rows) * (np.arange(256) != 7))
    taken = read_vectors(loaded, marked).filter(pl.col("embedding").list.get(7) == 0)["id"]
    assert set(expected["id"]) - set(taken) == {"ATC:A"}
    (run_folder("first") / "vectors.safetensors").write_bytes(b"damaged")
    assert local_copy(loaded) is None
