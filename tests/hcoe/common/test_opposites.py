import pytest
from hypothesis import given
from hypothesis import strategies as st

from hcoe.common.opposites import are_opposed, is_harm, poles_of, sides_named, sides_taken


@pytest.mark.parametrize(
    ("high", "low"),
    [
        ("Hyperkalaemia", "Hypokalemia"),
        ("Thyrotoxicosis, unspecified", "Myxedema coma"),
        ("Essential (primary) hypertension", "Orthostatic hypotension"),
        ("Type 1 diabetes mellitus", "Type 1 diabetes mellitus with hypoglycemia without coma"),
        ("Hyperosmolality and hypernatremia", "Hypo-osmolality and hyponatremia"),
        ("Supraventricular tachycardia", "Bradycardia, unspecified"),
        ("Diarrhoea", "Slow transit constipation"),
        ("Primary hyperparathyroidism", "Hypoparathyroidism"),
    ],
)
def test_opposites(high, low):
    assert are_opposed(poles_of([high]), poles_of([low]))
    assert not are_opposed(poles_of([high]), poles_of([high]))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Hyperthyroidism", "Hypoparathyroidism"),
        ("Hyperkalemia", "Hypocalcemia"),
        ("Irritable bowel syndrome without diarrhea", "Constipation"),
        ("Hypo- and hyperglycemia, as hypoglycemia", "Hyperglycemia"),
        ("Hypertension", None),
        ("Primary pulmonary hypertension", "Hypotension"),
    ],
)
def test_no_opposites(one, other):
    assert not are_opposed(poles_of([one]), poles_of([other]))


def test_a_code_has_its_categorys_side_unless_it_names_its_own():
    assert poles_of(["Goiter", "Hypothyroidism"]) == {"thyro": -1}
    assert poles_of(["Hyperthyroidism", "Hypothyroidism"]) == {"thyro": 1}


@given(st.lists(st.tuples(st.sampled_from([1, -1]), st.floats(0.1, 5)), max_size=8))
def test_a_drug_takes_a_side_only_by_a_clear_majority(links):
    taken = sides_taken((n, {"x": side}, weight) for n, (side, weight) in enumerate(links)).get("x")
    share = sum(w for side, w in links if side == taken) / (sum(w for _, w in links) or 1)
    assert taken is None or share > 0.74
    if len({side for side, _ in links}) == 1:
        assert taken == links[0][0]


def test_many_codes_of_one_side_effect_do_not_outvote_an_indication():
    side_effect = [("D69", {"platelets": -1}, 1.0)] * 5
    assert sides_taken([*side_effect, ("D47", {"platelets": 1}, 1.0)]) == {}


def test_the_name_of_a_class_may_tell_a_side():
    assert sides_named("Mineralocorticoids", []) == {"cortisol": -1}
    assert sides_named("Drugs for constipation", []) == {"bowel": -1}
    assert sides_named("ANTIHYPERTENSIVES", []) == {"tensi": 1}
    assert sides_named("Anticorticosteroids", []) == {}
    assert sides_named("ANTITHYROID PREPARATIONS", ["THYROID PREPARATIONS"]) == {"thyro": 1}
    assert sides_named("Thyroid preparations", ["Anti-parathyroid agents"]) == {}


def test_harm():
    assert is_harm("Drug-induced hypoglycemia")
    assert is_harm("Hypothyroidism due to medicaments")
    assert not is_harm("Hypothyroidism")
