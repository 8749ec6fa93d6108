"""Columns and sheets that change what a link means."""

import openpyxl
import pytest

from kg.errors import InputError, KgError
from kg.parsing.choices import Choices
from kg.parsing.questions import NO_INDICATION
from kg.readers.inputs import read_inputs
from tests.corpora import written
from tests.helpers import assembled, pairs, read, reasons

RIGHT, WRONG = "A10BA02,E11.9", "C07AA05,J45.909"
ONLY_RIGHT = {("ATC:A10BA02", "ICD10CM:E11.9")}


def table(folder, header, right, wrong, name="links.csv"):
    return written(folder, name, f"atc,icd10,{header}", f"{RIGHT},{right}", f"{WRONG},{wrong}")


def links(path, **choices):
    return pairs(assembled(path, choices=Choices(**choices)).edges, "INDICATED_FOR")


@pytest.mark.parametrize(
    ("header", "right", "wrong"),
    [
        ("relation", "indication", "contraindication"),
        ("relationship_name", "off-label use", "Side Effect"),
        ("anything", "may_treat", "contraindicated_with"),
        ("Beziehung", "Indikation", "Kontraindikation"),
        ("category", "DM", "NOT"),
        ("review", "accepted", "rejected"),
        ("label", "1", "0"),
        ("y", "1.0", "-1"),
        ("is_indication", "TRUE", "FALSE"),
        ("contraindicated", "", "x"),
        ("isAdverse", "no", "yes"),
        ("remark", "", "adverse reaction"),
    ],
)
def test_a_row_that_is_no_indication_is_counted(tmp_path, header, right, wrong):
    path = table(tmp_path, header, right, wrong)
    assert links(path) == ONLY_RIGHT
    assert reasons(read(path)) == {NO_INDICATION: 1}
    assert header in read_inputs([path]).tables[0].used


@pytest.mark.parametrize(
    ("header", "right", "wrong"),
    [
        ("relation", "A", "B"),
        ("kind", "I", "CI"),
        ("link", "indication", "SE"),
        ("juist", "1", "0"),
        ("Typ", "I", "KI"),
        ("oordeel", "goed", "schadelijk"),
        ("approved", "yes", ""),
        ("comment", "first choice", "this one is contraindicated in severe disease"),
        ("adverse_event", "", "Wheezing"),
    ],
)
def test_a_column_that_is_not_understood_is_refused_until_settled(tmp_path, header, right, wrong):
    path = table(tmp_path, header, right, wrong)
    with pytest.raises(
        InputError, match=f"'{header}'.* `where='{header}=VALUE'`.* `ignore_column="
    ):
        links(path)
    assert links(path, where=[f"{header}={right}"]) == ONLY_RIGHT
    assert links(path, where=[f"{header}!={wrong}"]) == ONLY_RIGHT
    assert len(links(path, ignored=[header])) == 2


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("label", "Metformin", "Propranolol"),
        ("indication", "Diabetes", "Adverse effect of other drugs"),
        ("source", "FDA", "EMA"),
        ("HIGHPRECISIONSUBSET", "1", "0"),
        ("", "0", "1"),
    ],
)
def test_other_columns_are_named_and_change_nothing(tmp_path, header, one, other):
    path = table(tmp_path, header, one, other)
    assert len(links(path)) == 2
    (usage,) = read_inputs([path]).tables
    assert (usage.used, usage.unused) == ({"atc": "drug", "icd10": "code"}, [header] * bool(header))


@pytest.mark.parametrize("name", ["contraindications.csv", "SideEffects_2024.csv", "neg_pairs.csv"])
def test_a_file_that_is_called_something_else(tmp_path, name):
    path = written(tmp_path, name, "atc,icd10", WRONG)
    with pytest.raises(InputError, match=r"no indications.* `format=.atc-icd-links"):
        links(path)
    assert len(read(path, format_name="atc-icd-links").statements.edges) == 1
    written(tmp_path, "links.csv", "atc,icd10", RIGHT)
    assert links(tmp_path) == ONLY_RIGHT
    assert links(table(tmp_path, "relation", "indication", "contraindication", name)) == ONLY_RIGHT


def test_a_column_that_describes_the_drug_is_no_qualifier(tmp_path):
    rows = f"{RIGHT},Zucker", "A10BA02,E28.2,Zucker", f"{WRONG},Herz"
    assert len(links(written(tmp_path, "a.csv", "atc,icd10,Gruppe", *rows))) == 3


def test_a_title_counts_as_a_name(tmp_path):
    with pytest.raises(InputError, match="no indications"):
        links(written(tmp_path, "a.csv", "Contraindications, March", "atc,icd10", WRONG))


def workbook(path, title, state):
    book = openpyxl.Workbook()
    for sheet, row in ((book.active, RIGHT), (book.create_sheet(title), WRONG)):
        sheet.append(["atc", "icd10"])
        sheet.append(row.split(","))
    book[title].sheet_state = state
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("title", "state"), [("Old", "hidden"), ("Old", "veryHidden"), ("Rejected", "visible")]
)
def test_sheets_that_are_not_part_of_the_result_are_passed_over(tmp_path, title, state):
    path = workbook(tmp_path / "book.xlsx", title, state)
    assert links(path) == ONLY_RIGHT
    assert list(read_inputs([path]).passed_over) == [f"{path} (sheet {title})"]


def test_a_sheet_can_be_asked_for_and_names_its_source(tmp_path):
    path = workbook(tmp_path / "book.xlsx", "Old", "hidden")
    parsed = read(path, choices=Choices(sheets=["old"]))
    assert (parsed.name, parsed.statements.edges["start"][0]) == ("book (Old)", "ATC:C07AA05")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"sheets": ["Codes"]}, "No workbook has a filled sheet 'Codes'"),
        ({"where": ["sorce=FDA"]}, "'sorce' to which `where=` applies"),
        ({"where": ["source=WHO"]}, "`where=` leaves none"),
        ({"where": ["source"]}, "Write COLUMN=VALUE"),
        ({"ignored": ["sorce"]}, "no table of these files has"),
        ({"ignored": ["atc"]}, "cannot do without"),
        ({"columns": {"parent": "source"}}, "`parent_column=` applies"),
        ({"maps": {"source": "SNOMED"}}, "`map_column=` applies"),
        ({"encoding": "latin-99"}, "no encoding 'latin-99'"),
    ],
)
def test_an_option_without_effect_is_refused(tmp_path, choices, message):
    with pytest.raises(KgError, match=message):
        links(table(tmp_path, "source", "FDA", "EMA"), **choices)


def test_the_columns_of_a_link_table_can_be_named(tmp_path):
    path = written(tmp_path, "a.csv", "Wirkstoff,Diagnose", RIGHT)
    with pytest.raises(
        InputError, match=r"columns are Wirkstoff, Diagnose.* `drug_column="
    ) as caught:
        links(path)
    assert "icd10cm-order" not in str(caught.value)
    assert links(path, columns={"drug": "wirkstoff", "code": "Diagnose"}) == ONLY_RIGHT


def test_a_first_row_that_may_be_a_patients_is_not_shown(tmp_path):
    with pytest.raises(InputError) as caught:
        links(written(tmp_path, "a.csv", "Secret,B20,1970-01-01"))
    assert "Secret" not in str(caught.value)
    with pytest.raises(InputError, match="about patients"):
        links(table(tmp_path, "pt_id", "1", "2"))


def test_joined_padded_and_lacking_codes(tmp_path):
    rows = "A10BA02,E11.x|E10.-", 'C09AA05,"I10X, I50.9"', "C07AA05,UNK", "?,I10"
    path = written(tmp_path, "a.csv", "atc,icd10", *rows)
    assert {end.partition(":")[2] for _, end in links(path)} == {"E11", "E10", "I10", "I50.9"}
    assert reasons(read(path)) == {"a placeholder for the drug or the ICD code": 2}


def test_a_map_that_is_marked_as_wrong(tmp_path):
    path = written(
        tmp_path, "a.csv", "icd9,phecode,review", "250.00,250.2,ok", "401.1,250,rejected"
    )
    assert pairs(read(path).statements.edges, "MAPS_TO") == {("ICD9CM:250.00", "PHECODE:250.2")}
