import pytest
import torch

from hcoe.common.settings import MASKED
from hcoe.data.hierarchy import CONCEPT, ancestor_pairs, training_edges
from hcoe.data.names import listed
from hcoe.evaluation.cases import Cases
from hcoe.evaluation.split import TEST, TRAINING, VALIDATION, parts, split
from tests.graphs import clinic, exported, names_of, polyhierarchy

ICD = ("ICD10CM", "CCSDX")


@pytest.fixture(scope="module")
def held():
    return split(clinic(), 0)


def ids(data, rows):
    return [data[CONCEPT].id[row] for row in rows.tolist()]


def edges(data, kind):
    start, end = data[CONCEPT, kind, CONCEPT].edge_index
    return set(zip(ids(data, start), ids(data, end), strict=True))


def held_out_key(pattern):
    keys = [pattern.format(number) for number in range(10, 99)]
    return next(n for n, part in enumerate(parts(keys, 0.1, 0).tolist(), 10) if part == TEST)


def test_no_seeds_test_data_is_any_seeds_validation_data():
    keys = [str(number) for number in range(5000)]
    first, second = parts(keys, 0.1, 0), parts(keys, 0.1, 1)
    assert torch.equal(first == VALIDATION, second == VALIDATION)
    assert not torch.equal(first == TEST, second == TEST)
    assert torch.bincount(first).tolist() == pytest.approx([4000, 500, 500], rel=0.1)


def test_nothing_of_a_held_out_code_is_left(held):
    full, left = held.full[CONCEPT], held.training[CONCEPT]
    gone = set(ids(held.full, torch.where(held.part != TRAINING)[0]))
    assert len(gone) > 200
    assert not {key[:13] for key in gone if "ICD" in key} & {key[:13] for key in left.id}
    assert set(full.id) - set(left.id) == gone | {key for key in full.id if "PHECODE" in key}
    text, owner = listed(held.full)
    secret = {term for term, row in zip(text, owner.tolist(), strict=True) if full.id[row] in gone}
    names = held.training_names(names_of(held.full))
    assert len(secret) > len(gone)
    assert not secret & set(names.text)
    assert torch.equal(names.features, names_of(held.training).features)
    for kind in ("IS_A", "GROUPED_IN"):
        assert edges(held.training, kind) == {
            e for e in edges(held.full, kind) if not gone & set(e)
        }
    assert edges(held.training, "MAPS_TO") == set()


def test_a_held_out_ingredient_keeps_its_place_and_loses_its_links(held):
    drugs = held.full[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index[0]
    unlinked = set(ids(held.full, drugs[held.link_part != TRAINING]))
    assert len(unlinked & set(held.training[CONCEPT].id)) > 50
    assert not unlinked & {drug for drug, _ in edges(held.training, "INDICATED_FOR")}
    assert edges(held.training, "INDICATED_FOR") < edges(held.full, "INDICATED_FOR")


def test_echoes_and_inferences_of_a_held_out_code_go_too():
    category = f"E{held_out_key('ICD10CM:E{}.1')}"
    code, top, variant = f"ICD10CM:{category}.1", f"ICD10CM:{category}", f"ICD10:{category}.1"
    data = exported(
        [(code, top), (variant, f"ICD10:{category}"), ("Own:echo", "Own:top")],
        names={code: "Rare, thing", "Own:echo": "rare THING"},
        synonyms={code: ["Oddity"], top: ["oddity", "kept"]},
        others=[
            (key, "CCSDX:5", {"type": "GROUPED_IN", "inferred": key == top}) for key in (code, top)
        ],
    )
    left = split(data, 0).training
    assert left[CONCEPT].id == ["CCSDX:5", f"ICD10:{category}", top, "Own:top"]
    assert left[CONCEPT].synonyms[2] == ["kept"]
    assert left[CONCEPT].path[2].tolist() == [MASKED, MASKED, MASKED, 2, MASKED]
    assert edges(left, "GROUPED_IN") == set()


def test_each_grouper_loses_only_what_it_inferred_from_held_out_codes():
    top = f"ICD10CM:E{held_out_key('ICD10CM:E{}.1')}"
    held, other = (
        f"{top}.1",
        next(code for n in range(2, 10) if parts([code := f"{top}.{n}"], 0.1, 0) == TRAINING),
    )
    grouped = [(other, "CCSDX:5"), (top, "CCSDX:5"), (held, "Other:1"), (top, "Other:1")]
    data = exported(
        [(held, top), (other, top)],
        others=[(a, b, {"type": "GROUPED_IN", "inferred": a == top}) for a, b in grouped],
    )
    left = split(data, 0).training
    assert edges(left, "GROUPED_IN") == set(grouped[:2])
    assert left[CONCEPT].path[left[CONCEPT].id.index(top), 2] == left[CONCEPT].id.index("CCSDX:5")


def test_all_routes_of_a_substance_are_held_out_as_one_case():
    routes = {f"ATC:{c}01AA{n}": f"drug{n}" for c in "AB" for n in range(10, 99)}
    held = split(exported([(key, key[:-2]) for key in routes], names=routes), 0)
    task = Cases(held, TEST).placement("ATC", 4)
    assert 2 * len(task.placing.rows) == task.truth.size(1) == (held.part != TRAINING).sum()


def test_only_leaves_of_a_dag_are_held_out():
    held = split(polyhierarchy(), 0)
    gone = set(held.full[CONCEPT].id) - set(held.training[CONCEPT].id)
    assert len(gone) > 50
    assert all("leaf" in key for key in gone)


@pytest.mark.parametrize("kind", ["ancestors", "same_depth"])
def test_ancestor_cases_are_withheld_and_their_negatives_are_wrong(held, kind):
    task, level = getattr(Cases(held, TEST), kind)(ICD), held.training[CONCEPT].level
    pairs = list(zip(task.question.left.tolist(), task.question.right.tolist(), strict=True))
    true = {pair for pair, label in zip(pairs, task.label, strict=True) if label}
    above, direct, withheld = (
        set(map(tuple, columns.T.tolist()))
        for columns in (ancestor_pairs(held.training), training_edges(held.training), held.withheld)
    )
    assert true <= (above & withheld) - direct
    assert not {(a, b) for pair in set(pairs) - true for a, b in (pair, pair[::-1])} & above
    positive = torch.where(task.label)[0][task.label.cumsum(0) - 1]
    levels = level[task.question.right]
    if kind == "same_depth":
        assert torch.equal(levels, levels[positive])
        assert task.question.vectors == "node"
    else:
        assert len(pairs) == 11 * len(true)
        assert (levels[~task.label] == 5).double().mean() > 0.9


def test_no_variant_teaches_a_withheld_pair(held):
    family = held.training[CONCEPT].family
    taught, withheld = (
        {(family[below], above) for below, above in pairs.T.tolist()}
        for pairs in (held.distant[:, held.distant_part == TRAINING], held.withheld)
    )
    assert len(withheld) > 100
    assert not taught & withheld


def test_phecode_cases_share_a_phecode_or_none(held):
    task = Cases(held, TEST).phecodes("ICD10CM")
    left, right = (ids(held.training, rows) for rows in (task.question.left, task.question.right))
    assert [a[:10] == b[:10] for a, b in zip(left, right, strict=True)] == task.label.tolist()
    assert not (task.question.left == task.question.right).any()
