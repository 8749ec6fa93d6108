"""Later and earlier releases of one source."""

import hashlib
import shutil
from itertools import permutations

import pytest

from kg.errors import KgError
from kg.loading.load import dry_run, unload
from kg.readers.inputs import read_inputs
from kg.runs.status import status
from tests.helpers import (
    ATC,
    CCS,
    LINKS,
    OBO,
    ORDER,
    OWN,
    TABULAR,
    assembled,
    concepts,
    cypher,
    load_files,
    pairs,
    snapshot,
    wipe,
)


def version(original, path, *, without=(), replacing=("", "")):
    lines = original.read_text(encoding="utf-8").replace(*replacing).splitlines(keepends=True)
    kept = (line for line in lines if not any(text in line for text in without))
    path.write_text("".join(kept), encoding="utf-8")
    return path


@pytest.fixture
def earlier(tmp_path):
    return version(
        ORDER, tmp_path / "order_2019.txt", without=["E11A"], replacing=("Cancer", "Growth")
    )


@pytest.fixture
def later(tmp_path):
    return version(ORDER, tmp_path / "order_2026.txt", without=["E1122"])


def retired(graph):
    return {
        row["id"] for row in cypher(graph, "MATCH (c:Concept {retired: true}) RETURN c.id AS id")
    }


def parents(graph, child):
    query = "MATCH (:Concept {id: $child})-[:IS_A]->(p) RETURN p.id AS id"
    return {row["id"] for row in cypher(graph, query, child=child)}


def test_a_later_release_renames_adds_and_retires(earlier, later):
    found = assembled(earlier, later, CCS)
    known = concepts(found.concepts)
    assert [key for key, row in known.items() if row["retired"]] == ["ICD10CM:E11.22"]
    assert known["ICD10CM:E11.22"]["name"] == "Type 2 diabetes with chronic kidney disease"
    assert known["ICD10CM:C61"]["name"] == "Cancer of the prostate"
    assert "ICD10CM:E11.A" in known
    assert ("ICD10CM:E11.22", "ICD10CM:E11.2") in pairs(found.edges, "IS_A")
    assert ("ICD10CM:E11.22", "CCSDX:50") in pairs(found.edges, "GROUPED_IN")


def test_an_earlier_release_loaded_later_does_not_undo_it(graph, earlier, later):
    graphs = []
    for order in permutations([earlier, later]):
        wipe(graph)
        for path in order:
            report = load_files(graph, path)
        graphs.append(snapshot(graph))
    assert graphs[0] == graphs[1]
    assert report.sources[0].superseded_by == ["order_2026"]
    assert report.concepts["ICD10CM"].retired == 1
    recorded = [(row["release"], row["hash"]) for row in status(graph)["sources"]]
    hashes = (hashlib.sha256(path.read_bytes()).hexdigest() for path in (earlier, later))
    assert recorded == list(zip(["2019", "2026"], hashes, strict=True))


def test_unloading_the_later_release_goes_back(graph, earlier, later):
    load_files(graph, earlier)
    before = snapshot(graph)
    load_files(graph, later)
    unload(graph, str(later))
    assert snapshot(graph) == before
    assert status(graph)["sources"][0]["superseded_by"] == []


def test_a_code_that_only_an_older_source_has_is_retired_by_a_later_list(tmp_path, later):
    def is_retired(name):
        found = assembled(later, shutil.copy(CCS, tmp_path / name)).concepts
        return concepts(found)["ICD10CM:E11.22"]["retired"]

    assert [is_retired(f"ccs{year}.csv") for year in ("_2019", "_2027", "")] == [True, False, False]


def test_an_older_tabular_list_still_gives_its_terms(tmp_path):
    note = "<inclusionTerm><note>Many wounds</note></inclusionTerm><desc>Injuries"
    older = version(TABULAR, tmp_path / "tabular.xml", replacing=("<desc>Injuries", note))
    found = concepts(assembled(older, shutil.copy(ORDER, tmp_path / "order_2027.txt")).concepts)
    assert (found["ICD10CM:T07"]["name"], found["ICD10CM:T07"]["synonyms"]) == (
        "Several injuries",
        ["Many wounds"],
    )


def test_an_excerpt_retires_nothing(graph, earlier, tmp_path):
    load_files(graph, earlier)
    report = load_files(
        graph, version(ORDER, tmp_path / "order_2026.txt", without=["0000", "0001"])
    )
    assert retired(graph) == set()
    assert "fewer than half" in report.notes[0]


def test_a_billable_code_that_is_split_is_not_retired(tmp_path):
    kept = "0010  Cholera\n0020  Typhoid\n"
    (tmp_path / "CMS31_DESC.txt").write_text(f"{kept}2769  Fluids\n9999  Gone\n")
    (tmp_path / "CMS32_DESC.txt").write_text(f"{kept}27691 Too much fluid\n")
    assert assembled(tmp_path).concepts.filter("retired")["id"].to_list() == ["ICD9CM:999.9"]


def test_lists_of_unknown_order_are_refused_until_it_is_given(graph, earlier, later, tmp_path):
    load_files(graph, earlier)
    before, undated = snapshot(graph), later.rename(tmp_path / "order.txt")
    with pytest.raises(KgError, match=r"nothing says which is the later.* `release=`"):
        load_files(graph, undated)
    assert snapshot(graph) == before
    load_files(graph, undated, release="2018")
    assert retired(graph) == {"ICD10CM:E11.A"}
    load_files(graph, undated, release="2026")
    assert retired(graph) == {"ICD10CM:E11.22"}


def test_an_ontology_is_ordered_by_its_own_date_even_at_one_path(graph, tmp_path):
    path = version(
        OBO, tmp_path / "toy.obo", without=["is_a: TOY:0000003"], replacing=("2025", "2026")
    )
    load_files(graph, path)
    load_files(graph, version(OBO, path))
    assert parents(graph, "TOY:0000004") == {"TOY:0000002"}
    assert len(status(graph)["sources"]) == 2


@pytest.mark.parametrize("name", ["own.csv", "edited.csv", "own_v2.csv"])
def test_an_edit_of_ones_own_hierarchy_moves_codes_and_deletes_none(graph, tmp_path, name):
    first = version(OWN, tmp_path / "own.csv")
    load_files(graph, first, system="Ward")
    edit = version(OWN, tmp_path / name, without=["NA1"], replacing=("checks,1.10", "checks,1"))
    for _ in range(2):
        load_files(graph, edit, system="Ward")
        assert (retired(graph), parents(graph, "Ward:NA")) == ({"Ward:NA1"}, {"Ward:1"})
        assert parents(graph, "Ward:NA1") == {"Ward:NA"}
        load_files(graph, first, system="Ward")
    assert retired(graph) == {"Ward:NA1"}


def test_an_edit_can_be_taken_back_and_unloading_takes_all_edits(graph, tmp_path):
    path = version(OWN, tmp_path / "own.csv")
    load_files(graph, path, system="Ward")
    original = snapshot(graph)
    load_files(graph, version(OWN, path, without=["NA1"]), system="Ward")
    load_files(graph, version(OWN, path), system="Ward")
    assert snapshot(graph) == original
    load_files(graph, version(OWN, path, without=["NA1"]), system="Ward")
    unload(graph, "own")
    assert (snapshot(graph), status(graph)["sources"]) == ([], [])


def test_parts_of_ones_own_hierarchy_add_up_unless_they_make_a_cycle(graph, tmp_path):
    load_files(graph, OWN, system="Ward")
    (part := tmp_path / "more.csv").write_text("code,name,parent\n1,All care,\n2,Eye care,1\n")
    load_files(graph, part, system="Ward")
    before = snapshot(graph)
    assert (retired(graph), parents(graph, "Ward:2")) == (set(), {"Ward:1"})
    (tmp_path / "loop.csv").write_text("code,name,parent\n1,All care,NA\nNA,Sodium checks,\n")
    with pytest.raises(KgError, match="a cycle"):
        load_files(graph, tmp_path / "loop.csv", system="Ward")
    with pytest.raises(KgError, match="differ only in spelling"):
        load_files(graph, part, system="WARD")
    assert snapshot(graph) == before
    assert not status(graph)["loading"]


def test_two_undated_versions_in_one_call_are_refused(tmp_path):
    other = version(OWN, tmp_path / "other.csv", replacing=("checks,1.10", "checks,1"))
    with pytest.raises(KgError, match="which is the later"):
        assembled(OWN, other, system="Ward")


def test_a_later_link_table_replaces_the_links_of_its_namesake_only(tmp_path):
    def drugs(*names):
        paths = [shutil.copy(LINKS, tmp_path / names[0])]
        paths.append(version(LINKS, tmp_path / names[1], without=["S01BA01"]))
        return {start for start, _ in pairs(assembled(*paths).edges, "INDICATED_FOR")}

    assert "ATC:S01BA01" not in drugs("links_2024.csv", "links_2025.csv")
    assert "ATC:S01BA01" in drugs("theirs_2024.csv", "ours_2025.csv")


def test_a_phecodex_map_is_no_release_of_a_phecode_map(tmp_path):
    (tmp_path / "map_2020.csv").write_text("icd9,phecode\n250.40,250.22\n")
    (tmp_path / "map_2021.csv").write_text("icd9,phecode\n250.40,250.2\n")
    (tmp_path / "map_2023.csv").write_text("icd9,phecode\n250.40,EM_202.2\n")
    assert {end for _, end in pairs(assembled(tmp_path).edges, "MAPS_TO")} == {
        "PHECODE:250.2",
        "PHECODEX:EM_202.2",
    }


def test_a_list_that_stops_early_does_not_retire_the_rest(tmp_path):
    rows = ["A,Gut", *(f"A10BA{n:02},Drug {n}" for n in range(99))]
    for year, kept in ((2025, rows), (2026, rows[:5] + rows[6:70])):
        (tmp_path / f"atc_{year}.csv").write_text("\n".join(["atc_code,atc_name", *kept]))
    assert assembled(tmp_path).concepts.filter("retired")["id"].to_list() == ["ATC:A10BA04"]
    assert "before the last 30 codes" in dry_run(read_inputs([tmp_path])).notes[0]


def test_a_formulary_renames_no_drug(tmp_path):
    (tmp_path / "ours_2027.csv").write_text("atc_code,name\nA10BA02,Sugar pill 500 mg\n")
    assert concepts(assembled(tmp_path, ATC).concepts)["ATC:A10BA02"]["name"] == "metformin"
