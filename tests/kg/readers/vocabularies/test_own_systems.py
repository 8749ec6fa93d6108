"""OBO ontologies and users' own tables."""

import csv
import datetime

import openpyxl
import polars as pl
import pytest

from kg.errors import InputError, KgError
from kg.readers.inputs import read_inputs
from kg.terminology.hierarchy import MAX_DEPTH
from tests.helpers import ATC, OBO, OWN, concepts, edited, names, pairs, read, reasons, zipped

ROWS = list(csv.reader(OWN.read_text().splitlines()))


def own(path):
    return read(path, system="Ward")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_obo():
    parsed = read(OBO)
    found, edges = concepts(parsed.statements.concepts), parsed.statements.edges
    assert (parsed.release, parsed.statements.lists) == ("2025-03-01", ("TOY",))
    assert found["TOY:0000002"]["synonyms"] == ['The "funny" heart']
    assert found["TOY:0000003"]["name"] == "Odd rhythm {slow}"
    assert [key for key, row in found.items() if row["retired"]] == ["TOY:0000005", "TOY:0000009"]
    assert {(a[-1], b[-1]) for a, b in pairs(edges, "IS_A")} == set(
        zip("2344", "1123", strict=True)
    )
    successors = edges.filter(start="TOY:0000005").select("end", "association").rows()
    assert successors == [("TOY:0000003", "consider"), ("TOY:0000004", "replaced by")]
    assert sorted(reasons(parsed).values()) == [1, 1]


@pytest.mark.parametrize(
    ("old", "new"), [("\n\n", "\n"), ("\n", "\r\n\r\n"), ("format-", "\ufeffformat-")]
)
def test_obo_however_it_is_spaced(tmp_path, old, new):
    assert (
        read(edited(OBO, tmp_path, old, new)).statements.digest() == read(OBO).statements.digest()
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: Anything", "name: Anything\nis_a: TOY:0000004", r"line \d+: .* a cycle: TOY:"),
        ("is_a: TOY:0000003", "is_a: TOY:0000033", "line 21: the parent 'TOY:0000033'"),
        ("name: Odd heart rhythm", "name Odd heart rhythm", "line 23: 'name Odd heart rhythm'"),
        ("id: TOY:0000003\n", "", "line 16: the term has no id"),
        ("TOY:", "Concept:", "nothing in it can be used"),
    ],
)
def test_damage_in_obo_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(edited(OBO, tmp_path, old, new))


def test_own_codes_stay_text():
    statements = own(OWN).statements
    assert pairs(statements.edges, "IS_A") == {
        ("Ward:1.1", "Ward:1"),
        ("Ward:1.10", "Ward:1"),
        ("Ward:hk.2", "Ward:1.1"),
        ("Ward:hk.2", "Ward:1.10"),
        ("Ward:NA", "Ward:1.10"),
        ("Ward:NA1", "Ward:NA"),
    }
    found = concepts(statements.concepts)
    assert found["Ward:1.1"]["synonyms"] == ["Cardiac care", "Cardiology"]
    assert found["Ward:NA1"]["name"] == "None"


def test_parquet_and_xlsx_say_the_same_as_csv(tmp_path):
    pl.DataFrame(ROWS[1:], ROWS[0], orient="row").write_parquet(tmp_path / "[own].parquet")
    book = workbook(tmp_path / "own.xlsx", About=[["Ours"]], Codes=[["Our codes"], [], *ROWS])
    packed = (
        zipped(tmp_path / "own.zip", book),
        zipped(tmp_path / "p.zip", tmp_path / "[own].parquet"),
    )
    for path in (tmp_path / "[own].parquet", book, *packed):
        assert own(path).statements.digest() == own(OWN).statements.digest()
    assert list(read_inputs([book], system="Ward").passed_over) == [f"{book} (sheet About)"]


@pytest.mark.parametrize(
    "text",
    [
        "code,name,parent\nA.1,Top,NA\nB,Side,\n7,Low,a1|B\n",
        "id;label;parent_id;note\nWard:A.1;Top;;\nB;Side;-;\n'7;Low;ward:A.1;\n7;Low;b;why\n",
        "id,code,name,parent_id\n1,7,Low,7|B\n7,A.1,Top,\nB,B,Side,\n",
        "id,code,name,parent\n1,7,Low,2|3\n2,A.1,Top,NULL\n3,B,Side,\n",
        "code,name,parent\nA.1,Top,NA\nB,Side,\nNa,Sodium,\n7,Low,A.1|B\n",
        'code\tname\tparent\nA.1\t"Big" ward\t\nB\tSide\t\n7\tLow\tA.1|B\n',
        "code,name,parent,phecode\nA.1,Top,,250\nB,Side,,250\n7,Low,A.1 | B,250\n",
    ],
)
def test_parents_as_people_write_them(tmp_path, text):
    (tmp_path / "own.csv").write_text(text)
    edges = own(tmp_path / "own.csv").statements.edges
    assert pairs(edges, "IS_A") == {("Ward:7", "Ward:A.1"), ("Ward:7", "Ward:B")}


def test_a_parent_that_may_be_an_id_or_a_code_is_refused(tmp_path):
    (tmp_path / "own.csv").write_text(
        "id,code,name,parent\n1,2,Knives,\n2,1,Pills,\n3,3,Hearts,2\n"
    )
    with pytest.raises(InputError, match="line 4: the parent '2' is one row's id and another's"):
        own(tmp_path / "own.csv")


def test_a_merged_cell_is_the_parent_of_each_of_its_rows(tmp_path):
    rows = [ROWS[0], ["A", "Top"], ["B", "One", "A"], ["C", "Two"]]
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", Codes=rows))
    book["Codes"].merge_cells("C3:C4")
    book.save(tmp_path / "a.xlsx")
    assert own(tmp_path / "a.xlsx").statements.edges["start"].to_list() == ["Ward:B", "Ward:C"]


@pytest.mark.parametrize(
    ("other", "code"), [("atc_code", "A10BA02"), ("phecode", "250"), ("rxcui", "6809")]
)
def test_own_codes_beside_other_codes_are_never_taken_for_icd(tmp_path, other, code):
    (tmp_path / "own.csv").write_text(f"code,name,{other}\nD001,Sugar pill,{code}\n")
    assert names(own(tmp_path / "own.csv")) == {"Ward:D001": "Sugar pill"}
    with pytest.raises(InputError, match="`system="):
        read(tmp_path / "own.csv")


def test_an_ontology_lists_its_own_terms_and_not_those_that_it_imports(tmp_path):
    added = 'ontology: mine\n\n[Term]\nid: MINE:1\nname: Mine\nsynonym: "a ! {b}" EXACT []\n'
    statements = read(edited(OBO, tmp_path, "ontology: toy\n", added)).statements
    assert statements.lists == ("MINE",)
    assert concepts(statements.concepts)["MINE:1"]["synonyms"] == ["a ! {b}"]


def test_a_footer_is_counted_and_is_no_code(tmp_path):
    parsed = own(edited(OWN, tmp_path, "None,NA,\n", "None,NA,\nSeven rows in all\n"))
    assert parsed.statements.digest() == own(OWN).statements.digest()
    assert reasons(parsed) == {"no name, parent or child": 1}


def test_whole_numbers_are_codes(tmp_path):
    table = pl.DataFrame({"code": [1, 20], "name": ["Top", "Low"], "parent": [None, 1.0]})
    table.write_parquet(tmp_path / "own.parquet")
    table.write_csv(tmp_path / "own.csv")
    book = workbook(tmp_path / "own.xlsx", Codes=[table.columns, *table.rows()])
    for path in (tmp_path / "own.parquet", tmp_path / "own.csv", book):
        assert pairs(own(path).statements.edges, "IS_A") == {("Ward:20", "Ward:1")}


@pytest.mark.parametrize(
    ("value", "system", "shown"),
    [
        (1.1, "Ward", "1.1"),
        (datetime.date(2026, 1, 10), "Ward", "2026-01-10"),
        (1090000000000000, "SNOMED", "1090000000000000.0"),
        (250, "ICD9CM", "250"),
    ],
)
def test_a_code_that_is_stored_as_a_number_or_a_date_is_refused(tmp_path, value, system, shown):
    table = pl.DataFrame({"code": [value], "name": ["Top"], "parent": [""]})
    paths = [workbook(tmp_path / "own.xlsx", Codes=[table.columns, *table.rows()])]
    if system != "SNOMED":  # Parquet holds all 18 digits
        table.write_parquet(tmp_path / "own.parquet")
        paths.append(tmp_path / "own.parquet")
    for path in paths:
        with pytest.raises(InputError, match=f"line 2: '{shown}.* is stored as a number or a date"):
            read(path, system=system)


def test_a_number_that_the_sheet_shows_with_zeros_is_refused(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", Codes=[ROWS[0], [7, "Agent"]]))
    book["Codes"]["A2"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"\(sheet Codes\), line 2"):
        own(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.10", "1.1", "line 4: Ward:1.1 has the name 'Kidney care', but 'Heart care' on line 3"),
        ("1.10", "10-Jan", "line 4: the code '10-Jan' reads as a date"),
        ("1.10", "01.10.2026", "line 4: the code '01.10.2026' reads as a date"),
        ("1.10", "01. Okt", "line 4: the code '01. Okt' reads as a date"),
        ("1.10", "#REF!", "line 4: the code '#REF!'"),
        ("Kidney care", "#NAME?", "line 4: the name is '#NAME.'"),
        ("parent", "parent concept", "line 1: the column 'parent concept' seems to hold parents"),
        ("synonyms", "parent 2", "line 1: the column 'parent 2' seems to hold parents"),
        (
            "Sodium checks,1.10,\nNA1,None",
            '"Sodium checks,1.10,\nNA1,None"',
            "line 7: a quote opens",
        ),
        ("1.10", "1.09E+15", "line 4: .* reads as a date, a number"),
        ("checks,1.10", "checks,1.100", "line 7: the parent '1.100' is not among"),
        ("All care,,", "All care,NA1,", "line 8: .* cycle: Ward:1 -> Ward:NA1 -> Ward:NA -> "),
        ("NA1,", "a|b,", r"line 8: 'a\|b' cannot be a code"),
    ],
)
def test_damage_in_a_table_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        own(edited(OWN, tmp_path, old, new))


def test_depth_has_a_limit(tmp_path):
    def chain(length):
        rows = (f"c{n},Step {n},{f'c{n - 1}' if n else ''}\n" for n in range(length))
        (tmp_path / "chain.csv").write_text("code,name,parent\n" + "".join(rows))
        return tmp_path / "chain.csv"

    assert len(names(own(chain(MAX_DEPTH)))) == MAX_DEPTH
    with pytest.raises(InputError, match=r"line 102: .* limit of 100 levels, at Ward:c100\."):
        own(chain(MAX_DEPTH + 1))


@pytest.mark.parametrize("system", ["a b", "x`y", "Concept", "run", "1st", "A" * 41])
def test_a_system_name_must_be_a_safe_label(system):
    with pytest.raises(KgError, match="cannot name a system"):
        read(OWN, system=system)


def test_a_table_of_patients_is_never_a_hierarchy(tmp_path):
    (tmp_path / "visits.csv").write_text("PATIENT,CODE,DESCRIPTION\n7,12,Secret\n")
    (tmp_path / "staff.csv").write_text("id,name\n7,Mr Secret\n")
    (tmp_path / "spans.csv").write_text("note,code,name\n7,12,Secret\n")
    inputs = read_inputs([tmp_path, ATC], system="Ward")
    assert [kind for kind, _ in inputs.sources] == ["atc"]
    assert len(inputs.passed_over) == 3
