import numpy as np
import pytest

from hcoe.common.sets import sizes
from hcoe.data.hierarchy import CONCEPT
from hcoe.recipes.default.indications import Indications, concept_poles, link_weights
from tests.graphs import exported

NAMES = {
    "ATC:A10": "Drugs used in diabetes",
    "ATC:H03A": "Thyroid preparations",
    "ATC:H03B": "Antithyroid preparations",
    "ICD10CM:E03": "Other hypothyroidism",
    "ICD10CM:E05": "Thyrotoxicosis [hyperthyroidism]",
    "ICD10CM:E05.2": "Toxic multinodular goiter",
    "ICD10CM:E11": "Type 2 diabetes mellitus",
    "ICD10CM:E11.2": "Type 2 diabetes mellitus with kidney complications",
    "ICD10CM:E11.6": "Type 2 diabetes mellitus with hypoglycemia",
    "ICD10CM:E11.9": "Type 2 diabetes mellitus without complications",
    "ICD10CM:E16": "Hypoglycemia",
    "ICD10CM:R73": "Hyperglycemia",
    "ICD10CM:T38": "Adverse effect of hormones",
}


def targets(drugs, links):
    """Return, both ways, each concept's targets with their weights."""
    edges = {
        (f"ATC:{c[:a]}", f"ATC:{c[:b]}") for c in drugs for a, b in ((7, 5), (5, 4), (4, 3), (3, 1))
    }
    edges |= {(key, key.partition(".")[0]) for key in NAMES if "." in key}
    edges |= {("ICD10CM:E03.9", "ICD10CM:E03")}
    others = [
        (f"ATC:{code}", f"ICD10CM:{end}", {"type": "INDICATED_FOR"})
        for code, name in drugs.items()
        for end in links.get(name, ())
    ]
    names = NAMES | {f"ATC:{code}": name for code, name in drugs.items()}
    data = exported(sorted(edges), names=names, others=others)
    codes, found = [key.partition(":")[2] for key in data[CONCEPT].id], {}
    for table in Indications(data, concept_poles(data)).targets(link_weights(data)):
        assert table.sum(axis=1) == pytest.approx(sizes(table).clip(max=1))
        for row, column in zip(*np.nonzero(dense := table.toarray()), strict=True):
            found.setdefault(codes[row], {})[codes[column]] = dense[row, column]
    return found


def test_eye_drops_learn_from_their_class_more_than_from_their_substance():
    drugs = {"S01BA01": "dex", "H02AB02": "dex", "S01BA07": "fluoro", "H02AB06": "pred"}
    found = targets(drugs, {"dex": ["C91", "H10"], "fluoro": ["H10"], "pred": ["C91"]})
    assert found["S01BA01"]["H10"] > 0.9
    assert found["H02AB02"]["C91"] > 0.9


@pytest.mark.parametrize("own", [[], ["E03.9", "E05", "E05.2"]])
def test_a_thyroid_hormone_is_never_drawn_to_thyrotoxicosis(own):
    drugs = {"H03AA01": "levothyroxine", "H03BB02": "thiamazole"}
    found = targets(drugs, {"thiamazole": ["E05", "E05.2", "E03"], "levothyroxine": own})
    assert found["H03AA01"].keys() <= {"E03", "E03.9"}
    assert found["H03BB02"].keys() == {"E05", "E05.2"}
    assert found["E05.2"].keys() == {"H03BB02"}
    assert "H03BB02" not in found.get("E03.9", ())


def test_a_drug_whose_only_link_is_an_opposite_learns_nothing():
    drugs = {"H03AA01": "levothyroxine", "H03BB02": "thiamazole"}
    assert targets(drugs, {"levothyroxine": ["E05"]}) == {}


def test_side_effects_are_neither_kept_nor_lent_nor_handed_down():
    drugs = {"A10BB01": "glibenclamide", "A10BB12": "glimepiride"}
    found = targets(drugs, {"glibenclamide": ["E11", "E11.9", "R73", "E16", "T38"]})
    assert found["A10BB01"].keys() == {"E11", "E11.9", "R73", "T38"}
    assert found["A10BB12"].keys() == {"E11", "E11.9", "R73"}
    assert found["E11.2"].keys() == {"A10BB01"}
    assert "E11.6" not in found
