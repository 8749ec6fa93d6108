import pytest

from kg.errors import KgError
from tests.cohorts import mimic

SUBSTANCES = {
    "dexamethasone": ("A01AC02", "D07AB19", "H02AB02", "R01AD03", "S01BA01", "S02BA06"),
    "vancomycin": ("A07AA09", "J01XA01", "S01AA28"),
    "potassium chloride": ("A12BA01", "B05XA01"),
    "aspirin": ("A01AD05", "B01AC06", "N02BA01"),
    "mupirocin": ("D06AX09", "R01AX06"),
    "acetazolamide": ("S01EC01",),
    "terbinafine": ("D01AE15", "D01BA02"),
    "clotrimazole": ("A01AB18", "D01AC01", "G01AF02"),
    "fentanyl": ("N01AH01", "N02AB03"),
    "nitroglycerin": ("C01DA02", "C05AE01"),
}


def given(folder, ndc_map, ndc, route="PO"):
    prescriptions = [f"71000001,82000001,a drug,{ndc},{route}"]
    records = mimic(folder, ndc_map=ndc_map, prescriptions=prescriptions)
    found = records.codes.filter(kind="drugs")["id"].str.strip_prefix("ATC:").to_list()
    return found, records.rows["drugs"]


@pytest.mark.parametrize(
    ("substance", "route", "expected", "doubtful"),
    [
        ("dexamethasone", "IV", "H02AB02", 0),
        ("dexamethasone", "", "H02AB02", 0),
        ("dexamethasone", "BOTH EYES", "S01BA01", 0),
        ("dexamethasone", "left ear", "S02BA06", 0),
        ("dexamethasone", "TP", "D07AB19", 0),
        ("vancomycin", "IV", "J01XA01", 0),
        ("vancomycin", "PO/NG", "A07AA09", 0),
        ("potassium chloride", "IV DRIP", "B05XA01", 0),
        ("potassium chloride", "PO", "A12BA01", 0),
        ("mupirocin", "NU", "R01AX06", 0),
        ("vancomycin", "PR", "A07AA09", 0),
        ("aspirin", "PO", "B01AC06", 1),
        ("mupirocin", "", "D06AX09", 1),
        ("acetazolamide", "IV", "S01EC01", 0),
        ("terbinafine", "PO", "D01BA02", 0),
        ("terbinafine", "TP", "D01AE15", 0),
        ("clotrimazole", "10 MG/ML Vaginal Cream", "G01AF02", 0),
        ("clotrimazole", "PO", "A01AB18", 0),
        ("fentanyl", "SL", "N02AB03", 0),
        ("nitroglycerin", "TP", "C01DA02", 0),
    ],
)
def test_the_route_chooses_among_a_substances_codes(tmp_path, substance, route, expected, doubtful):
    ndc_map = [f"0002-0001-01,1,1,IN,{code}" for code in SUBSTANCES[substance]]
    found, rows = given(tmp_path, ndc_map, "00002000101", route)
    assert (found, rows["doubtful"]) == ([expected], doubtful)


@pytest.mark.parametrize(
    ("code", "route"),
    [
        ("D11AA01", "IV"),  # glycopyrronium, for the skin
        ("A06AA01", "BOTH EYES"),  # liquid paraffin, as a laxative
        ("B05CB04", "PO"),  # bicarbonate, for irrigation
        ("R03AC02", "Oral Tablet"),  # salbutamol, inhaled
        ("J01XA01", "TP"),  # vancomycin, systemic
        ("A07AA09", "IV"),  # vancomycin, for the gut
    ],
)
def test_a_code_that_the_route_rules_out_is_never_given(tmp_path, code, route):
    found, rows = given(tmp_path, [f"0002-0001-01,1,1,IN,{code}"], "00002000101", route)
    assert (found, rows["ruled_out"], rows["unmapped"], rows["used"]) == ([], 1, 0, 0)


def test_a_combination_has_its_own_code_or_else_one_for_each_ingredient(tmp_path):
    parts = ["0002-0001-01,1,11,IN,J01EC01", "0002-0001-01,1,12,IN,J01EA01"]
    for whole, expected in (("J01EE01", ["J01EE01"]), ("NA", ["J01EA01", "J01EC01"])):
        ndc_map = [*parts, f"0002-0001-01,1,13,MIN,{whole}"]
        assert given(tmp_path, ndc_map, "00002000101")[0] == expected


@pytest.mark.parametrize(
    ("ndc", "expected"),
    [
        ("01234567890", "A10BA01"),
        ("12345067890", "A10BA02"),
        ("12345678900", "A10BA03"),
        ("1234567890", "A10BA01"),
        ("1234567890.0", "A10BA01"),
        ("12345-678-90", "A10BA02"),
        ("12345067811", "A10BA02"),
    ],
)
def test_each_layout_of_an_ndc_is_padded_in_its_own_place(tmp_path, ndc, expected):
    layouts = ("1234-5678-90", "12345-678-90", "12345-6789-0")
    ndc_map = [f"{key},{n},{n},IN,A10BA0{n}" for n, key in enumerate(layouts, start=1)]
    assert given(tmp_path, ndc_map, ndc)[0] == [expected]


@pytest.mark.parametrize(
    ("ndc", "fate"), [("0", "without_code"), ("", "without_code"), ("99999000101", "unmapped")]
)
def test_rows_without_a_drug_are_counted(tmp_path, ndc, fate):
    found, rows = given(tmp_path, ["0002-0001-01,1,1,IN,A10BA02"], ndc)
    assert (found, rows[fate], rows["used"]) == ([], 1, 0)


@pytest.mark.parametrize(
    ("row", "ndc", "message"),
    [
        ("0002-0001-01,1,1,IN,A10BA02", "5.1079E+10", "prescriptions.csv, line 2: .* no NDC"),
        ("1234567890,1,1,IN,A10BA02", "01234567890", "ndc_map.csv, line 2: .* ten digits"),
        ("2143361,1,1,IN,A10BA02", "00002143361", "ndc_map.csv, line 2: .* ten digits"),
        ("0002-0001-01,1,1,IN,A10BA", "00002000101", "an ATC code of level 5"),
        ("0002-0001-01,1,1,IN,metformin", "00002000101", "not a code of ATC"),
    ],
)
def test_what_cannot_be_matched_is_refused(tmp_path, row, ndc, message):
    with pytest.raises(KgError, match=message):
        given(tmp_path, [row], ndc)
