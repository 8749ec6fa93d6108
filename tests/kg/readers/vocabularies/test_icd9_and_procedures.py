import shutil

import pytest

from kg.errors import InputError
from kg.terminology.paths import Paths
from tests.helpers import DATA, assembled, concepts, edited, names, pairs, read, reasons

DXREF, PRREF = DATA / "dxref.csv", DATA / "prref.csv"
MULTI_DX, MULTI_PR = DATA / "multi_dx.csv", DATA / "multi_pr.csv"
DIAGNOSES, PROCEDURES = DATA / "descriptions_dx.txt", DATA / "descriptions_sg.txt"
CATEGORIES = DATA / "icd9_categories.tsv", DATA / "icd9_procedure_categories.tsv"
PCS, GEM = (DATA / "ccs_pcs.csv", DATA / "pcs_order.txt"), DATA / "gem.txt"
DICTIONARIES = DATA / "dictionary_a.csv", DATA / "dictionary_b.csv"

WHOLE = assembled(
    DXREF, PRREF, MULTI_DX, MULTI_PR, DATA / "dxlabel.csv", DIAGNOSES, PROCEDURES, *CATEGORIES, *PCS
)


@pytest.mark.parametrize(
    "path",
    [
        "CCSDX:M3 CCSDX:M3.3 CCSDX:50 ICD9CM:250 ICD9CM:250.40",
        "CCSDX:M3 CCSDX:M3.2 CCSDX:49 ICD9CM:250 ICD9CM:250.00",
        "CCSDX:M9 CCSDX:M9.1 CCSDX:135 ICD9CM:002 ICD9CM:002.0",
        "CCSDX:M18 - CCSDX:2610 ICD9CM:E800 ICD9CM:E800.0",
        "CCSPR:M1 CCSPR:M1.2 CCSPR:2 ICD9PROC:00 ICD9PROC:00.20",
        "CCSPR:M7 CCSPR:M7.2 CCSPR:44 ICD10PCS:021 ICD10PCS:02100Z9",
    ],
)
def test_five_level_paths(path):
    paths = Paths(WHOLE.edges.select("type", "start", "end").iter_rows())
    assert [step or "-" for step in paths.of(path.split()[-1])] == path.split()


def test_full_names_win_over_abbreviations():
    found = {key: row["name"] for key, row in concepts(WHOLE.concepts).items()}
    assert found["ICD9CM:250.40"] == "Adult diabetes of the kidney"
    assert found["ICD9CM:386.00"] == "Ménière's disease, not further stated"
    assert found["ICD9CM:296.00"] == "MANIA ONCE"
    assert found["ICD10PCS:B020ZZZ"] == "CT scan of the brain"
    assert (found["CCSDX:2610"], found["CCSDX:657"]) == ("Harm from transport", "Mood trouble")


def test_markers_and_the_tags_of_lower_levels_are_no_categories():
    assert not {"CCSDX:0", "CCSPR:0", "CCSDX:6571"} & set(WHOLE.concepts["id"])
    assert names(read(DXREF))["CCSDX:657"] == "Mood"
    assert reasons(read(DXREF)) == {"above the header": 1, "no code": 1}


def test_the_multi_level_file_waits_for_the_single_level_one():
    ((waiting,),) = assembled(MULTI_DX).waiting.values()
    assert (waiting.count, "$dxref" in waiting.reason) == (5, True)


def test_codes_that_may_be_diagnoses_or_procedures_are_not_guessed(tmp_path):
    header = PRREF.read_text().splitlines()[1]
    (path := tmp_path / "some.csv").write_text(f"{header}\n4019,98,Pressure,HIGH PRESSURE\n")
    with pytest.raises(InputError, match=r"line 2: .*'4019'.* `system=\"ICD9CM\"`"):
        read(path)
    assert "ICD9CM:401.9" in names(read(path, system="ICD9CM"))
    assert "ICD9PROC:40.19" in names(read(shutil.copy(path, tmp_path / "$prref.csv")))
    with pytest.raises(InputError, match="nothing says which"):
        read(shutil.copy(path, tmp_path / "processed.csv"))
    (path := tmp_path / "procedures.csv").write_text("code,name\n4019,On lymph nodes\n")
    with pytest.raises(InputError, match="its name speaks of procedures"):
        read(path, system="ICD9CM")


def test_mimics_dictionaries_are_keyed_by_version_and_known_by_content():
    diagnoses, procedures = (names(read(path)) for path in DICTIONARIES)
    assert diagnoses.keys() == {"ICD9CM:002.0", "ICD9CM:V01.0", "ICD10CM:V01.0", "ICD10CM:E11.21"}
    assert diagnoses["ICD9CM:V01.0"] == "Met a person with cholera"
    assert procedures.keys() == {"ICD9PROC:00.20", "ICD9PROC:01.6", "ICD10PCS:0016070"}


def test_gems_keep_their_flags_and_count_what_has_no_map():
    parsed = read(GEM)
    rows = parsed.statements.edges.select("start", "end", "approximate", "combination").rows()
    assert rows == [
        ("ICD9CM:002.0", "ICD10CM:A01.00", True, False),
        ("ICD9CM:185", "ICD10CM:C61", False, False),
        ("ICD9CM:250.00", "ICD10CM:E11.9", True, False),
        ("ICD9CM:250.40", "ICD10CM:E11.21", True, True),
        ("ICD9CM:250.40", "ICD10CM:E11.21", True, True),  # in a second scenario
        ("ICD9CM:250.40", "ICD10CM:E11.22", True, True),
    ]
    assert reasons(parsed) == {"has no equivalent": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E1121   25040 10000\n", ("ICD10CM:E11.21", "ICD9CM:250.40")),
        ("3615 02100Z9 10000\n0001 NoPCS 11000\n", ("ICD9PROC:36.15", "ICD10PCS:02100Z9")),
        ("02100Z9 3615 10000\n", ("ICD10PCS:02100Z9", "ICD9PROC:36.15")),
        ("icd9;icd10;flags\n250.40;e11.21;10000\n", ("ICD9CM:250.40", "ICD10CM:E11.21")),
    ],
)
def test_a_gems_direction_comes_from_its_codes(tmp_path, text, expected):
    (tmp_path / "map.txt").write_text(text)
    assert pairs(read(tmp_path / "map.txt").statements.edges, "MAPS_TO") == {expected}


def test_a_gem_of_unclear_direction_is_refused(tmp_path):
    (tmp_path / "map.txt").write_text("V010 V011 10000\n")
    with pytest.raises(InputError, match='`system="ICD9CM"` or `system="ICD10CM"`'):
        read(tmp_path / "map.txt")


@pytest.mark.parametrize(
    ("code", "system"),
    [
        *(
            (code, "ICD10PCS")
            for code in ("B020ZZZ", "B210Y10", "GZ10ZZZ", "HZ2ZZZZ", "X2A5312", "XW03321")
        ),
        *((code, "ICD10CM") for code in ("C441021", "H401110", "X58XXXA", "S72001A")),
    ],
)
def test_an_excerpt_of_an_order_file_keeps_its_system(tmp_path, code, system):
    (tmp_path / "part.txt").write_text(f"00001 {code} 1 {'Short':60} Short name\n")
    assert read(tmp_path / "part.txt").statements.lists == (system,)


@pytest.mark.parametrize(
    "text", ["icd_code,icd_version,long_title\n,9,Nothing\n", "ICD10,PheCode\nA00,\n"]
)
def test_a_table_without_a_usable_row_is_refused(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match="nothing in it can be used"):
        read(tmp_path / "table.csv", system="ICD10CM" if "Phe" in text else None)


def test_cms_descriptions_saved_with_tabs(tmp_path):
    (tmp_path / "saved.txt").write_text('0010\tCholera\n25000\t"Diabetes, plain"\n')
    assert names(read(tmp_path / "saved.txt"))["ICD9CM:250.00"] == "Diabetes, plain"


def test_a_list_of_numbers_and_words_is_not_taken_for_icd9(tmp_path):
    (tmp_path / "people.txt").write_text("1021 Mr Secret\n1022 Mrs Secret\n")
    (tmp_path / "wards.csv").write_text("code,name\n001,North ward\n250,Diabetes ward\n")
    with pytest.raises(InputError, match="no format"):
        read(tmp_path / "people.txt")
    with pytest.raises(InputError, match='`system="NAME"`'):
        read(tmp_path / "wards.csv")


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (DXREF, "'0020 '", "20", "line 4: '20' is not a code of ICD9CM.* spreadsheet"),
        (DXREF, "'0020 ','135  '", "1000,1", "line 4: '1000' is in category 1 only with a zero"),
        (PRREF, "'0020 '", "2", "line 4: '2' is not a code of ICD9PROC.* spreadsheet"),
        (MULTI_DX, "'3.3'", "3.2", "line 4: CCSDX:M3.2 has the name 'Complicated"),
        (PCS[0], "'0016070'", "16070", "line 2: '16070' is not a code of ICD10PCS"),
        (PCS[1], "0016070", "0016O70", "line 2: '0016O70' is not a code of ICD10PCS"),
        (DIAGNOSES, "0020  ", "20    ", "line 2: '20' is not a code of ICD9CM"),
        (CATEGORIES[0], "E800", "8", "line 5: '8' is not a code of ICD9CM"),
        (DICTIONARIES[0], "0020,9", "20,9", "line 2: '20' is not a code of ICD9CM"),
        (DICTIONARIES[0], "E1121,10", "E1121,11", "line 5: the ICD version is '11'"),
        (GEM, "0020  ", "20    ", "line 1: '20' is not a code of ICD9CM"),
        (GEM, "00000", "0", "line 7: '185 .* five flag digits"),
    ],
)
def test_damage_is_refused(tmp_path, path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(edited(path, tmp_path, old, new))
