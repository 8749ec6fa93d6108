import pytest

from kg.query.folding import folded
from kg.terminology.variants import variant_key


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("M25.561 Pain in right knee", "M25.569 Pain in unspecified knee", True),
        ("H10.011 Conjunctivitis, right eye", "H10.013 Conjunctivitis, bilateral", True),
        (
            "S72.001A Fracture of right femur, initial encounter for closed fracture",
            "S72.002S Fracture of left femur, sequela",
            True,
        ),
        ("M25.561 Pain in right knee", "M25.551 Pain in right hip", False),
        ("I44.7 Left bundle-branch block", "I45.10 Right bundle-branch block", False),
        ("I50.1 Left heart failure", "I50.81 Right heart failure", False),
        ("Q20.1 Double outlet right ventricle", "Q20.2 Double outlet left ventricle", False),
        ("J45.9 Asthma", "J45.90 Unspecified asthma", False),
        ("C56.1 Neoplasm of right ovary", "C56.2 Neoplasm of left ovary", True),
    ],
)
def test_variants_differ_in_side_or_encounter_alone(first, second, same):
    keys = {variant_key(*f"ICD10CM:{text}".split(" ", 1)) for text in (first, second)}
    assert (len(keys) == 1) == same


def test_the_search_widens_until_it_has_enough_that_are_no_variants():
    sites = ["femur"] * 40 + ["hip"] * 3 + ["knee", "shin"]
    rows = [{"id": f"ICD10CM:S72.{n:03}", "name": f"Left {site}"} for n, site in enumerate(sites)]
    found, own = folded(lambda count: rows[:count], 2, [("ICD10CM:S72.999", "Right femur")])
    assert [(row["name"], row["variants"]) for row in found] == [("Left hip", 2), ("Left knee", 0)]
    assert own == 40
