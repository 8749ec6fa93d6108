import pytest

from kg.errors import InputError
from tests.helpers import (
    ATC,
    CCS,
    LINKS,
    ORDER,
    PHECODE_MAP,
    PHECODES,
    TABULAR,
    edited,
    names,
    pairs,
    read,
    reasons,
)


def test_ccs_keeps_categories_and_groups_apart():
    parsed = read(CCS)
    edges = parsed.statements.edges
    assert ("ICD10CM:E11.9", "CCSDX:49") in pairs(edges, "GROUPED_IN")
    assert len(pairs(edges, "GROUPED_IN")) == 9
    assert pairs(edges, "IS_A") >= {
        ("CCSDX:48", "CCSDX:M3.1"),
        ("CCSDX:56", "CCSDX:M3.10"),
        ("CCSDX:M3.10", "CCSDX:M3"),
        ("CCSDX:259", "CCSDX:M18"),
    }
    assert names(parsed)["CCSDX:M3.3"] == "Complicated diabetes"
    assert names(parsed)["CCSDX:M18"] == "Leftover codes"


def test_the_order_file_gives_long_names():
    found = names(read(ORDER))
    assert len(found) == 23
    assert found["ICD10CM:E11.21"] == "Type 2 diabetes with nephropathy"
    assert found["ICD10CM:H81.0"] == "Ménière's disease"


def test_the_tabular_list_builds_seventh_characters():
    found = {key.removeprefix("ICD10CM:"): name for key, name in names(read(TABULAR)).items()}
    assert {code: name for code, name in found.items() if len(code) == 8} == {
        "S06.1X0A": "Brain swelling, awake, first visit",
        "S06.1X0S": "Brain swelling, awake, late effect",
        "S06.1X7A": "Brain swelling, fatal, first visit",
        "S06.9XXD": "Other head injury, later visit",
        "T07.XXXA": "Injuries & wounds, first visit",
    }
    assert len(found) == 12


def test_atc_counts_its_repeated_rows():
    parsed = read(ATC)
    assert len(names(parsed)) == 17
    assert reasons(parsed) == {"repeats a code, for another daily dose": 1}


@pytest.mark.parametrize("path", [PHECODES, PHECODE_MAP])
def test_only_phecodes_that_roll_up_have_a_parent(path):
    assert pairs(read(path).statements.edges, "IS_A") == {
        ("PHECODE:008.5", "PHECODE:008"),
        ("PHECODE:250.2", "PHECODE:250"),
        ("PHECODE:250.22", "PHECODE:250.2"),
    }


def test_the_phecode_map_gives_each_code_its_own_phecode_and_not_the_ancestors():
    parsed = read(PHECODE_MAP)
    assert pairs(parsed.statements.edges, "MAPS_TO") == {
        ("ICD9CM:002.0", "PHECODE:008.5"),
        ("ICD10CM:A01.00", "PHECODE:008.5"),
        ("ICD10CM:E11.21", "PHECODE:250.22"),
        ("ICD9CM:250.40", "PHECODE:250.22"),
        ("ICD9CM:790.2", "PHECODE:250.4"),
        ("ICD10CM:T07.XXXA", "PHECODE:1009"),
        ("ICD10CM:E11.99", "PHECODE:250.2"),
    }
    assert reasons(parsed) == {"maps the heading of a block, not a code": 1, "repeats a pair": 3}


def test_a_procedure_among_the_links_is_counted_and_never_padded():
    parsed = read(LINKS)
    (unused,) = parsed.unused
    assert (unused.count, unused.examples) == (1, ["line 8: 45.23"])
    assert not parsed.statements.edges["end"].str.contains("45").any()


@pytest.mark.parametrize(
    ("text", "system", "expected"),
    [
        ("atc,icd\nA10BA02,e119\nA10BA02,V01.0\n", None, {"ICD10CM:E11.9", "ICD10CM:V01.0"}),
        ("atc,icd\nA10BA02,25000\nA10BA02,V01.0\n", None, {"ICD9CM:250.00", "ICD9CM:V01.0"}),
        ("atc,icd\nA10BA02,E8500\n", "ICD9CM", {"ICD9CM:E850.0"}),
        ("ATC code,ATC name,ICD-9\nA10BA02,metformin,V01.0\n", None, {"ICD9CM:V01.0"}),
    ],
)
def test_links_without_a_vocabulary_column(tmp_path, text, system, expected):
    (tmp_path / "links.csv").write_text(text)
    edges = read(tmp_path / "links.csv", system=system).statements.edges
    assert set(edges["end"]) == expected
    assert edges["ingredient"].is_null().all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("atc,icd\nA10BA02,E8500\n", "ICD-9 or ICD-10"),
        ("atc,icd\nA10BA02,25000\nA10BA02,E11.9\n", "ICD-9 or ICD-10"),
        ("atc,icd9,icd10\nA10BA02,25000,E11.9\n", "two columns of ICD codes"),
    ],
)
def test_links_of_unclear_vocabulary_are_refused(tmp_path, text, message):
    (tmp_path / "links.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "links.csv")


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (CCS, "'3.10'", "3.1", r"line 6: CCSDX:M3.1 has the name 'Inherited.* on line 5"),
        (CCS, "'3.10'", "03-Oct", "line 6: the CCS levels '3' and '03-Oct'"),
        (CCS, "'E1122','50'", "'E1121','49'", "line 4: ICD10CM:E11.21 has the category"),
        (ORDER, "00004 C61 ", "4 C61 ", "line 4: '4 C61"),
        (ORDER, "C61    ", "C6     ", "line 4: 'C6' is not a code of ICD10CM"),
        (ORDER, "Several injuries, late effect\n", "Sever", "line 23: the name 'Sever' is cut"),
        (TABULAR, "utf-8", "ANSI", "line 1: unknown encoding"),
        (TABULAR, "</section>", "", "the XML is damaged"),
        (ATC, "A10BA03", "A10BA3", "line 8: 'A10BA3' is not a code of ATC"),
        (PHECODES, '"008.5"', "8.5", "line 3: '8.5' .* spreadsheet"),
        (PHECODE_MAP, "002.0", "2", "line 2: '2' is not a code of ICD9CM"),
        (PHECODE_MAP, "250.40,9", "250.40,11", "line 9: the vocabulary is '11'"),
        (PHECODE_MAP, "Odd glucose,250.4", "Odd glucose,008", "line 10: '250.4' cannot roll up"),
        (LINKS, "249-259.99", "8.45", "line 5: '8.45' .* spreadsheet"),
        (LINKS, "E08-E13", "E13-E08", "line 4: 'E13-E08' is not a range"),
        (LINKS, "ICD9CM,250", "MESH,250", "line 3: the vocabulary is 'MESH'"),
    ],
)
def test_damage_is_refused_with_file_line_and_value(tmp_path, path, old, new, message):
    with pytest.raises(InputError, match=message) as caught:
        read(edited(path, tmp_path, old, new))
    assert path.name in str(caught.value)
