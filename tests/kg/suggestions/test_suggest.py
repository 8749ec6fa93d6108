import pytest

from kg.cooccurrence.corpus import Corpus
from kg.errors import KgError
from kg.suggestions.suggest import suggest
from tests.corpora import brute_force, topical, written
from tests.helpers import NOTES, kg, kg_json, load_files
from tests.releases import DIABETES, KIDNEY, OLD, write_rf2


def test_suggestions_come_with_true_evidence(graph, tmp_path, checkpoint, caplog):
    pairs = brute_force(topical(tmp_path), 5)
    load_files(graph, tmp_path, system="WARD", notes=Corpus("ward"))
    rows = suggest(graph, ["1.0", "WARD:1.1", "lung scan"], "ward", 100, encoder=checkpoint)
    assert {row["id"] for row in rows[:3]} == {"WARD:1.3", "WARD:1.4", "WARD:1.5"}
    assert len(rows) == 33
    assert sum(row["score"] for row in rows) == pytest.approx(1)
    evidence = rows[0]["evidence"]
    assert evidence["kin"]["under"] == "WARD:T1"
    assert len(evidence["cooccurs_with"]) == 3
    for other in evidence["cooccurs_with"]:
        assert (other["count"], round(other["npmi"], 9)) == pairs[other["id"], rows[0]["id"]]
    (beside_a_rare_pair,) = (
        row for row in suggest(graph, ["0.0"], "ward", 100, "popularity") if row["id"] == "WARD:5.5"
    )
    assert beside_a_rare_pair["evidence"]["cooccurs_with"] == []
    nearest = suggest(graph, ["1.0"], "ward", 1, "paper", encoder=checkpoint)[0]
    assert nearest["score"] == pytest.approx(nearest["evidence"]["similar"]["cosine"], abs=1e-5)
    alone = suggest(graph, ["1.0"], "ward", method="popularity")
    assert suggest(graph, ["9.9", "1.0", "NoDx", ""], "ward", method="popularity") == alone
    assert all(f"Left out {code!r}" in caplog.text for code in ("9.9", "NoDx", ""))
    with pytest.raises(KgError, match="Choose from ward"):
        suggest(graph, ["1.0"], "other")
    with pytest.raises(KgError, match="Give default, paper, popularity"):
        suggest(graph, ["1.0"], "ward", method="Paper")


def test_nameless_concepts_need_no_encoder_and_a_rare_one_is_passed_over(graph):
    load_files(graph, NOTES, notes=Corpus("ward", 2))
    arguments = "suggest", "44054006", "195967001", "--corpus", "ward", "--encoder", "absent"
    assert [row["id"] for row in kg_json(*arguments)] == ["SNOMED:38341003"]
    result = kg(*arguments)
    assert "with SNOMED:44054006 in 2, NPMI 0.42" in result.stdout
    assert "Left out '195967001'" in result.stderr
    for codes, method, message in [
        (["195967001"], "default", "none of these concepts"),
        (["195967001", "44054007"], "default", "no concept with the code '44054007'"),
        (["44054006"], "paper", "name_column="),
    ]:
        with pytest.raises(KgError, match=message):
            suggest(graph, codes, "ward", method=method)


def test_a_retired_code_is_taken_for_its_successor(graph, tmp_path):
    notes = written(tmp_path, "notes.csv", "doc,sctid", f"1,{DIABETES}+{KIDNEY}")
    load_files(graph, write_rf2(tmp_path / "release"), notes, notes=Corpus("ward", 1))
    (row,) = suggest(graph, [OLD], "ward", method="popularity")
    assert row["evidence"]["cooccurs_with"][0]["id"] == f"SNOMED:{DIABETES}"
