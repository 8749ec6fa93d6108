import json

import pytest

from kg.errors import KgError
from kg.query.lookup import resolve
from kg.terminology.unknown import explanation, is_code_shaped
from tests.helpers import ORDER, kg, load_files, refusal

KNOWN = ["ATC:H", "ICD10CM:H40", "ICD10CM:H40.11", "ICD9CM:440", "PHECODE:100", "PHECODE:250.2"]


def test_codes_are_told_from_words():
    codes = "E11.9 h4011x0 I10X C4A.9 250.00 44054006 A10BA02 0DTJ4ZZ BT1FYZZ HP:0001250 E10-E14"
    words = "T2DM H1N1 CKD3 HbA1c covid19 CYP2C19 measles flu 5-FU B6 22q11.2"
    assert all(map(is_code_shaped, codes.split()))
    assert not any(map(is_code_shaped, [*words.split(), "stage: 3", "type 2"]))


@pytest.mark.parametrize(
    ("text", "ancestor"),
    [
        ("H4011X0", "ICD10CM:H40.11"),
        ("h40.119999", "ICD10CM:H40.11"),
        ("H40.2", "ICD10CM:H40"),
        ("440.9", "ICD9CM:440"),
        ("250.29", "PHECODE:250.2"),
        ("ATC:H99", "ATC:H"),
        *((text, None) for text in ("H99", "44054007", "PHECODE:1000", "H40-H42")),
    ],
)
def test_only_a_true_ancestor_is_named(text, ancestor):
    def names_of(ids):
        return dict.fromkeys(set(ids) & set(KNOWN))

    said = explanation(text, ["ATC", "ICD10CM", "ICD9CM", "PHECODE"], names_of, {})
    assert f"ancestor is {ancestor}." in said if ancestor else "ancestor" not in said


def test_the_message_and_a_batch_of_seeds(graph):
    load_files(graph, ORDER, release="2026")
    for text, wanted in (
        ("E1121X0", r"ancestor is ICD10CM:E11\.21 \(Type 2.* from order \(release 2026\)"),
        ("A10BA02", "be of ATC.*there are no codes"),
        ("NoDx", "placeholder"),
    ):
        with pytest.raises(KgError, match=wanted) as error:
            resolve(graph, text)
        assert "kg search" not in str(error.value)
    with pytest.raises(KgError, match="try `kg search`"):
        resolve(graph, "sugar illness")

    wrong = ["E11.99", "NoDx", "-", ""]
    result = kg("expand", "C61", *wrong, "-k", "0", "--json")
    assert [member["id"] for member in json.loads(result.stdout)] == ["ICD10CM:C61"]
    assert all(f"Left out {text!r}" in result.stderr for text in wrong)
    message = refusal(kg("expand", *wrong))
    assert all(repr(text) in message for text in wrong)
