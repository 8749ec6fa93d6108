"""What the graph answers about drugs and their indications."""

from kg.export.pyg import to_pyg
from kg.query.adhoc import run_query
from kg.query.describe import describe
from kg.query.lookup import resolve
from tests.helpers import ATC, cypher, load_files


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
