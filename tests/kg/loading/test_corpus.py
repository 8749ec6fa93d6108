import polars as pl

from kg.cooccurrence.corpus import Corpus
from kg.terminology.contents import successors
from tests.corpora import brute_force, counted, edges_of, written
from tests.helpers import OWN, cypher, load_files, reasons
from tests.releases import DIABETES, KIDNEY, OLD, write_rf2

NOTES = [[OLD, KIDNEY], [OLD, DIABETES, KIDNEY], [DIABETES], [KIDNEY], [DIABETES, KIDNEY]]
EDGES = "MATCH (a)-[r:CO_OCCURS_WITH]->(b) RETURN a.name, b.name, r.count"


def annotations(folder):
    rows = [f"{number},{'+'.join(codes)}" for number, codes in enumerate(NOTES)]
    return written(folder, "notes.csv", "note_id,concept_id", *rows)


def test_a_retired_concept_counts_as_its_successor_and_once_in_a_note(tmp_path):
    parsed = counted(annotations(tmp_path), write_rf2(tmp_path / "release"))
    merged = [[f"SNOMED:{code.replace(OLD, DIABETES)}" for code in codes] for codes in NOTES]
    assert edges_of(parsed) == brute_force(list(enumerate(merged)))
    assert reasons(parsed) == {"retired concepts, which count as their successors": 1}


def test_a_release_that_comes_after_the_corpus_asks_for_it_again(graph, tmp_path):
    load_files(graph, annotations(tmp_path), notes=Corpus("ward", 2))
    report = load_files(graph, write_rf2(tmp_path / "release"))
    assert any("corpus ward" in note and "again" in note for note in report.notes)
    report = load_files(graph, annotations(tmp_path), notes=Corpus("ward", 2))
    assert not any("again" in note for note in report.notes)
    assert cypher(graph, EDGES) == [{"a.name": "Diabetes", "b.name": "Kidney edema", "r.count": 3}]


def test_only_one_certain_successor_is_followed():
    rows = [
        ("a", "b", "same as"),
        ("b", "c", "replaced by"),
        ("split", "b", "replaced by"),
        ("split", "c", "replaced by"),
        ("maybe", "c", "possibly equivalent to"),
        ("x", "y", "same as"),
        ("y", "x", "same as"),
    ]
    edges = pl.DataFrame(rows, ["start", "end", "association"], orient="row")
    edges = edges.with_columns(type=pl.lit("REPLACED_BY"))
    assert successors(["a", "c", "split", "maybe", "x"], edges) == {"a": "c"}


def test_own_codes_take_their_vocabularys_case(tmp_path):
    notes = written(tmp_path, "notes.csv", "note_id,code", "1,HK.2", "1,1.10", "1,hk.2")
    assert edges_of(counted(notes, OWN, system="WARD")) == {("WARD:1.10", "WARD:hk.2"): (1, 1)}


def test_the_cap_says_what_it_left_out(tmp_path):
    notes = written(tmp_path, "notes.csv", "note_id,code", "1,A01+A02+A03", "2,A01+A02")
    parsed = counted(notes, system="ATC", max_edges=1)
    assert len(edges_of(parsed)) == 2  # A03 keeps one
    assert ("ATC:A01", "ATC:A02") in edges_of(parsed)
    assert reasons(parsed) == {"pairs beyond a concept's 1 strongest (`max_edges=`)": 1}
