"""Each query in cypher/, on the real server."""

import csv
import re

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from kg.common.cypher import Query, shipped_queries
from kg.cooccurrence.corpus import Corpus
from kg.errors import KgError
from kg.export.network import to_networkx
from kg.query.adhoc import run_query
from kg.query.expand import expand
from kg.query.lookup import resolve
from kg.server.guide import editable
from kg.terminology.paths import Paths
from tests.corpora import brute_force, topical, written
from tests.helpers import (
    DATA,
    OBO,
    OWN,
    TABULAR,
    cypher,
    kg,
    kg_json,
    ladder,
    load_files,
    poincare,
    serve_points,
    serve_random,
)
from tests.indexes import index

QUERIES = shipped_queries()


def ask(graph, name, **parameters):
    return run_query(graph, name, parameters)


def codes(rows, *columns):
    found = [(row["id"].partition(":")[2], *(row[column] for column in columns)) for row in rows]
    return found if columns else [code for (code,) in found]


def test_each_is_listed_and_describes_its_parameters():
    assert [row["name"] for row in kg_json("query", "--list")] == list(QUERIES)
    for query in QUERIES.values():
        head = query.text.partition("// :param")[0]
        used = set(re.findall(r"\$(\w+)", query.text))
        assert used == set(re.findall(r"\$(\w+)", head)) == query.examples.keys(), query.name
        assert query.defaults.keys() <= used
        assert query.purpose.endswith(".")


def test_each_runs_as_pasted_and_as_the_guide_has_it(loaded, tmp_path):
    load_files(loaded, DATA / "gem.txt", index(tmp_path))
    serve_random(loaded)
    needs_more = {"cooccurring", "npmi_shift", "never_together", "blocks", "excludes"}
    for query in QUERIES.values():
        line = re.search(r"^// :param (.*)$", query.text, re.MULTILINE)[1]
        (row,) = cypher(loaded, f"RETURN {line} AS pasted")
        # Neo4j Browser makes every number a float.
        pasted = {key: float(v) if type(v) is int else v for key, v in row["pasted"].items()}
        rows = cypher(loaded, query.text, **pasted)
        assert repr(rows) == repr(cypher(loaded, query.filled())), query.name
        assert repr(rows) == repr(cypher(loaded, editable(query))), query.name
        assert bool(rows) == (query.name not in needs_more), query.name


def operators(plan):
    yield plan["operatorType"].partition("@")[0], plan["args"].get("Details", "")
    for child in plan.get("children", ()):
        yield from operators(child)


def scans(graph, text):
    """But for those of kg's single nodes."""
    with graph.session() as session:
        plan = session.run(f"EXPLAIN {text}").consume().plan
    found = [(kind, details) for kind, details in operators(plan) if "Scan" in kind]
    return [step for step in found if not re.fullmatch(r"\S+:(KgGraph|KgBasis|Run)", step[1])]


def test_no_query_about_a_concept_scans(loaded):
    serve_random(loaded)
    # The branches for earlier formats run only on a graph that has this.
    cypher(loaded, "CREATE INDEX kg_concept_place FOR (c:Concept) ON c.place")
    cypher(loaded, "CALL db.awaitIndexes()")
    cypher(loaded, "CALL db.prepareForReplanning()")  # else earlier tests' graphs shape the plans
    assert scans(loaded, "MATCH (c:Concept {name: 'x'}) RETURN c")
    assert [name for name, query in QUERIES.items() if scans(loaded, query.filled())] == [
        "entry_terms",
        "npmi_shift",
    ]


def test_ancestors_and_descendants_keep_to_a_codes_own_category(graph, tmp_path):
    ccs = (DATA / "ccs.csv").read_text().splitlines()
    parent = next(line for line in ccs if line.startswith("'R51'"))
    child = next(line for line in ccs if line.startswith("'R69'")).replace("R69", "R519")
    load_files(graph, written(tmp_path, "ccs.csv", *ccs, child), DATA / "order.txt")
    assert parent.split(",")[1] == "'84'"
    above = codes(ask(graph, "ancestors", id="R51.9"))
    assert {"R51", "259"} <= set(above)
    assert "84" not in above
    assert codes(ask(graph, "descendants", id="CCSDX:84")) == ["R51"]
    assert codes(ask(graph, "ancestors", id="E11.21"), "steps") == [
        *(("50", 1), ("E11.2", 1), ("M3.3", 2), ("E11", 2), ("M3", 3))
    ]
    assert codes(ask(graph, "descendants", id="M3.3"), "steps") == [
        *(("50", 1), ("E11.2", 2), ("E11.21", 2), ("E11.22", 2))
    ]


def test_the_path_is_the_one_that_training_uses(loaded):
    load_files(
        loaded, OBO, DATA / "pcs_order.txt", DATA / "ccs_pcs.csv", DATA / "phecodex_info.csv"
    )
    load_files(loaded, OWN, system="Ward")
    network = to_networkx(loaded)
    paths = Paths((kind, start, end) for start, end, kind in network.edges(data="type"))
    for key in network:
        found = {row["level"]: row["id"] for row in loaded.read("path", id=key)}
        assert [found.get(level) for level in range(1, 6)] == paths.of(key)
    assert codes(ask(loaded, "path", id="E11.9")) == ["M3", "M3.2", "49", "E11", "E11.9"]


@pytest.mark.parametrize(
    ("one", "other", "lowest"),
    [
        ("E11.21", "E11.22", [("E11.2", 2)]),
        ("E11.21", "E11.9", [("E11", 3), ("M3", 6)]),
        ("E11.21", "E11.2", [("E11.2", 1)]),
        ("E11.9", "E11.9", [("E11.9", 0)]),
        ("E11.9", "E03.9", [("M3", 6)]),
        ("E11.9", "A10BA02", []),
    ],
)
def test_lowest_common_ancestors(loaded, one, other, lowest):
    assert codes(ask(loaded, "common_ancestor", id=one, other_id=other), "steps") == lowest


def test_a_deep_polyhierarchy_is_answered(graph, tmp_path):
    load_files(graph, ladder(tmp_path), system="Ladder")
    assert len(ask(graph, "ancestors", id="b59")) == len(ask(graph, "descendants", id="a0")) == 118
    assert codes(ask(graph, "path", id="b59")) == ["a0", "a1", "a2", "a3", "b59"]
    assert codes(ask(graph, "common_ancestor", id="a59", other_id="b59")) == ["a58", "b58"]
    assert len(ask(graph, "neighbourhood", id="b59")) == 1 + 2 + 58 * 4
    assert graph.read("drugs_for", id="Ladder:a0") == []
    assert len(graph.read("internal/subtree", id="Ladder:a0")) == 119


def test_a_substance_is_named_once_and_its_route_left_open(loaded):
    (drug,) = ask(loaded, "drugs_for", id="CCSDX:29")
    assert (drug["name"], drug["route"]) == ("dexamethasone", "unknown")
    assert (drug["atc"], drug["diagnoses"]) == (["ATC:H02AB02", "ATC:S01BA01"], ["ICD10CM:C61"])
    (drug,) = ask(loaded, "drugs_for", id="E11")
    assert (drug["diagnoses"], drug["range_only"]) == (["ICD10CM:E11.9"], False)
    assert ask(loaded, "drugs_for", id="E03") == []
    eye_drugs = ask(loaded, "indications", id="ATC:S01")
    assert codes(eye_drugs, "drugs", "route") == [("C61", ["dexamethasone"], "unknown")]
    ways = [row["way"] for row in ask(loaded, "neighbourhood", id="C61")]
    assert [way["nodes"][-1]["name"] for way in ways].count("dexamethasone") == 1


def test_phecodes_both_ways(loaded):
    found = codes(ask(loaded, "phecodes", id="E11.21"), "rolled_up")
    assert found == [("250.22", False), ("250", True), ("250.2", True)]
    members = ask(loaded, "phecode_members", id="PHECODE:250.2")
    assert codes(members, "phecodes") == [(c, ["PHECODE:250.22"]) for c in ("E11.21", "250.40")]
    assert codes(ask(loaded, "phecode_members", id="PHECODE:250", system="9")) == ["250.40"]


def test_a_code_that_the_map_lacks_follows_its_nearest_mapped_ancestor(loaded, tmp_path):
    rows = "250.2,E11,10", "250.4,E11.2,10"
    load_files(loaded, written(tmp_path, "more.csv", "phecode,ICD,flag", *rows), DATA / "gem.txt")
    found = codes(ask(loaded, "phecodes", id="E11.22"), "inferred_from")
    assert found == [("250.4", "ICD10CM:E11.2")]
    members = codes(ask(loaded, "phecode_members", id="250.4", system="10"), "inferred_from")
    assert members == [("E11.2", None), ("E11.22", "ICD10CM:E11.2")]
    expanded = {m.id: m for m in expand(loaded, [resolve(loaded, "PHECODE:250.4")], 0, ["10"])}
    assert list(expanded) == ["PHECODE:250.4", "ICD10CM:E11.2", "ICD10CM:E11.22"]
    assert "not in the map" in expanded["ICD10CM:E11.22"].detail
    assert "E11.22" not in codes(ask(loaded, "phecode_members", id="250.2"))


def test_the_terminal_folds_paths_and_says_what_a_query_leaves_out(loaded):
    drawn = kg("query", "neighbourhood", "--param", "id=C61")
    assert "ICD10CM:C61 -[GROUPED_IN]- CCSDX:29" in drawn.stdout
    assert "that ancestor" in kg("query", "drugs_for", "--param", "id=E11.21").stderr


def test_icd9_to_icd10(loaded, tmp_path):
    back = written(tmp_path, "back.txt", "E1121   25040 10000", "E112    25040 00000")
    load_files(loaded, DATA / "gem.txt", back)
    load_files(
        loaded, written(tmp_path, "nine.csv", "code,name", "250,a", "250.4,b"), system="ICD9CM"
    )
    found = ask(loaded, "icd9_to_icd10", id="250.40")
    assert ask(loaded, "icd9_to_icd10", id="250.4") == found
    assert [code for code, since in codes(found, "subdivided") if since] == ["E11.2"]
    assert codes(found, "direction", "approximate", "combination", "scenario", "choice_list") == [
        ("E11.21", "forward", True, True, 1, 1),
        ("E11.22", "forward", True, True, 1, 2),
        ("E11.21", "forward", True, True, 2, 1),
        ("E11.2", "backward", False, False, None, None),
        ("E11.21", "backward", True, False, None, None),
    ]


def test_the_distance(loaded):
    points = serve_random(loaded)
    (row,) = ask(loaded, "distance", id="e119", other_id="metformin")
    assert row["distance"] == pytest.approx(
        poincare(points["ICD10CM:E11.9"], points["ATC:A10BA02"])
    )
    with pytest.raises(KgError, match="no name, and so no vector"):
        ask(loaded, "distance", id="e119", other_id="250.40")


@pytest.fixture
def notes(graph, tmp_path):
    found = topical(tmp_path)
    load_files(graph, tmp_path / "codes.csv", system="WARD")
    load_files(graph, tmp_path / "notes.csv", system="WARD", notes=Corpus("ward", 2))
    return found


def test_the_pairs_that_move_most(graph, notes):
    early, late = brute_force(notes[::2], 2), brute_force(notes[1::2], 2)
    changes = {pair: late[pair][1] - early[pair][1] for pair in early.keys() & late.keys()}
    found = ask(graph, "npmi_shift", k=1000, corpus="ward")
    assert {(row["id"], row["other_id"]): row["change"] for row in found} == pytest.approx(changes)
    sizes = [abs(row["change"]) for row in found]
    assert sizes == sorted(sizes, reverse=True)
    common = ask(graph, "npmi_shift", k=1000, min_count=5)
    assert common == [row for row in found if min(row["early_count"], row["late_count"]) >= 5]


def test_similar_but_never_together(graph, notes):
    """A companion, a concept of no note and an ancestor are nearer, and none of them counts."""
    line = {"1.0": 0.1, "1.1": 0.11, "rare": 0.12, "T1": 0.13, "3.0": 0.3, "2.0": 0.2}
    serve_points(graph, {f"WARD:{code}": x for code, x in line.items()})
    assert codes(ask(graph, "never_together", id="WARD:1.0"), "corpus") == [
        *(("2.0", "ward"), ("3.0", "ward"))
    ]
    assert ask(graph, "never_together", id="WARD:rare") == []


def test_text_search_reads_names_and_synonyms(loaded):
    load_files(loaded, TABULAR, OBO)
    load_files(loaded, OWN, system="Ward")
    assert codes(ask(loaded, "text_search", text="CARDIOLOGY")) == ["1.1"]
    assert codes(ask(loaded, "text_search", text="kidney care")) == ["1.10", "hk.2"]
    assert codes(ask(loaded, "text_search", text="care heart", system="ward", k=1)) == ["1.1"]
    assert codes(ask(loaded, "text_search", text="Me\u0301nie\u0300re's")) == ["H81.0"]
    assert "E11.9" in codes(ask(loaded, "text_search", text="diabetes without"))
    assert "E11.21" not in codes(ask(loaded, "text_search", text="diabetes without"))


def test_lucenes_syntax_stays_text(graph, tmp_path):
    names = [
        "cat AND dog",
        "cat",
        "dog",
        "dot",
        "NOT cat",
        "name:cat",
        'a "b" c\\',
        "CD4+ (x/y) [z]",
    ]
    with (tmp_path / "own.csv").open("w") as file:
        csv.writer(file).writerows([("code", "name"), *enumerate(names)])
    load_files(graph, tmp_path / "own.csv", system="Ward")

    def found(text):
        return [row["name"] for row in ask(graph, "text_search", text=text)]

    assert [found(name)[0] for name in names] == names
    assert found("cat OR dog") == found("do*") == found("do?") == found("/do./") == found("*") == []
    assert found("cat -dog") == ["cat AND dog"]
    assert "dot" not in found("dog~")

    @given(st.text(alphabet='+-&|!(){}[]^"~*?:\\/ \t\nu', max_size=12))
    def check(marks):
        rows = graph.read("text_search", text=f"dot {marks}", k=5, system=None)
        assert [row["name"] for row in rows] == ([] if "u" in marks else ["dot"])

    check()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(alphabet="\\'\"u0027é$k😀\n`/*{}", max_size=12))
@example("\\u0027 \\\\u0022")
def test_a_text_that_is_filled_in_stays_text(graph, text):
    filled = Query("ancestors").filled(id=text)
    literal = re.search(r"\{id: (.*)\}\)-\[grouping", filled)[1]
    assert cypher(graph, f"RETURN {literal} AS text") == [{"text": text}]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("icd9_to_icd10", {"id": "E11.9"}, "for a code of ICD9CM or ICD9PROC"),
        ("neighbourhood", {"id": "E11", "k": -1}, "Give 1 to"),
        ("neighbourhood", {"id": "E11", "k": "ten"}, "whole number"),
        ("common_ancestor", {"id": "E11"}, r"needs `\$other_id`"),
        ("npmi_shift", {}, "No notes are loaded"),
        ("text_search", {"text": " "}, "Give 1 to 100"),
        ("text_search", {"text": "a", "system": "nope"}, "no system"),
    ],
)
def test_wrong_parameters_are_refused(loaded, name, parameters, message):
    with pytest.raises(KgError, match=message):
        run_query(loaded, name, parameters)
