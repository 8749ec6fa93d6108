import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from kg.terminology.code_cells import official_ids
from kg.terminology.codes import official_code, passes_verhoeff
from kg.terminology.ranges import CodeRange
from kg.terminology.systems import SYSTEMS

ASCII = st.characters(codec="ascii")


@pytest.mark.parametrize(
    ("system", "text", "expected"),
    [
        ("ICD10CM", " e1121 ", "E11.21"),
        ("ICD10CM", "S01.05xA", "S01.05XA"),
        ("ICD10CM", "QA00101", "QA0.0101"),
        ("ICD10CM", "C61.", "C61"),
        ("ICD10CM", "E1.121", None),
        *(("ICD10CM", text, "I10") for text in ("I10X", "I10.X", "i10.xxx", "I10--", "I10 -")),
        *(("ICD10CM", text, "E11") for text in ("E11.x", "E11.-", "E11.*", "E11%", "E11.xx")),
        ("ICD10CM", "E11.9X", "E11.9"),
        ("ICD10CM", "S72.0x", "S72.0"),
        ("ICD10CM", "T360X", "T36.0X"),
        ("ICD10CM", "J09.X", "J09.X"),
        ("ICD10CM", "T07XXXA", "T07.XXXA"),
        ("ICD10", "A17.0\N{DAGGER}", "A17.0"),
        *(("ICD10", text, "G01") for text in ("G01*", "G01X", "G01XA")),
        ("ICD10", "A170D", "A17.0"),
        *(("ICD9CM", text, "486") for text in ("486-", "486--", "486.xx")),
        ("ICD9CM", "V22-", "V22"),
        ("ICD10PCS", "0DTJ0ZX", "0DTJ0ZX"),
        ("ATC", "A10BX", "A10BX"),
        ("ICD10CM", "NONE", None),
        ("ICD9CM", "01882", "018.82"),
        ("ICD9CM", "E8000", "E800.0"),
        ("ICD9CM", "V5867", "V58.67"),
        ("ICD9CM", "45.23", None),
        ("ICD9CM", "２５０", None),  # noqa: RUF001
        ("ICD9PROC", "0010", "00.10"),
        ("PHECODE", "008.5", "008.5"),
        ("PHECODE", "8.5", None),
        ("PHECODE", "1000", "1000"),
        ("PHECODE", "25022", "250.22"),
        ("CCSDX", "m3.10", "M3.10"),
        ("ATC", "a10ba02", "A10BA02"),
        ("ATC", "A10BA2", None),
        ("SNOMED", "900000000000207008", "900000000000207008"),
        ("SNOMED", "900000000000207000", None),
        ("SNOMED", "1.09E+15", None),
    ],
)
def test_official_spelling(system, text, expected):
    assert official_code(system, text) == expected


@given(st.sampled_from(["ICD10CM", "ICD9CM", "ICD9PROC", "ATC"]), st.data())
def test_case_and_dots_do_not_matter(system, data):
    code = data.draw(st.from_regex(SYSTEMS[system].pattern, fullmatch=True, alphabet=ASCII))
    assume(not (SYSTEMS[system].filler and code.endswith("X")))
    assert official_code(system, code) == code
    assert official_code(system, code.lower().replace(".", "")) == code


@given(st.sampled_from(list(SYSTEMS)), st.data())
def test_a_column_is_spelled_as_each_of_its_codes_is(system, data):
    valid = st.from_regex(SYSTEMS[system].pattern, fullmatch=True, alphabet=ASCII)
    spellings = valid | valid.map(lambda code: code.lower().replace(".", ""))
    texts = data.draw(
        st.lists(spellings | st.text("AEMVX0129._ -*\u0663", max_size=8), max_size=20)
    )
    expected = [(code := official_code(system, text)) and f"{system}:{code}" for text in texts]
    assert official_ids(system, pl.Series(texts, dtype=pl.String)).to_list() == expected


@given(st.text("0123456789", min_size=5, max_size=17), st.data())
def test_verhoeff_catches_any_wrong_digit_and_any_swap(stem, data):
    (valid,) = (stem + digit for digit in "0123456789" if passes_verhoeff(stem + digit))
    at = data.draw(st.integers(0, len(stem) - 1))
    wrong = {valid[:at] + digit + valid[at + 1 :] for digit in "0123456789"}
    wrong.add(valid[:at] + valid[at + 1] + valid[at] + valid[at + 2 :])
    assert [text for text in wrong if passes_verhoeff(text)] == [valid]


@pytest.mark.parametrize(
    ("system", "text", "known", "expected"),
    [
        ("ICD10CM", "L00-L08", "K99 L00 L02 L02.1 L08 L08.9 L10", "L00 L02 L08"),
        ("ICD10CM", "L00 \N{EN DASH} L08", "L02.11 L02.12 L10.0", "L02.11 L02.12"),
        ("ICD10CM", "E11.2-E11.4", "E11 E11.1 E11.2 E11.21 E11.40 E11.5", "E11.2 E11.40"),
        ("ICD10CM", "E10-E11.2", "E10 E11 E11.1 E11.2 E11.3", "E10 E11.1 E11.2"),
        ("ICD10CM", "C43-C44", "C43 C4A C44 C45", "C43 C4A C44"),
        ("ICD10CM", "C45-C58", "C4A C45 C50", "C45 C50"),
        ("ICD10CM", "M05-M14", "M08 M1A M10 M15", "M08 M1A M10"),
        ("ICD10CM", "M15-M25", "M1A M15", "M15"),
        ("ICD10CM", "C76-C80", "C7A C7B C76", "C76"),
        ("ICD10CM", "C73-C75", "C75 C7A", "C75"),
        ("ICD10CM", "J40-J4A", "J44 J4A J45 J47 J60", "J44 J4A J45 J47"),
        ("ICD9CM", "680-686.99", "679.1 680 680.1 686 686.9 690", "680 686"),
        ("ICD9CM", "800-999.99", "799 999 E800 V01", "999"),
        ("ICD9CM", "250.00-250.09", "250 250.0 250.01 250.1", "250.0"),
    ],
)
def test_a_range_gives_the_topmost_codes_wholly_inside_it(system, text, known, expected):
    assert CodeRange.parse(system, text).top_codes(known.split()) == expected.split()


@pytest.mark.parametrize("text", ["L08-L00", "L00-08", "L00-", "L00-L04-L08", "L00"])
def test_malformed_ranges(text):
    assert CodeRange.parse("ICD10CM", text) is None
