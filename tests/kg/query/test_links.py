"""What the graph answers about drugs and their indications."""

from kg.export.pyg import to_pyg
from kg.query.adhoc import run_query
from kg.query.describe import describe
from kg.query.lookup import resolve
from tests.corpora import written
from tests.helpers import ATC, cypher, kg, load_files


def test_stored_links_of_wide_ranges_give_no_answer_and_go_with_the_next_load(loaded):
    cypher(
        loaded,
        "UNWIND [['ICD10CM:C61', 'C00-C96'], ['ICD9CM:250.40', '249-259.99'], "
        "['ICD10CM:R51', 'R51-R51.9']] AS row "
        "MATCH (drug:Concept {id: 'ATC:A10BA03'}), (code:Concept {id: row[0]}) "
        "CREATE (drug)-[:INDICATED_FOR {range: row[1], source: 'old', managed: true}]->(code)",
    )
    drug = {"id": "ATC:A10BA03"}
    found = run_query(loaded, "indications", drug)
    assert [(row["id"], row["range_only"]) for row in found] == [("ICD10CM:R51", True)]
    assert [row["name"] for row in run_query(loaded, "drugs_for", {"id": "C61"})] == [
        "dexamethasone"
    ]
    drawn = {row["way"]["nodes"][-1]["id"] for row in run_query(loaded, "neighbourhood", drug)}
    assert {key for key in drawn if key.startswith("ICD")} == {"ICD10CM:R51"}
    shown = describe(loaded, resolve(loaded, drug["id"]))
    assert [row["id"] for row in shown["indications"]] == ["ICD10CM:R51"]
    assert set(to_pyg(loaded)["INDICATED_FOR"].range) == {"", "R51-R51.9"}
    assert load_files(loaded, ATC).edges["INDICATED_FOR"].removed == 3


def test_a_code_inherits_the_links_of_its_nearest_ancestor_that_has_them(loaded, tmp_path):
    rows = (
        "A10BA02,E11,metformin",
        "A10BA03,E11,buformin",
        "A10BA03,E11.2,buformin",
        "S01BA01,E11,dexamethasone",
        "S01BA01,E11.21,dexamethasone",
        "H02AB02,E11.22,sibling's",
    )
    load_files(loaded, written(tmp_path, "more.csv", "atc,icd10cm,drug", *rows))
    expected = [
        ("dexamethasone", None),
        ("buformin", "ICD10CM:E11.2"),
        ("metformin", "ICD10CM:E11"),
    ]
    found = run_query(loaded, "drugs_for", {"id": "E11.21"})
    assert [(row["name"], row["inherited_from"]) for row in found] == expected
    assert [row["diagnoses"] for row in found] == [
        [f"ICD10CM:{code}"] for code in ("E11.21", "E11.2", "E11")
    ]
    drugs = describe(loaded, resolve(loaded, "E11.21"))["drugs"]
    assert [(row["name"], row["inherited_from"]) for row in drugs] == expected
    assert "Inherited from ICD10CM:E11.2," in kg("show", "E11.21").stdout
    assert {row["inherited_from"] for row in run_query(loaded, "drugs_for", {"id": "E11"})} == {
        None
    }


def test_a_drug_inherits_the_links_of_its_class_but_not_of_another_substance(loaded, tmp_path):
    rows = "A10,E11,", "A10BA,E11,", "A10BA,E11.9,", "A10BA,C61,buformin"
    load_files(loaded, written(tmp_path, "classes.csv", "atc,icd10cm,drug", *rows))
    expected = [("ICD10CM:E11.9", None), ("ICD9CM:250.00", None), ("ICD10CM:E11", "ATC:A10BA")]
    for found in (
        run_query(loaded, "indications", {"id": "A10BA02"}),
        describe(loaded, resolve(loaded, "A10BA02"))["indications"],
    ):
        assert [(row["id"], row["inherited_from"]) for row in found] == expected
