import base64
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from scipy import stats

from hcoe.encoders.checkpoint import Checkpoint
from hcoe.geometry.poincare import poincare_ball
from hcoe.settings import recipe_settings
from kg.analysis import contrasts, pairs
from kg.analysis.report import render
from kg.analysis.setting import read_setting
from kg.analysis.study import study
from kg.cooccurrence.corpus import Corpus
from kg.export.vectors import read_vectors
from kg.readers.inputs import read_inputs
from kg.runs.publish import publish
from kg.runs.train import train
from kg.suggestions.ancestor_index import AncestorIndex
from tests.corpora import brute_force, shown_in_strata, topical, written
from tests.helpers import NOTES, kg, kg_json, load_files, refusal, snapshot
from tests.releases import DIABETES, KIDNEY, write_rf2


def studied(graph, path, encoder, system="WARD", **choices):
    inputs = read_inputs([path], system=system, notes=Corpus("ward", **choices))
    return study(read_setting(graph, inputs), encoder)


def test_the_figures_against_brute_force(graph, tmp_path, checkpoint, monkeypatch):
    monkeypatch.setattr(contrasts, "FREQUENT_ABOVE", 8)
    notes = topical(tmp_path)
    load_files(graph, tmp_path / "codes.csv", system="WARD")
    run = train(graph, recipe_settings(encoder=checkpoint, epochs=2), name="mine")
    publish(graph, run)
    before = snapshot(graph)
    result = studied(graph, tmp_path / "notes.csv", checkpoint)
    assert snapshot(graph) == before
    tables, served = result.tables, read_vectors(graph)
    words = torch.tensor(Checkpoint(checkpoint, "words").encode(served["name"].to_list()))
    points = torch.tensor(served["embedding"].to_list(), dtype=torch.float64)
    row = {key: number for number, key in enumerate(served["id"])}
    ball = poincare_ball(run.record.settings.curvature)
    nearness = {
        "cosine": lambda a, b: torch.cosine_similarity(words[row[a]], words[row[b]], 0).item(),
        "distance": lambda a, b: ball.dist(points[row[a]], points[row[b]]).item(),
    }
    for stratum, own in (("all", notes), ("early", notes[::2]), ("late", notes[1::2])):
        everything = brute_force(own)
        counts, npmi = np.array(list(everything.values())).T
        for measure, between in nearness.items():
            values = [between(*pair) for pair in everything]
            found = tables["correlations"].filter(stratum=stratum, measure=measure, among="all")
            expected = [test(npmi, values)[0] for test in (stats.pearsonr, stats.spearmanr)]
            assert found.select("pearson", "spearman").row(0) == pytest.approx(expected, abs=1e-3)
            bins = tables["npmi_against_meaning"].filter(stratum=stratum, measure=measure)
            assert bins["pairs"].sum() == len(everything)
            for side, low, high in ((values, "low", "high"), (npmi, "npmi_low", "npmi_high")):
                bounds = [np.average(bins[edge], weights=bins["pairs"]) for edge in (low, high)]
                assert bounds[0] <= np.mean(side) <= bounds[1]
        bands = tables["npmi_histogram"].filter(stratum=stratum)
        assert bands.filter(band="rare")["pairs"].sum() == (counts < 5).sum()
        assert bands.filter(band="frequent")["pairs"].sum() == (counts > 15).sum()
        named = tables["pairs"].filter(stratum=stratum).select("first_id", "second_id", "count")
        shown = shown_in_strata(notes)[stratum]
        assert set(named.rows()) == {(*pair, n) for pair, (n, _) in shown.items()}
    assert tables["clusters"]["concepts"].sum() == len(result.picture) == 37
    assert len(tables["clusters"]) == 8
    assert render(result).count("<img") == 6
    counted = brute_force(notes)
    most, npmi = max(counted.values())[0], max(x for count, x in counted.values() if count > 8)
    assert tables["most_together"]["count"][0] == most
    assert tables["most_associated"]["npmi"][0] == pytest.approx(npmi)
    opening = render(result).partition("<nav>")[0]
    assert f"occur together most: {most} times" in opening
    apart = tables["correlations"].filter(stratum="all", measure="distance", among="common")
    assert f"learned vectors have a rank correlation of {apart['spearman'].item():z.2f}" in opening
    assert f"an NPMI of {npmi:.2f}. NPMI is normalised" in opening


def test_on_a_phone_the_report_is_no_wider_than_the_screen(graph, tmp_path, checkpoint, page):
    topical(tmp_path)
    load_files(graph, tmp_path / "codes.csv", system="WARD")
    page.set_viewport_size({"width": 340, "height": 700})
    page.set_content(render(studied(graph, tmp_path / "notes.csv", checkpoint)))
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_table_1_of_four_notes_with_no_names(graph):
    result = studied(graph, NOTES, "no encoder is needed", None)
    assert result.tables["table_1"]["text"].to_list() == [
        *("4", "not known", "not known", "not known"),
        *("7", "3", "1.5", "2.0", "1.5 to 2.0"),
        *("2", "0.8", "1.0", "50.0%", "50.0%"),
    ]
    page = render(result)
    assert "`name_column=`" in page
    assert "SNOMED:" not in page


def test_notes_with_one_concept_and_an_empty_stratum_give_a_report(graph, tmp_path, checkpoint):
    header = "note_id,charttime,admittime,dischtime,code,span"
    path = written(tmp_path, "t.csv", header, "1,2150-01-09,2150-01-01,2150-01-09,a,one")
    page = render(studied(graph, path, checkpoint, min_count=1, name_column="span"))
    assert "No note has two concepts" in page
    assert '"early" has no pair' in page


def test_the_command_writes_a_report_with_nothing_private(graph, tmp_path, checkpoint):
    common = brute_force(topical(tmp_path / "in"), 5)
    arguments = "analyze", tmp_path / "in", "--system", "WARD", "--encoder", checkpoint
    result = kg_json(*arguments, "--out", tmp_path / "out", "--corpus", "<i>")
    assert result["notes"] == {"all": 120, "early": 60, "late": 60}
    measured = {(row["method"], row["metric"]) for row in result["suggestion_quality"]}
    assert {
        ("paper", "mrr"),
        ("popularity", "recall_at_10"),
        ("default", "in_a_later_note"),
    } < measured
    page = Path(result["report"]).read_text(encoding="utf-8")
    assert "&lt;b&gt;&amp;$x$" in page
    assert not re.search(r'<b>|: <i>|<script|<link|(src|href)="(?!data:|#)', page)
    pictures = [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)"', page)]
    texts = [re.sub(r"base64,[^\"]+", "", text) for text in (page, *pictures)]
    tables = [pl.read_parquet(path) for path in Path(result["tables"]).iterdir()]
    everything = " ".join([*texts, *(table.write_csv() for table in tables), str(result)])
    for private in ("note-", "who-", "stay-", "Secret", "WARD:rare", "oddity", "2150-03", "09:17"):
        assert private not in everything
    listed = [table.select("first_id", "second_id") for table in tables if "first_id" in table]
    assert set(pl.concat(listed).rows()) == set(common)
    assert "already there" in refusal(kg(*arguments, "--out", tmp_path / "out"))


def test_rare_text_from_notes_stays_out_of_the_cache(graph, tmp_path, checkpoint, monkeypatch):
    monkeypatch.setattr("kg.suggestions.meaning.names_cache", lambda: tmp_path)
    result = studied(graph, NOTES, checkpoint, None, min_count=2, name_column="span")
    assert result.tables["concepts"]["name"].to_list() == ["sugar", None]  # one note's is no name
    assert "Secret" not in render(result)
    assert list(tmp_path.iterdir()) == []


def test_past_its_limits_the_study_samples_and_still_counts_everything(
    graph, tmp_path, checkpoint, monkeypatch
):
    notes = topical(tmp_path)
    monkeypatch.setattr(pairs, "MAX_CORRELATED", 10)
    monkeypatch.setattr(pairs, "MAX_NAMED", 5)
    monkeypatch.setattr("kg.cooccurrence.counts.BLOCK_CELLS", 100)
    tables = studied(graph, tmp_path, checkpoint).tables
    assert tables["correlations"].filter(stratum="all", among="all")["pairs"].item() == 10
    assert tables["cosine_histogram"].filter(stratum="all")["pairs"].sum() == len(
        brute_force(notes)
    )
    most = sorted(count for count, _ in brute_force(notes, 5).values())[-5:]
    assert sorted(tables["pairs"].filter(stratum="all")["count"]) == most


def test_the_lists_of_disagreeing_pairs():
    rows = [
        (0, 1, 0.9, 0.1),
        (0, 2, 0.1, 0.9),
        (0, 3, 0.8, 0.8),
        (1, 2, 0.2, 0.2),
        (2, 4, 0.5, 0.95),
    ]
    table = pl.DataFrame(
        [*rows, (3, 4, 0.4, 0.3), (1, 4, 1.0, None)],
        ["first", "second", "npmi", "cosine"],
        orient="row",
    )
    hierarchy = AncestorIndex(list("abcde"), [("IS_A", *pair) for pair in ("ap", "bp", "cp", "dq")])
    assert contrasts.together_but_distant(table).rows() == [rows[0]]
    assert contrasts.similar_but_apart(table).rows() == [rows[1]]
    assert contrasts.similar_but_unrelated(table, hierarchy).rows() == [rows[2]]


def test_snomed_is_encoded_by_its_fully_specified_names(graph, tmp_path, checkpoint):
    rows = [f"{note},{code}" for note in range(3) for code in (KIDNEY, DIABETES)]
    paths = write_rf2(tmp_path / "release"), written(tmp_path, "notes.csv", "note_id,code", *rows)
    inputs = read_inputs(paths, system="SNOMED", notes=Corpus("ward", min_count=1))
    result = study(read_setting(graph, inputs), checkpoint)
    encoder = Checkpoint(checkpoint, "words")
    by_fsn, by_name = (
        torch.cosine_similarity(*torch.tensor(encoder.encode([kidney, "Diabetes"])), 0).item()
        for kidney in ("Kidney (renal) disease", "Kidney edema")
    )
    (pair,) = result.tables["pairs"].iter_rows(named=True)
    assert pair["cosine"] == pytest.approx(by_fsn, abs=1e-4) != by_name
    assert (pair["second_name"], result.facts["encoded_by_fsn"]) == ("Kidney edema", 2)
