"""Nothing is lost unasked, and what no vocabulary has is named."""

from dataclasses import replace

import openpyxl
import pytest

from kg.cooccurrence.corpus import Corpus
from kg.errors import KgError
from kg.loading.load import dry_run, load, unload
from kg.parsing.choices import Choices
from kg.readers.inputs import read_inputs
from kg.runs.status import status
from tests.corpora import written
from tests.helpers import ORDER, cypher, kg, load_files, refusal, snapshot

WARD = {"notes": Corpus("ward", 2), "system": "ICD10CM"}


def month(folder, name, *counts):
    """So many notes with each cell of codes."""
    cells = [cell for cell, count in counts for _ in range(count)]
    return written(folder, name, "note_id,code", *(f"{name}{n},{c}" for n, c in enumerate(cells)))


def ends(graph, kind):
    return {row["id"] for row in cypher(graph, f"MATCH ()-[:{kind}]->(c) RETURN c.code AS id")}


@pytest.mark.parametrize(
    "february", [[("J30.9+J45.909", 9)], [("E11.9+I10", 4), ("I10+N18.4", 3)]], ids=str
)
def test_other_notes_do_not_replace_a_corpus_unasked(graph, tmp_path, february):
    load_files(graph, month(tmp_path, "jan.csv", ("E11.9+I10", 3), ("I10+N18.4", 4)), **WARD)
    before, inputs = snapshot(graph), read_inputs([month(tmp_path, "feb.csv", *february)], **WARD)
    with pytest.raises(KgError, match=r"corpus ward is loaded already.* 2 edges.* `yes=True`"):
        load(graph, inputs)
    assert snapshot(graph) == before
    assert "replaced what was loaded before as ward" in load(graph, inputs, yes=True).notes[0]


def test_a_corpus_that_has_grown_or_is_counted_again_needs_no_question(graph, tmp_path):
    load_files(graph, month(tmp_path, "a.csv", ("E11.9+I10", 3)), **WARD)
    grown = month(tmp_path, "b.csv", ("E11.9+I10", 4), ("I10+N18.4", 2))
    load_files(graph, grown, **WARD)
    assert ends(graph, "CO_OCCURS_WITH") == {"I10", "N18.4"}
    load_files(graph, grown, **WARD | {"notes": Corpus("ward", 3)})
    assert ends(graph, "CO_OCCURS_WITH") == {"I10"}


def test_the_command_needs_yes_for_another_table_at_the_same_path(graph, tmp_path):
    rows = "atc,icd10", "A10BA02,E11.9", "A10AB01,E10.9"
    load_files(graph, written(tmp_path, "export.csv", *rows))
    load_files(graph, written(tmp_path, "export.csv", *rows[:2], "A10AB01,E10.1"))
    path = written(tmp_path, "export.csv", rows[0] + ",by", "C09AA05,I10,me")
    assert "only 0 of its 2 rows" in refusal(kg("load", path))
    assert ends(graph, "INDICATED_FOR") == {"E11.9", "E10.1"}
    result = kg("load", path, "--yes")
    assert ends(graph, "INDICATED_FOR") == {"I10"}
    assert "atc (drug), icd10 (code) by" in " ".join(result.stdout.split())


def test_other_codes_at_the_same_path_retire_nothing_unasked(graph, tmp_path):
    load_files(graph, written(tmp_path, "a.csv", "code,name", "1,East", "2,West"), system="L")
    with pytest.raises(KgError, match="only 0 of its 2 rows"):
        load_files(graph, written(tmp_path, "a.csv", "code,name", "1,Salt", "2,Zinc"), system="L")


def test_a_file_that_is_read_rightly_replaces_its_wrong_reading(graph, tmp_path):
    rows = "A10BA02,E11.9,indication", *(f"C07AA05,J45.{n},contraindication" for n in "234")
    path = written(tmp_path, "a.csv", "atc,icd10,relation", *rows)
    load_files(graph, path, choices=Choices(ignored=["relation"]))
    load_files(graph, path.rename(tmp_path / "b.csv"))
    assert (ends(graph, "INDICATED_FOR"), len(status(graph)["sources"])) == ({"E11.9"}, 1)


def test_other_rows_of_the_same_file_do_not_replace_the_first_unasked(graph, tmp_path):
    path = written(tmp_path, "a.csv", "atc,icd10,site", "A10BA02,E11.9,east", "C09AA05,I10,west")
    load_files(graph, path, choices=Choices(where=["site=east"]))
    with pytest.raises(KgError, match="only 0 of its 1 rows"):
        load_files(graph, path, choices=Choices(where=["site=west"]))


def test_a_hidden_sheet_goes_if_it_was_loaded_unasked(graph, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for sheet, code in ((book.active, "E11.9"), (book.create_sheet("Old"), "N18.5")):
        sheet.append(["atc", "icd10"])
        sheet.append(["A10BA02", code])
    book["Old"].sheet_state = "hidden"
    book.save(path)
    hidden = read_inputs([path], choices=Choices(sheets=["Old"]))
    load(graph, hidden)
    assert any("is still loaded" in note for note in load_files(graph, path).notes)
    assert ends(graph, "INDICATED_FOR") == {"E11.9", "N18.5"}
    unload(graph, "book (Old)")
    ((kind, parsed),) = hidden.sources
    load(graph, replace(hidden, sources=[(kind, replace(parsed, name="book"))]))  # as version 1
    load_files(graph, path)
    assert ends(graph, "INDICATED_FOR") == {"E11.9"}
    unload(graph, "book.xlsx")
    assert status(graph)["sources"] == []


def test_a_load_that_empties_a_corpus_stops_in_either_order(graph, tmp_path):
    notes = month(tmp_path, "notes.csv", ("J30.9+J45.909+E11.9", 2))
    why = "2 of the 3 concepts of the corpus ward .* order counts as the whole of ICD10CM"
    with pytest.raises(KgError, match=why):
        dry_run(read_inputs([notes, ORDER], **WARD))
    load_files(graph, notes, **WARD)
    with pytest.raises(KgError, match=why):
        load_files(graph, ORDER)
    load(graph, read_inputs([ORDER]), yes=True)
    load_files(graph, written(tmp_path, "links.csv", "atc,icd10", "A10BA02,E11.9"))
    assert ends(graph, "INDICATED_FOR") == {"E11.9"}


def test_unknown_codes_are_all_named_with_their_nearest_known_ancestor(tmp_path):
    notes = month(tmp_path, "notes.csv", ("E11.9+E11.21+E11.22+E11.2999+Z99.2", 2), ("B20", 1))
    unknown = dry_run(read_inputs([notes, ORDER], **WARD)).unknown
    assert [(code.id, code.ancestor, code.in_graph) for code in unknown] == [
        ("ICD10CM:E11.2999", "ICD10CM:E11.2", False),
        ("ICD10CM:Z99.2", None, False),
    ]
    named = written(tmp_path, "CMS32_DESC_LONG_DX.txt", "0010  Cholera")
    links = written(tmp_path, "links.csv", "atc,icd9", "J01AA02,001.0", "G04CA02,600.9")
    (code,) = dry_run(read_inputs([named, links])).unknown
    assert (code.source, code.id, code.in_graph) == ("links", "ICD9CM:600.9", True)
