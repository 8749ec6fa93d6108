import pytest

from kg.errors import InputError
from tests.helpers import (
    ATC,
    DATA,
    ORDER,
    assembled,
    concepts,
    edited,
    names,
    pairs,
    read,
    reasons,
)

WHO, MEDI, NDC_MAP = DATA / "phecode_who.csv", DATA / "medi.csv", DATA / "ndc_map.csv"


def saved(folder, text):
    (folder / "table.csv").write_text(text)
    return folder / "table.csv"


@pytest.mark.parametrize(
    ("text", "code", "phecode"),
    [
        (
            "ICD,Flag,ICDString,Phecode,PhecodeString,PhecodeCategory\n"
            "V01.0,9,Contact,008,Gut,infections\n",
            "ICD9CM:V01.0",
            "PHECODE:008",
        ),
        (
            "ICD9,ICD9 String,PheCode,Phenotype,Excl. Phecodes,Rollup\n"
            "002.0,Typhoid,008.5,Gut,001-009.99,1\n",
            "ICD9CM:002.0",
            "PHECODE:008.5",
        ),
        ("icd10cm,icd10cm_str,phecode\nE11,Diabetes,250.2\n", "ICD10CM:E11", "PHECODE:250.2"),
        ("ICD10,PheCode\nE11.2,250.22\n", "ICD10:E11.2", "PHECODE:250.22"),
        ("ICD10,PheCode\nE11.21,250.22\n", "ICD10CM:E11.21", "PHECODE:250.22"),
        ("code,vocabulary_id,phecode\nE11,ICD10CM,EM_202.2\n", "ICD10CM:E11", "PHECODEX:EM_202.2"),
        ("phecode,icd,vocabulary_id\nem_202,E14,ICD10\n", "ICD10:E14", "PHECODEX:EM_202"),
    ],
)
def test_each_layout_of_a_phecode_map(tmp_path, text, code, phecode):
    assert pairs(read(saved(tmp_path, text)).statements.edges, "MAPS_TO") == {(code, phecode)}


def test_the_who_map_stays_apart_from_icd10cm():
    found = assembled(WHO, ORDER)
    assert pairs(found.edges, "MAPS_TO") == {
        ("ICD10:A01.0", "PHECODE:008.5"),
        ("ICD10:E14", "PHECODE:250"),
    }
    assert concepts(found.concepts)["ICD10:E14"]["name"] == "Diabetes of no stated type"


@pytest.mark.parametrize(
    ("text", "system"),
    [
        (WHO.read_text(), "ICD10CM"),
        (WHO.read_text().replace('"ICD10",', '"icd10cm",'), None),
        ("phecode,ICD,flag\n008.5,A01.0,10\n250,E14.9,10\n", None),
        ("atc,icd10\nA10BA02,E11.9\nA10BA02,E14.9\nM01AE01,M10.09\n", None),
        ("code,name\nI64,Stroke\n", "ICD10CM"),
    ],
)
def test_who_icd10_offered_as_cm_is_refused(tmp_path, text, system):
    with pytest.raises(InputError, match=r"line \d: .*'[AEI]\d\d.* WHO's ICD-10"):
        read(saved(tmp_path, text), system=system)


def test_links_may_be_to_the_whos_edition(tmp_path):
    parsed = read(saved(tmp_path, "atc,icd10\nA10BA02,E14.9\n"), system="ICD10")
    assert pairs(parsed.statements.edges, "INDICATED_FOR") == {("ATC:A10BA02", "ICD10:E14.9")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("icd9,phecode\n1,8\n", "line 2: '8' is not a code of PHECODE"),
        ("icd9,phecode\n002.0,008\n38.9,038\n", "line 3: '38.9' is not a code of ICD9CM"),
        ("atc,icd9\nJ01CA04,38.9\nA10BA02,250.4\n", "line 2: '38.9' has two digits"),
        ("code,phecode_unrolled\nEM_202.2,EM_203\n", "line 2: 'EM_202.2' cannot roll up"),
        ("rxcui,icd10cm\n1.2E+06,E11\n", "line 2: '1.2E.06' is not an RxCUI"),
    ],
)
def test_damage_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, text))


def test_phecodex(tmp_path):
    rollup = saved(tmp_path, "code,phecode_unrolled\nEM_202.21,EM_202.2\nEM_202.21,EM_202\n")
    found = assembled(DATA / "phecodex_info.csv", DATA / "phecodex_map.csv", rollup)
    assert pairs(found.edges, "IS_A") == {
        ("PHECODEX:EM_202.21", "PHECODEX:EM_202.2"),
        ("PHECODEX:EM_202.2", "PHECODEX:EM_202"),
    }
    assert concepts(found.concepts)["PHECODEX:SO_394.1"]["name"] == "Ménière disease*"
    assert reasons(read(DATA / "phecodex_map.csv")) == {"is no ICD-9-CM code": 1}


def test_phecodex_labels_for_r(tmp_path):
    labels = saved(tmp_path, "phenotype,description,icd10_only,groupnum\nID_001,Germs,0,1\n")
    assert names(read(labels)) == {"PHECODEX:ID_001": "Germs"}


def test_medi_reaches_each_atc_code_of_its_ingredient():
    found = assembled(MEDI, NDC_MAP, ATC, ORDER)
    links = found.edges.filter(type="INDICATED_FOR").select("start", "end", "ingredient", "range")
    assert sorted(links.rows()) == [
        ("ATC:A10BA02", "ICD10CM:E11.9", "metformin", None),
        ("ATC:A10BA02", "ICD9CM:250.00", "metformin", None),
        ("ATC:H02AB02", "ICD10CM:C61", "dexamethasone", None),
        ("ATC:S01BA01", "ICD10CM:C61", "dexamethasone", None),
    ]
    (waiting,) = (item for items in found.waiting.values() for item in items)
    assert (waiting.count, waiting.examples) == (1, ["newmab"])
    assert found.systems() == ["ATC", "ICD10CM", "ICD9CM"]


def test_medi_alone_waits_for_ndc_map():
    found = assembled(MEDI)
    ((waiting,),) = found.waiting.values()
    assert (waiting.count, "ndc_map" in waiting.reason) == (4, True)
    assert found.concepts.is_empty()


@pytest.mark.parametrize("source", ["ICD9CM", "MEDI"])
def test_the_hcoe_authors_links(tmp_path, source):
    found = assembled(edited(DATA / "hcoe_links.csv", tmp_path, "ICD9CM", source))
    assert pairs(found.edges, "INDICATED_FOR") == {("ATC:A10BA02", "ICD9CM:250.00")}
    assert found.concepts["name"].to_list() == ["metformin", "Plain adult diabetes"]
