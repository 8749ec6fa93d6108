import numpy as np
import pytest

from kg.commands.query import parse_parameters
from kg.cooccurrence.corpus import Corpus
from kg.errors import KgError
from kg.query.adhoc import run_query
from kg.query.describe import describe
from kg.query.lookup import resolve, resolve_substance
from kg.query.related import by_cooccurrence, by_embedding, to_any
from kg.store.vectors import serve
from tests.helpers import ATC, NOTES, load_files, snapshot


def test_codes_are_found_however_they_are_typed(loaded):
    typed = {
        "e1121": "ICD10CM:E11.21",
        "icd-10-cm:a01": "ICD10CM:A01",
        "atc:A01": "ATC:A01",
        "50": "CCSDX:50",
        "m3.10": "CCSDX:M3.10",
        "M3.1": "CCSDX:M3.1",
        "25040": "ICD9CM:250.40",
        "250.4": "PHECODE:250.4",
        "008.5": "PHECODE:008.5",
    }
    assert {text: resolve(loaded, text).id for text in typed} == typed
    for text in ("E1.121", "8.5", "3", "ATC:E11", "NOPE:E11", "", "' OR 1=1 //"):
        with pytest.raises(KgError, match="no concept with the code"):
            resolve(loaded, text)
    with pytest.raises(KgError, match=r"(?s)ambiguous.*ATC:A01.*ICD10CM:A01"):
        resolve(loaded, "A01")


def test_a_substance_is_named_once_with_its_codes(loaded):
    (drug,) = describe(loaded, resolve(loaded, "C61"))["drugs"]
    assert (drug["name"], drug["substance"]) == ("dexamethasone", True)
    assert drug["atc"] == ["ATC:H02AB02", "ATC:S01BA01"]


def test_describe_has_the_path_and_the_maps(loaded):
    found = describe(loaded, resolve(loaded, "E11.21"))
    assert [step["id"].split(":")[1] for step in found["path"]] == [
        "M3",
        "M3.3",
        "50",
        "E11",
        "E11.21",
    ]
    assert [row["id"] for row in found["parents"]] == ["ICD10CM:E11.2"]
    assert [row["id"] for row in found["maps_to"]] == ["PHECODE:250.22"]


def test_cooccurrence_is_found_from_both_ends(loaded):
    with pytest.raises(KgError, match="No notes are loaded"):
        by_cooccurrence(loaded, resolve(loaded, "C61"))
    load_files(loaded, NOTES, notes=Corpus("ward", 1))
    found = by_cooccurrence(loaded, resolve(loaded, "44054006"))
    assert [(row["id"], row["count"]) for row in found] == [
        ("SNOMED:38341003", 2),
        ("SNOMED:195967001", 1),
    ]
    assert run_query(loaded, "cooccurring", {"id": "44054006", "k": 10.0}) == found
    assert by_cooccurrence(loaded, resolve(loaded, "44054006"), system="ATC") == []


def test_embedding_queries_need_a_run(loaded):
    with pytest.raises(KgError, match="kg train"):
        by_embedding(loaded, resolve(loaded, "C61"))
    with pytest.raises(KgError, match="kg train"):
        run_query(loaded, "related", {"id": "C61"})
    with pytest.raises(KgError, match=r"needs `\$id`"):
        run_query(loaded, "related", {})
    with pytest.raises(KgError, match=r"has no `\$size`"):
        run_query(loaded, "related", {"id": "C61", "size": 3})


def test_a_parameter_that_could_be_a_code_stays_text():
    texts = ["k=5", "cut=0.5", "a=250.40", "b=008", "code=50", "c=1E5", 'd="7"', "e=null", "f=x=y"]
    assert list(parse_parameters(texts).values()) == [
        *(5, 0.5, "250.40", "008", "50", "1E5", "7", None, "x=y")
    ]


def test_a_query_cannot_write(loaded):
    before = snapshot(loaded)
    for text in (
        "MATCH (n) DETACH DELETE n",
        "PROFILE MATCH (n:Concept) SET n.name = 'x'",
        "MATCH (n:Concept) CALL (n) { SET n.name = 'x' } IN TRANSACTIONS",
        "CALL db.createLabel('Mine')",
        "DROP CONSTRAINT kg_concept_id",
        "CREATE INDEX mine FOR (n:Concept) ON n.name",
        "MATCH (n:Concept) CALL db.create.setNodeVectorProperty(n, 'embedding', [1.0]) RETURN 1",
        "/* a remark */ MERGE (:Mine)",
        "ALTER CURRENT USER SET PASSWORD FROM 'a' TO 'a-long-password'",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-1'",
        "CALL dbms.killConnection('bolt-0')",
        "CREATE USER someone SET PASSWORD 'a-long-password'",
    ):
        with pytest.raises(KgError, match="only reads"):
            run_query(loaded, text, {})
    assert snapshot(loaded) == before


def test_query_results_are_plain_values(loaded):
    text = "MATCH p = ({code: $code})-[r:GROUPED_IN]->() RETURN p, r, date('2026-01-02') AS day"
    (row,) = run_query(loaded, text, {"code": "C61"})
    assert [node["id"] for node in row["p"]["nodes"]] == ["ICD10CM:C61", "CCSDX:29"]
    assert (row["r"]["type"], row["day"]) == ("GROUPED_IN", "2026-01-02")
    assert {"name": "kg_concept_id"} in run_query(loaded, "SHOW CONSTRAINTS YIELD name", {})


def test_own_codes_are_found_in_any_case_and_never_guessed(graph, tmp_path):
    rows = "".join(
        f"{code},Name {n},\n" for n, code in enumerate(["Hk.2", "ab", "AB", "1.10", "a01"])
    )
    (tmp_path / "own.csv").write_text(f"code,name,parent\n{rows}")
    load_files(graph, tmp_path / "own.csv", ATC, system="Ward")
    typed = {"hK2": "Hk.2", "WARD:hk.2": "Hk.2", "Ward:ab": "ab", "Ward:AB": "AB", "1.10": "1.10"}
    assert {text: resolve(graph, text).id.removeprefix("Ward:") for text in typed} == typed
    for text, message in {"ab": "ambiguous", "A01": "ambiguous", "110": "no concept"}.items():
        with pytest.raises(KgError, match=message):
            resolve(graph, text)


def test_a_name_stands_for_its_concept_and_a_substance_for_its_codes(loaded):
    assert resolve(loaded, " METFORMIN ").id == "ATC:A10BA02"
    routes = resolve_substance(loaded, "dexamethasone")
    assert [concept.id for concept in routes] == ["ATC:H02AB02", "ATC:S01BA01"]
    with pytest.raises(KgError, match=r"ambiguous.*\n.*H02AB02.*\n.*S01BA01"):
        resolve(loaded, "dexamethasone")
    with pytest.raises(KgError, match="kg search"):
        resolve(loaded, "metform")

    points = {"H02AB02": 0.1, "S01BA01": 0.5, "A10BA02": 0.2, "A10BA03": 0.55, "A10": -0.5}
    ids = [f"ATC:{code}" for code in points]
    serve(loaded, {"name": "line", "curvature": 1}, ids, np.array([list(points.values())]).T)
    found = to_any(loaded, resolve_substance(loaded, "dexamethasone"), k=2)
    assert [row["id"] for row in found] == ["ATC:A10BA03", "ATC:A10BA02"]
    assert found[0]["distance"] == pytest.approx(2 * (np.arctanh(0.55) - np.arctanh(0.5)))
