"""What `kg related` says, on vectors that are drawn at random and so support nothing."""

import pytest

import kg as library
from kg.cooccurrence.corpus import Corpus
from tests.corpora import written
from tests.helpers import kg, kg_json, load_files, serve_random

DIAGNOSES = {
    "E03": "Other hypothyroidism",
    "E03.9": "Hypothyroidism NOS",
    "E05": "Thyrotoxicosis [hyperthyroidism]",
    "E05.9": "Thyrotoxicosis NOS",
    "E11": "Type 2 diabetes mellitus",
    "E11.21": "Type 2 diabetes mellitus with nephropathy",
    "E11.64": "Type 2 diabetes mellitus with hypoglycemia",
    "E16.2": "Hypoglycemia NOS",
    "I50": "Heart failure",
    "I50.1": "Left ventricular failure",
    "I50.9": "Heart failure NOS",
    "N18": "Chronic kidney disease",
    "N18.9": "Chronic kidney disease NOS",
    "R73.9": "Hyperglycemia NOS",
    "T38.3": "Adverse effect of insulin",
}
DRUGS = {
    "A10": "Drugs used in diabetes",
    **{"H03": "Thyroid therapy", "H03A": "Thyroid preparations", "H03AA": "Thyroid hormones"},
    **{"H03B": "Antithyroid preparations", "H03BB": "Imidazoles", "A10BB": "Sulfonylureas"},
    **{"H03AA01": "levothyroxine sodium", "H03BB02": "thiamazole"},
    **{"A10BB01": "glibenclamide", "A10BB12": "glimepiride"},
    **{"A10BB02": "chlorpropamide", "A10BB03": "tolbutamide"},
}
LINKS = {"H03BB02": ["E05", "E03.9"], "A10BB01": ["E11", "E11.21", "R73.9", "E16.2", "T38.3"]}
GEM = ["4280  I509    10000", "4281  I501    00000", "5859  N189    00000"]


@pytest.fixture
def opened(graph, tmp_path):
    names = [f"{code},{name}" for code, name in DIAGNOSES.items()]
    drugs = [f"{code},{name},NA,NA,NA,NA" for code, name in DRUGS.items()]
    links = [f"{drug},{code}" for drug, codes in LINKS.items() for code in codes]
    load_files(graph, written(tmp_path, "names.csv", "code,name", *names), system="ICD10CM")
    load_files(
        graph,
        written(tmp_path, "atc.csv", "atc_code,atc_name,ddd,uom,adm_r,note", *drugs),
        written(tmp_path, "links.csv", "atc,icd10cm", *links),
        written(tmp_path, "2018_I9gem.txt", *GEM),
    )
    visits = [["428.0", "585.9"]] * 8 + [["428.1", "585.9"]] * 3 + [["493.90"]] * 9
    rows = (f"{n},{code}" for n, codes in enumerate(visits) for code in codes)
    path = written(tmp_path, "visits.csv", "note_id,icd9_code", *rows)
    load_files(graph, path, notes=Corpus("ward"), system="ICD9CM")
    serve_random(graph)
    with library.open() as opened:
        yield opened


def section(explanation, name):
    rows = explanation.table.filter(section=name).select("id", "evidence", "detail").rows()
    return {key.partition(":")[2]: f"{evidence}: {detail}" for key, evidence, detail in rows}


def test_cooccurrence_rolls_up_and_crosses_the_gem(opened):
    def first(code, **options):
        rows = opened.related(code, by="cooccurrence", **options)
        return rows.select("id", "count", "counted_as").row(0)

    assert first("ICD9CM:428") == ("ICD9CM:585", 10, None)
    assert first("I50") == ("ICD10CM:N18", 10, "ICD9CM:428 with ICD9CM:585")
    assert first("I50.9") == ("ICD10CM:N18.9", 8, "ICD9CM:428.0 with ICD9CM:585.9")
    assert first("I50.1") == first("I50"), "a code too rare to be counted has its category's"
    assert first("I50", system="ICD9CM")[0] == "ICD9CM:585"
    assert opened.related("E11", by="cooccurrence").is_empty()
    assert "ICD9CM:428 with ICD9CM:585" in kg("related", "I50", "--by", "cooccurrence").stdout


def test_each_row_has_its_evidence(opened):
    found = opened.explain("I50.9", k=20)
    assert section(found, "family") == {
        "I50": "shared group: above it",
        "I50.1": "shared group: I50",
    }
    outside = section(found, "outside")
    assert outside["N18"].startswith("occur together: 10 notes of ward, NPMI 1.00, as ICD9CM:428")
    assert outside["E16.2"] == "the model alone: "
    assert not any(code.startswith("I50") for code in outside)
    assert section(found, "counterparts") == {"428.0": "recorded link: GEM, approximate"}
    assert found.notes["drugs"].startswith("Nothing is known")


def test_no_drug_is_offered_for_the_opposite_of_what_it_treats(opened):
    found = opened.explain("E03.9")
    assert section(found, "drugs") == {}
    assert "Left out, though a source links them: ATC:H03BB02" in found.notes["drugs"]
    assert section(opened.explain("thiamazole"), "diagnoses") == {"E05": "recorded link: links"}
    assert section(opened.explain("E05.9"), "drugs") == {
        "H03BB02": "recorded link: links, to E05 above it"
    }
    for code in ("E11.64", "E16.2"):
        assert section(opened.explain(code), "drugs") == {}
    assert section(opened.explain("glimepiride"), "diagnoses") == dict.fromkeys(
        ("E11", "E11.21", "R73.9"), "link of its class: 1 of the 1 linked drugs in A10BB"
    )


def test_with_no_link_of_a_drug_or_its_class_nothing_is_known(opened):
    done = kg("related", "levothyroxine", "--system", "ICD10CM")
    assert "Nothing is known" in done.stdout
    assert "ICD10CM:" not in done.stdout
    assert len(kg_json("related", "levothyroxine", "--system", "ICD10CM")) == 10
    assert "Nothing is known" in kg("related", "H03AA01", "--system", "ICD10CM", "--json").stderr


def test_medi_links_by_substance_whatever_the_salt(graph, opened, tmp_path):
    header = "RXCUI,DRUG_DESCRIPTION,VOCABULARY,CODE,INDICATION_DESCRIPTION"
    rows = (f"10582,levothyroxine,ICD10CM,{code}," for code in ("E03.9", "E05.9"))
    load_files(graph, written(tmp_path, "medi.csv", header, *rows))
    assert opened.concept("H03AA01").indications["id"].to_list() == [
        "ICD10CM:E03.9",
        "ICD10CM:E05.9",
    ]
    assert section(opened.explain("levothyroxine"), "diagnoses").keys() == {"E03.9"}
    assert section(opened.explain("E05.9"), "drugs").keys() == {"H03BB02"}


def test_links_are_carried_over_maps_and_a_formulary_counts_as_drugs(graph, opened, tmp_path):
    problems = written(tmp_path, "problems.csv", "code,name,icd10cm", "DM,Sugar,E11", "X,Other,")
    load_files(graph, problems, system="Own")
    formulary = written(tmp_path, "stock.csv", "code,name,atc", "1,Daonil,A10BB01")
    load_files(graph, formulary, system="Stock")
    serve_random(graph)
    assert section(opened.explain("Own:DM"), "drugs") == {
        "A10BB01": "recorded link: links, to ICD10CM:E11, which it maps to"
    }
    assert section(opened.explain("A10BB01", system="Own"), "diagnoses") == {
        "DM": "recorded link: links, through ICD10CM:E11"
    }
    assert "E11" in section(opened.explain("Stock:1"), "diagnoses")
    assert section(opened.explain("Stock:1", 20, "ATC"), "nearest")["A10BB01"].startswith(
        "recorded"
    )


def test_a_link_that_few_of_a_class_have_is_not_lent(graph, opened, tmp_path):
    rows = ("A10BB02,E11", "A10BB03,E11", "A10BB03,I50")
    load_files(graph, written(tmp_path, "more.csv", "atc,icd10cm", *rows))
    assert section(opened.explain("glimepiride"), "diagnoses") == {
        "E11": "link of its class: 3 of the 3 linked drugs in A10BB"
    }
