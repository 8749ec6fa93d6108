"""The other ids of an OBO term: those merged into it, and its cross-references."""

from kg.cooccurrence.corpus import Corpus
from tests.corpora import written
from tests.helpers import DATA, OBO, ORDER, assembled, concepts, pairs, read, reasons


def ontology(folder, *terms, year=2025):
    """Each term is its lines, parted by semicolons."""
    header = "format-version: 1.2", f"data-version: qq/{year}-01-01", "ontology: qq"
    stanzas = ("\n[Term]\n" + term.replace("; ", "\n") for term in terms)
    return written(folder, f"qq{year}.obo", *header, *stanzas)


def test_an_alt_id_is_retired_and_counts_as_its_term(tmp_path):
    path = ontology(tmp_path, "id: QQ:1; name: top; alt_id: QQ:9", "id: QQ:2; name: b; is_a: QQ:9")
    rows = "1,QQ:9", "1,QQ:2", "2,QQ:1", "2,QQ:2", "3,QQ:9"
    notes = written(tmp_path, "notes.csv", "note_id,code", *rows)
    found = assembled(path, notes, notes=Corpus("ward", 1))
    merged = concepts(found.concepts)["QQ:9"]
    assert (merged["retired"], merged["name"]) == (True, None)
    assert set(found.edges.select("type", "start", "end", "association", "count").rows()) == {
        ("REPLACED_BY", "QQ:9", "QQ:1", "replaced by", None),
        ("IS_A", "QQ:2", "QQ:1", None, None),
        ("CO_OCCURS_WITH", "QQ:1", "QQ:2", None, 2),
    }


def test_alt_ids_that_prove_no_merge(tmp_path):
    parsed = read(
        ontology(
            tmp_path,
            "id: QQ:1; name: a; alt_id: QQ:2; alt_id: QQ:3; alt_id: QQ:4; "
            "alt_id: QQ:9; alt_id: X:1",
            "id: QQ:2; name: in use; alt_id: QQ:9",
            "id: QQ:3; name: obsolete c; is_obsolete: true",
            "id: QQ:4; name: obsolete d; is_obsolete: true; replaced_by: QQ:2",
        )
    )
    assert parsed.statements.edges.select("start", "end", "association").rows() == [
        ("QQ:3", "QQ:1", "replaced by"),
        ("QQ:4", "QQ:2", "replaced by"),
        ("QQ:9", "QQ:1", "consider"),
        ("QQ:9", "QQ:2", "consider"),
    ]
    assert parsed.statements.concepts.select("id", "name", "retired").rows() == [
        ("QQ:1", "a", False),
        ("QQ:2", "in use", False),
        ("QQ:3", "obsolete c", True),
        ("QQ:4", "obsolete d", True),
        ("QQ:9", None, True),
    ]
    assert list(reasons(parsed).values()) == [1, 1, 1]


XREFS = (
    'ICD10CM:E11.9 {source="MONDO:equivalentTo"}',
    "ICD10CM:E11.21",
    'ICD10CM:C61 {source="MONDO:relatedTo"}',
    "ICD10CM:E11.99",
    "SNOMEDCT_US_2023_03_01:44054006",
    "SNOMED_CT:38341003",
    'ICD-10:Q21.1 "a remark"',
    "ICD9:784.7",
    "TOY:0000002 ! Odd heart",
    "UMLS:C9999991",
    "ICD10CM:I00-I02",
    "ICD9CM:390-392.99",
    "ICD9CM:45.23",
    "SNOMEDCT_US:44054007",
    "https://example.org/page",
)


def with_xrefs(folder):
    lines = "".join(f"; xref: {xref}" for xref in XREFS)
    exact = 'property_value: skos:exactMatch "ICD10CM:E11.21" xsd:string'
    return ontology(folder, f"id: QQ:1; name: a{lines}; {exact}")


def test_xrefs_map_to_loaded_codes_and_are_approximate_unless_called_equivalent(tmp_path):
    found = assembled(with_xrefs(tmp_path), ORDER, OBO, DATA / "gps.tsv")
    assert dict(found.edges.filter(association="xref").select("end", "approximate").rows()) == {
        "ICD10CM:E11.9": False,
        "ICD10CM:E11.21": False,
        "ICD10CM:C61": True,
        "SNOMED:44054006": True,
        "SNOMED:38341003": True,
        "TOY:0000002": True,
    }
    held = {item.reason: item.examples for items in found.waiting.values() for item in items}
    assert held == {
        "an xref to a system that is not loaded": ["ICD10:Q21.1", "ICD9CM:784.7", "UMLS:C9999991"],
        "an xref to a code that no loaded file has": ["ICD10CM:E11.99"],
    }


def test_an_xref_adds_no_concept_and_each_is_counted(tmp_path):
    path = with_xrefs(tmp_path)
    found = assembled(path)
    assert (found.concepts["id"].to_list(), len(found.edges)) == (["QQ:1"], 0)
    ((held,),) = found.waiting.values()
    assert held.count == 10
    assert reasons(read(path)) == {
        "an xref with no prefix that can name a system": 1,
        "an xref to a range of codes": 2,
        "an xref to a malformed code": 2,
    }


def test_a_later_release_withdraws_an_xref(tmp_path):
    later = ontology(tmp_path, "id: QQ:1; name: a", year=2026)
    assert pairs(assembled(with_xrefs(tmp_path), later, ORDER).edges, "MAPS_TO") == set()
