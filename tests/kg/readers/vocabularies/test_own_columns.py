"""What the further columns of a table of codes say."""

import zipfile

import openpyxl
import pytest

from kg.errors import InputError
from kg.parsing.choices import Choices
from tests.corpora import written
from tests.helpers import concepts, names, pairs, read, reasons


def own(folder, *lines, system="L", **choices):
    return read(written(folder, "own.csv", *lines), system=system, choices=Choices(**choices))


def edges(parsed, kind="IS_A"):
    found = pairs(parsed.statements.edges, kind)
    return {f"{start}>{end}".replace("L:", "") for start, end in found}


@pytest.mark.parametrize(
    "lines",
    [
        ("code,name,parent", "R,Root,0", "A,Sodium,R"),
        ("code,name,parent", "R,Root,-1", "A,Sodium,R"),
        ("code,name,parent", "R,Root,R", "A,Sodium,R"),
        ("code,name,parent", "R,Chemistry,", "A,Sodium,chemistry"),
        ("code,name,group_code", "R,Root,", "A,Sodium,R"),
        ("code,name,group", "R,Chemistry,", "A,Sodium,Chemistry"),
        ("code,name,parent_name", "R,Chemistry,", "A,Sodium,Chemistry"),
        ("id,code,name,parent_id", "1,R,Root,0", "2,A,Sodium,1"),
    ],
)
def test_roots_and_parents_as_people_write_them(tmp_path, lines):
    assert edges(own(tmp_path, *lines)) == {"A>R"}


def test_zero_is_a_parent_where_it_is_a_code(tmp_path):
    assert edges(own(tmp_path, "code,name,parent", "0,Root,0", "1,Sodium,0")) == {"1>0"}


def test_a_name_that_two_codes_have_is_no_parent(tmp_path):
    with pytest.raises(InputError, match="line 4: the parent 'Other'"):
        own(tmp_path, "code,name,parent", "A,Other,", "B,Other,", "C,Sodium,Other")


def test_own_codes_under_an_unknown_header_are_refused_until_settled(tmp_path):
    lines = "code,name,boven", "R,Root,", "A,Sodium,R"
    with pytest.raises(InputError, match="`parent_column='boven'`"):
        own(tmp_path, *lines)
    assert edges(own(tmp_path, *lines, columns={"parent": "boven"})) == {"A>R"}
    assert edges(own(tmp_path, *lines, ignored=["boven"])) == set()
    assert edges(own(tmp_path, "code,name,beds", "1,East,2", "2,West,2")) == set()


def test_categories_become_the_levels_above_the_codes(tmp_path):
    rows = ["A,Sodium,Salts,Chem", "B,Zinc,Other,Chem", "C,Smear,Other,Blood", "D,Iron,,Blood"]
    rows += ["E,Urea,Waste,CHEM."]
    assert edges(own(tmp_path, "code,name,subcategory,Category", *rows)) == {
        *("A>Salts", "B>Chem / Other", "C>Blood / Other", "D>Blood", "E>Waste"),
        *("Salts>Chem", "Waste>Chem", "Chem / Other>Chem", "Blood / Other>Blood"),
    }


def test_a_group_may_have_a_code_and_a_name(tmp_path):
    parsed = own(tmp_path, "code,name,group_name,group_id", "A,Sodium,Chem,G1", "B,Zinc,Chem,G1")
    assert (edges(parsed), names(parsed)["L:G1"]) == ({"A>G1", "B>G1"}, "Chem")


def test_two_groupings_are_refused_until_one_is_chosen(tmp_path):
    lines = "code,name,type,panel", "A,a,Fast,Chem", "B,b,Slow,Chem", "C,c,Fast,Gas", "D,d,Slow,Gas"
    with pytest.raises(InputError, match="group the codes in different ways"):
        own(tmp_path, *lines)
    chosen = own(tmp_path, *lines, columns={"parent": "panel"})
    assert edges(chosen) == {"A>Chem", "B>Chem", "C>Gas", "D>Gas"}


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("icd10", "e119", {"A>ICD10CM:E11.9"}),
        ("Maps to ICD-10-CM code", "E11.9; I10", {"A>ICD10CM:E11.9", "A>ICD10CM:I10"}),
        ("icd10", "E14.9|E10-E14", {"A>ICD10:E14.9"}),
        ("snomed_id", "44054006", {"A>SNOMED:44054006"}),
        ("anything", "ATC:A10BA02", {"A>ATC:A10BA02"}),
        ("snomed", "Diabetes", set()),
    ],
)
def test_a_column_of_another_systems_codes_is_a_map(tmp_path, header, cell, expected):
    parsed = own(tmp_path, f"code,name,{header}", f"A,Sugar,{cell}", "B,Unmapped,-")
    assert edges(parsed, "MAPS_TO") == expected


def test_codes_under_another_header_are_refused_until_settled(tmp_path):
    lines = "code,name,excludes", "A,Sugar,E10.9"
    with pytest.raises(InputError, match="`map_column='excludes=ICD10CM'`"):
        own(tmp_path, *lines)
    assert edges(own(tmp_path, *lines, maps={"excludes": "ICD10"}), "MAPS_TO") == {"A>ICD10:E10.9"}


def test_a_rejected_map_leaves_its_code(tmp_path):
    parsed = own(tmp_path, "code,name,icd10,mapping_status", "A,a,I10,approved", "B,b,I10,wrong")
    assert (edges(parsed, "MAPS_TO"), len(names(parsed))) == ({"A>ICD10CM:I10"}, 2)


@pytest.mark.parametrize(
    ("header", "current", "gone"),
    [
        ("active", "1", "0"),
        ("is_active", "Y", "N"),
        ("obsolete", "", "TRUE"),
        ("status", "Active", "Deprecated"),
        ("toestand", "active", "retired"),
        ("valid_to", "2999-12-31", "2 Mar 2019"),
        ("end_date", "", "01/02/2019"),
    ],
)
def test_an_inactive_code_is_retired(tmp_path, header, current, gone):
    lines = f"code,name,{header},replaced_by", f"A,New,{current},", f"B,Old,{gone},A"
    parsed = own(tmp_path, *lines)
    found = concepts(parsed.statements.concepts)
    assert (found["L:A"]["retired"], found["L:B"]["retired"]) == (False, True)
    assert edges(parsed, "REPLACED_BY") == {"B>A"}


def test_a_hospitals_list_retires_no_published_code(tmp_path):
    parsed = own(tmp_path, "code,name,active", "I10,Pressure,0", "E11,Sugar,1", system="ICD10CM")
    assert list(names(parsed)) == ["ICD10CM:E11"]


@pytest.mark.parametrize(
    ("header", "ten", "nine"), [("icd_version", "10", "9"), ("stelsel", "ICD-10", "ICD-9-CM")]
)
def test_a_list_that_mixes_systems_is_refused_until_one_is_chosen(tmp_path, header, ten, nine):
    lines = f"code,name,{header}", f"I10,Pressure,{ten}", f"V10.0,Past cancer,{nine}"
    with pytest.raises(InputError, match=f"line 3: the column '{header}' gives this row another"):
        own(tmp_path, *lines, system="ICD10CM")
    chosen = own(tmp_path, *lines, system="ICD10CM", where=[f"{header}={ten}"])
    assert list(names(chosen)) == ["ICD10CM:I10"]


def test_synonyms_are_parted_by_bars_or_else_semicolons(tmp_path):
    def synonyms(*lines):
        return own(tmp_path, *lines).statements.concepts["synonyms"].to_list()

    assert synonyms("code,name,synonyms,alias 2", "A,MI,attack; infarct,AMI") == [
        ["AMI", "attack", "infarct"]
    ]
    assert synonyms("code,name,synonyms", "A,MI,heart; attack|AMI") == [["AMI", "heart; attack"]]


def test_blocks_and_chapters_of_icd_are_counted(tmp_path):
    rows = "IV,Glands,", "E10-E14,Sugar,IV", "E11.-,Adult,E10-E14", "E11.2\N{DAGGER},Kidney,E11"
    parsed = own(tmp_path, "code,name,parent", *rows, system="ICD10")
    assert list(names(parsed)) == ["ICD10:E11", "ICD10:E11.2"]
    assert reasons(parsed) == {"headings of a block or a chapter": 2}


@pytest.mark.parametrize(("stored", "parents"), [("<v/>", None), ("<v>0</v>", None), ("", {"A>R"})])
def test_a_formula_needs_its_value(tmp_path, stored, parents):
    book = openpyxl.Workbook()
    for row in (["code", "name", "parent"], ["R", "Root", '=""'], ["A", "Sodium", "=A2"]):
        book.active.append(row)
    book.save(tmp_path / "draft.xlsx")
    path = tmp_path / "own.xlsx"
    with zipfile.ZipFile(tmp_path / "draft.xlsx") as draft, zipfile.ZipFile(path, "w") as saved:
        for name in draft.namelist():
            text = draft.read(name).decode().replace("<v />", "<v/>").replace("<v></v>", "<v/>")
            text = text.replace('<c r="C2">', '<c r="C2" t="str">')
            text = text.replace("<f>A2</f><v/>", f"<f>A2</f>{stored or '<v>R</v>'}")
            saved.writestr(name, text if stored else text.replace('r="C3"', 'r="C3" t="str"'))
    if parents:
        assert edges(read(path, system="L")) == parents
    else:
        with pytest.raises(InputError, match=r"line 3: .* 'parent' is a formula with no stored"):
            read(path, system="L")
