"""Files that are easily taken for something else, and options that could go unheeded."""

import zipfile

import pytest

from kg.errors import InputError, KgError
from kg.parsing.choices import Choices
from kg.readers.inputs import read_inputs
from tests.corpora import written
from tests.helpers import ATC, ORDER, OWN, names, read


@pytest.mark.parametrize(
    "lines",
    [
        ("dx,long,short,year", '0010,"Cholera, classical",Cholera,2015', "4280,Weak heart,Wk,2015"),
        ("0010,Cholera classical,Cholera", "4280,Weak heart,Wk"),
        ("0010;Cholera classical;1", "4280;Weak heart;7"),
        ("0010\tCholera classical\tCholera", "4280\tWeak heart\tWk"),
        ("0010  Cholera classical   Cholera", "4280  Weak heart          Wk"),
    ],
)
def test_the_rest_of_a_row_is_no_name(tmp_path, lines):
    with pytest.raises(InputError, match="`code_column=` and `name_column="):
        read(written(tmp_path, "dx.csv", *lines))


@pytest.mark.parametrize(
    "lines",
    [
        ("dx,text", '0010,"Cholera, classical"', '0020,"Typhoid",'),
        ("0010;Cholera, classical;;", "0020;Typhoid;;"),
        (
            "DIAGNOSIS CODE,LONG DESCRIPTION,SHORT DESCRIPTION",
            *('0010,"Cholera, classical",Cholera cl', "0020,Typhoid,Typh"),
        ),
    ],
)
def test_a_name_comes_from_one_column(tmp_path, lines):
    found = names(read(written(tmp_path, "dx.csv", *lines)))
    assert found == {"ICD9CM:001.0": "Cholera, classical", "ICD9CM:002.0": "Typhoid"}


def test_the_columns_of_a_code_list_can_be_named(tmp_path):
    path = written(tmp_path, "list.csv", "ReadID,Preferred,name", "H33..,Wheeze,Someone")
    with pytest.raises(InputError, match="needs columns code and name"):
        read(path, system="Read")
    choices = Choices(columns={"code": "ReadID", "name": "preferred"})
    assert names(read(path, system="Read", choices=choices)) == {"Read:H33..": "Wheeze"}
    with pytest.raises(InputError, match="no column 'RedID'"):
        read(path, system="Read", choices=Choices(columns={"code": "RedID"}))


def test_procedure_codes_may_start_with_three_letters(tmp_path):
    lines = "0016070 Bypass", "DBY07ZZ Radiation", "XXEZXAB Measurement"
    assert len(names(read(written(tmp_path, "icd10pcs_codes_2024.txt", *lines)))) == 3


@pytest.mark.parametrize(
    ("name", "expected"),
    [("D_ICD_DIAGNOSES", "ICD9CM:038.9"), ("D_ICD_PROCEDURES", "ICD9PROC:03.89")],
)
def test_mimic_iiis_dictionaries(tmp_path, name, expected):
    path = written(tmp_path, f"{name}.csv", "ROW_ID,ICD9_CODE,SHORT_TITLE,LONG_TITLE", "1,0389,a,b")
    assert names(read(path)) == {expected: "b"}


def test_zeros_are_a_placeholder_unless_they_are_a_code(tmp_path):
    path = written(tmp_path, "a.csv", "code,name", "00,Other", "000,Ultrasound", "0000,None")
    assert list(names(read(path, system="ICD9PROC"))) == ["ICD9PROC:00", "ICD9PROC:00.0"]


def test_a_program_beside_the_data_is_not_opened(tmp_path):
    with zipfile.ZipFile(tmp_path / "cpt4.jar", "w") as jar:
        jar.writestr("list.csv", "atc_code,atc_name\n")
    assert list(read_inputs([tmp_path, ATC]).passed_over) == [str(tmp_path / "cpt4.jar")]


def test_the_system_option_outweighs_a_guess(tmp_path):
    path = written(tmp_path, "who.txt", "A00.0 Cholera classical", "I10 Raised pressure")
    assert list(names(read(path, system="ICD10"))) == ["ICD10:A00.0", "ICD10:I10"]
    with pytest.raises(KgError, match=r"`system=` is LOCAL, but .* who has ICD10CM"):
        read(path, system="LOCAL")
    with pytest.raises(KgError, match=r"`system=` is ICD10, but .* order has ICD10CM"):
        read(ORDER, system="ICD10")


def test_the_report_says_where_the_system_option_did_not_apply():
    (remark,) = read_inputs([OWN, ATC], system="Ward").remarks
    assert remark.endswith("not applied to files that say their own systems: atc has ATC.")
    assert read_inputs([OWN], system="Ward").remarks == []


def saved(folder, name, encoding):
    rows = ["atc_code,atc_name", *(f"A10BA{n:02},Plain drug" for n in range(99)), f"B,{name}"]
    (folder / "atc.csv").write_bytes("\n".join(rows).encode(encoding))
    return folder / "atc.csv"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Maladie de Ménière", "cp1252"),
        ("Folate in µg", "cp1252"),
        ("Przewlekła niewydolność nerek i płuc", "cp1250"),
        ("Сахарный диабет", "cp1251"),
        ("慢性肾功能衰竭", "gb18030"),
        ("Ménière", "utf-16"),
    ],
)
def test_an_encoding_is_found_and_named(tmp_path, name, encoding):
    inputs = read_inputs([saved(tmp_path, name, encoding)])
    assert names(inputs.sources[0][1])["ATC:B"] == name
    assert inputs.tables[0].encoding == encoding
    assert f"read as {encoding}" in inputs.remarks[0]


@pytest.mark.parametrize("encoding", ["cp850", "mac_roman"])
def test_any_encoding_can_be_given(tmp_path, encoding):
    path = saved(tmp_path, "Sjögren", encoding)
    assert names(read(path, choices=Choices(encoding)))["ATC:B"] == "Sjögren"
    with pytest.raises(InputError, match="line 101: this is not ascii text"):
        read(path, choices=Choices("ascii"))
    assert "not needed" in read_inputs([ATC], choices=Choices(encoding)).remarks[0]
