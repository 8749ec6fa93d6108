"""Tables of decisions as sources. tests/kg/mapping has the sheets that `kg map` writes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kg
from kg.errors import KgError
from kg.export.network import to_networkx
from kg.query import decisions
from kg.query.decisions import read_decisions
from kg.readers import formats
from kg.readers.vocabularies.decisions.cells import CANDIDATES, verdicts
from kg.store.connection import connect
from kg.store.tables import to_tables
from tests.helpers import ATC, ORDER, OWN, cypher, load_files, serve_random, snapshot, wipe

HEADER = "term,code,decision"
DM, CKD, HEADACHE = "ICD10CM:E11.9", "ICD10CM:E11.22", "ICD10CM:R51.9"


@pytest.fixture(scope="module")
def vocabularies(server):
    with connect() as connection, kg.open() as graph:
        wipe(connection)
        load_files(connection, ORDER, ATC, OWN, system="CLINIC")
        serve_random(connection)
        yield graph


@pytest.fixture
def graph(vocabularies):
    """The vocabularies, which each test leaves as they were."""
    before = snapshot(vocabularies.connection)
    yield vocabularies
    for source in vocabularies.status().data["sources"]:
        if source["name"] not in ("order", "atc", "own"):
            vocabularies.unload(source["key"])
    assert snapshot(vocabularies.connection) == before
    assert read_decisions(vocabularies.connection).is_empty()


@pytest.fixture
def load(graph, tmp_path):
    def load_rows(*rows, name="review.csv", header=HEADER, **options):
        (tmp_path / name).write_text("\n".join([header, *rows]) + "\n")
        return graph.load(tmp_path / name, **options)

    return load_rows


def decided(graph, *columns):
    return set(
        read_decisions(graph.connection).select(columns or ("text", "decision", "id")).rows()
    )


def said(decision, **cells):
    row = dict.fromkeys(("status", "rejected", *CANDIDATES), "") | {"code": "A:1", "code 2": "A:2"}
    return [tuple(verdict) for verdict in verdicts(row | cells | {"decision": decision})]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["", "?", "later"], []),
        (["approve", "Approved.", "YES", "ok", "1"], [("approved", "A:1", False)]),
        (["approve 2", "approve2", "2", "A: 2"], [("approved", "A:2", False)]),
        (
            ["1+2", "approve 1, 2", "A:1 + 2"],
            [("approved", "A:1", True), ("approved", "A:2", True)],
        ),
        (
            ["N18.3+E11.2", "N18.3; E11.2", "N18.3 E11.2"],
            [("approved", "N18.3", True), ("approved", "E11.2", True)],
        ),
        (["Y92 or 008.5"], [("approved", "Y92", False), ("approved", "008.5", False)]),
        (["reject", "no", "0"], [("rejected", "A:1", False)]),
        (["reject all"], [("rejected", "A:1", False), ("rejected", "A:2", False)]),
        (["no code", "No-Code", "none"], [("no code", None, False)]),
    ],
)
def test_a_reviewers_words(cells, expected):
    assert [said(cell) for cell in cells] == [expected] * len(cells)


def test_approving_a_row_without_a_code_passes_no_weak_guess():
    assert said("approve", status="none", code="") == [("no code", None, False)]


@given(st.text("aprovejct no123+,:E. ", max_size=12))
def test_any_words_are_understood_or_refused(cell):
    try:
        found = said(cell.strip())
    except KgError:
        return
    assert all(code is None or re.search(r"\d|:", code) for _, code, _ in found)


def test_only_decisions_are_stored_and_only_approvals_are_maps(graph, load):
    report = load(
        "Headache,007,A,4,R51.9,approve,Kim,secret",
        "Headache,007,B,,E119,approve,,secret",
        "DM w CKD,L 1/a,A,,R69,E11.22 + E11.21,,secret",
        "wrong,,,,E11.9,reject,,secret",
        "see notes,,,,,no code,,secret",
        "secret,,,,E11.9,,,secret",
        header="term,local code,local system,count,code,decision,reviewer,remark",
    )
    assert [source.format for source in report.sources] == ["decisions"]
    assert decided(
        graph, "local_system", "local_code", "decision", "id", "combination", "count", "author"
    ) == {
        ("A", "007", "approved", HEADACHE, False, 4, "Kim"),
        ("B", "007", "approved", DM, False, None, None),
        ("A", "L 1/a", "approved", CKD, True, None, None),
        ("A", "L 1/a", "approved", "ICD10CM:E11.21", True, None, None),
        ("LOCAL", None, "rejected", DM, False, None, None),
        ("LOCAL", None, "no code", None, False, None, None),
    }
    network = to_networkx(graph.connection)
    terms = [key for key in network if key.startswith("KGTERM:")]
    assert [kind for *_, kind in network.edges(terms, data="type")] == ["MAPS_TO"] * 4
    assert "secret" not in str(cypher(graph.connection, "MATCH (n) RETURN properties(n)"))

    assert graph.status().vectors["notes"] == []
    assert not to_tables(graph.connection).embeddable().concepts["id"].is_in(terms).any()
    assert graph.concept("Headache").id == "ICD10CM:R51"
    assert not {*graph.cypher("text_search", text="headache")["id"]} & {*terms}
    assert not {*graph.expand(["E11.9"])["id"]} & {*terms}
    assert graph.concept("B:007").maps_to["id"].to_list() == [DM]
    assert f"rejected   {DM}" in str(graph.concept("wrong"))
    graph.unload("review.csv")


def test_an_edit_replaces_and_another_sheet_of_that_name_adds(graph, load):
    load("a,E11.9,approve", "b,E11.9,approve", "c,E11.9,approve", "d,E11.9,approve")
    report = load("c,E11.9,", "a,R51.9,approve", "b,E11.9,reject")
    assert decided(graph) == {
        ("a", "approved", HEADACHE),
        ("b", "rejected", DM),
        ("d", "approved", DM),
    }
    assert "withdraws their decisions: 'c'" in report.notes[0]
    assert "no new word on 1 terms" in report.notes[1]
    load("x,E11.9,approve", "a,E11.9,", "y,E11.9,")
    load("p,E11.9,approve")
    assert {text for (text,) in decided(graph, "text")} >= {*"bdxp"}
    graph.unload("review")
    assert {text for (text,) in decided(graph, "text")} >= {*"bdx"}
    assert ("p",) not in decided(graph, "text")


def test_withdrawing_most_decisions_needs_consent(graph, load):
    load("a,E11.9,approve", "b,E11.9,approve", "c,E11.9,approve")
    with pytest.raises(KgError, match=r"2 of its earlier terms undecided.*`yes=True`"):
        load("a,E11.9,", "b,E11.9,", "c,E11.9,approve")
    assert len(decided(graph)) == 3


def test_the_later_decision_stands_and_a_reload_renews_none(graph, load, tmp_path):
    first = ("a,E11.9,approve", "b,E11.9,approve", "c,E11.9,reject")
    load(*first, name="one.csv")
    report = load("a,R51.9,approve", "b,E11.9,reject", "c,E11.9,approve", name="two.csv")
    standing = {("a", "approved", HEADACHE), ("b", "rejected", DM), ("c", "approved", DM)}
    assert decided(graph) == standing
    assert f"for 'a', two has {HEADACHE}, and one has {DM}" in "".join(report.notes)
    load(*first, "d,R69,approve", name="one.csv")
    assert decided(graph) == standing | {("d", "approved", "ICD10CM:R69")}
    graph.unload("two")
    assert ("a", "approved", DM) in decided(graph)
    graph.unload("one")
    with pytest.raises(KgError, match="Two sheets of this load disagree"):
        graph.load(tmp_path / "one.csv", tmp_path / "two.csv")


def test_doubtful_codes_are_reported_with_their_rows(graph, load):
    rows = "a,E11.9,E11", "b,E11.9,E11.99", "c,E11.9,approve", "d,E11.9,1 + N18.9"
    report = load(*rows, system="icd-10-cm")
    notes = "".join(report.notes)
    assert re.search(r"not billable[^\n]*\n  line 2: ICD10CM:E11\b", notes)
    assert re.search(r"unknown[^\n]*\n  line 3: ICD10CM:E11.99", notes)
    assert decided(graph, "text") == {("a",), ("c",)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["b,E11.9,aprove", "c,E11.9,rejekt"], "line 3: 'aprove' is no decision.*See also line 4"),
        (["b,E11.9,approve 3"], "line 3: .* has no code 3"),
        (["b,E11.9,11.9"], "line 3: '11.9' is not a code of ICD10CM"),
        (["a,E11.9,reject"], "line 2: ICD10CM:E11.9 is approved, but line 3 says rejected"),
    ],
)
def test_mistakes_are_refused_with_their_rows(load, rows, message):
    with pytest.raises(KgError, match=message):
        load("a,E11.9,approve", *rows, system="ICD10CM")


def test_pairs_of_mentions_and_ids_of_ones_own_system(graph):
    one, other = graph.cypher("MATCH (c:CLINIC) RETURN c.code AS code ORDER BY code")["code"][:2]
    table = {"mention": ["x", "x", "x", "y", "z"], "id": [one, one, other, f"{one}|{other}", "-1"]}
    graph.load({"train": table}, format="decisions", system="clinic")
    assert decided(graph, "text", "id", "count", "combination") == {
        ("x", f"CLINIC:{one}", 2, False),
        ("x", f"CLINIC:{other}", None, False),
        ("y", f"CLINIC:{one}", None, True),
        ("y", f"CLINIC:{other}", None, True),
    }


def test_a_sites_own_maps_count_and_a_sheet_goes_before_them(graph, load):
    header = "source_code,source_name,target_code,predicate,source_system,target_system"
    rows = ["1,a,E11.9,exact", "2,b,E11.9,broader", "3,c,E11.9,related", "4,,E11.9,exact"]
    rows = [
        *(f"{row},WARD" for row in rows),
        "5,d,E11.9,exact,MONDO",
        "250.00,e,E11.9,exact,ICD9CM",
    ]
    load(*(f"{row},ICD10CM" for row in rows), name="map.csv", header=header)
    assert decided(graph, "local_id", "predicate") == {("WARD:1", "exact"), ("WARD:2", "broader")}
    load(
        "a,E11.9,approve,1,ward",
        "b,R51.9,approve,2,ward",
        header=f"{HEADER},local code,local system",
    )
    assert decided(graph, "id", "predicate", "source") == {
        (DM, "exact", "review"),
        (HEADACHE, None, "review"),
    }
    assert decisions.MAP_FORMATS == formats.MAP_FORMATS
