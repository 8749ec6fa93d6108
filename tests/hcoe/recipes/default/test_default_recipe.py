import math
from dataclasses import replace

import pytest
import torch
from sklearn.feature_extraction.text import HashingVectorizer

from hcoe.data.hierarchy import CONCEPT, of_system, training_edges
from hcoe.data.names import listed
from hcoe.data.pairs import PairSet
from hcoe.errors import HcoeError
from hcoe.geometry.poincare import distances
from hcoe.recipes.default import ancestry, links
from hcoe.recipes.default.ngram_embedding import NgramEmbedding
from hcoe.recipes.default.ngrams import hashed
from hcoe.recipes.default.placement import _fit
from hcoe.recipes.training import fit
from hcoe.settings import recipe_settings
from tests.graphs import clinic, encode, exported, names_of, polyhierarchy

QUICK = replace(recipe_settings(dimension=64, epochs=30), batch_size=128)


def nothing(data):
    return PairSet(torch.zeros(2, 0, dtype=torch.long), data.num_nodes)


def nearest(data, node, key, system):
    ids, (rows,) = data[CONCEPT].id, torch.where(of_system(data, system))
    return ids[rows[distances(node[[ids.index(key)]], node[rows], QUICK.curvature).argmin()]]


@pytest.fixture(scope="module")
def trained():
    return fit(polyhierarchy(), names_of(polyhierarchy()), QUICK)


def test_in_a_dag_each_child_lies_further_out_and_nearest_to_a_parent(trained):
    data, node = polyhierarchy(), trained.node
    child, parent = training_edges(data)
    assert (node[child].norm(dim=1) > node[parent].norm(dim=1)).all()
    inner, leaves = parent.unique(), child[data[CONCEPT].level[child] == 4].unique()
    best = inner[distances(node[leaves], node[inner], QUICK.curvature).argmin(1)]
    assert (
        PairSet(torch.stack([child, parent]), len(node)).contains(leaves, best).double().mean()
        > 0.95
    )
    ((system, level, families),) = [(c.system, c.level, c.families) for c in trained.calibrations]
    assert (system, level, families) == ("Toy", None, 50)


def test_a_concept_loaded_later_goes_to_its_parent_whatever_its_name(trained):
    data = polyhierarchy()
    row = torch.tensor([data[CONCEPT].id.index("Toy:leaf0")])
    stranger = data.clone()
    stranger[CONCEPT].name = [*data[CONCEPT].name]
    stranger[CONCEPT].name[row] = "unheard of"
    node = trained.node.index_fill(0, row, 0)
    point = trained.model.extend(stranger, node, row, names_of(stranger).features[row])
    child, parent = training_edges(data)
    inner, hierarchy_of = parent.unique(), trained.model.hierarchy_of
    assert (
        inner[(hierarchy_of(point) @ hierarchy_of(node[inner]).T).argmax()] in parent[child == row]
    )


def test_a_seed_decides_the_vectors_and_leaves_the_callers_generator_alone():
    data, state = polyhierarchy(), torch.get_rng_state()
    first, again, other = (
        fit(data, names_of(data), replace(QUICK, epochs=2, seed=seed)).node for seed in (1, 1, 2)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    "edge",
    [
        {"type": "MAPS_TO"},
        {"type": "INDICATED_FOR"},
        {"type": "CO_OCCURS_WITH", "stratum": "all", "npmi": 0.6},
    ],
)
def test_each_kind_of_edge_joins_two_systems_whose_names_share_nothing(edge):
    edges = [(f"{s}:c{n}", f"{s}:p{n % 4}") for s in ("One", "Two") for n in range(20)]
    partner = {f"One:c{n}": f"Two:c{7 * n % 20}" for n in range(20)}
    names = {f"One:c{n}": f"first{n}" for n in range(20)}

    def found(others):
        data = exported(edges, names=names, others=others)
        node = fit(data, names_of(data), replace(QUICK, epochs=40)).node
        return sum(nearest(data, node, key, "Two") == end for key, end in partner.items())

    assert found([(*pair, edge) for pair in partner.items()]) >= 16


@pytest.mark.parametrize(
    ("end", "edge"),
    [
        ("Two:a", {"type": "CO_OCCURS_WITH", "stratum": "all", "npmi": -0.1}),
        ("Two:a", {"type": "CO_OCCURS_WITH", "stratum": "late", "npmi": 0.9}),
        ("Two:a", {"type": "MAPS_TO", "combination": True}),
    ],
)
def test_negative_pairs_strata_and_parts_of_maps_supervise_nothing(end, edge):
    data = exported([("One:a", "One:p"), ("Two:a", "Two:p")], others=[("One:a", end, edge)])
    assert fit(data, names_of(data), replace(QUICK, epochs=1)).account["learned_from"] == ["kin"]
    examples = ancestry.ancestries(data, listed(data)[1], nothing(data))
    assert not any(found.mapped.any() for found in examples)


def test_the_default_recipe_trains_on_phecodes_and_the_papers_does_not():
    edges = [("ICD10CM:E11.9", "ICD10CM:E11"), ("ICD10CM:I50.9", "ICD10CM:I50")]
    maps = {"ICD10CM:E11.9": "PHECODE:428", "ICD10CM:I50.9": "PHECODE:250"}

    def fitted(recipe, pairs):
        data = exported(edges, others=[(*pair, {"type": "MAPS_TO"}) for pair in pairs])
        return data, fit(data, names_of(data), recipe_settings(recipe, dimension=32)).node

    data, node = fitted("default", maps.items())
    assert {key: nearest(data, node, key, "PHECODE") for key in maps} == maps
    assert not data[CONCEPT].trainable.all(), "the caller's graph is as it was"
    swapped = zip(maps, reversed(maps.values()), strict=True)
    assert fitted("paper", maps.items())[1].equal(fitted("paper", swapped)[1])


def test_a_text_takes_on_the_links_of_the_concepts_that_it_resembles():
    data = clinic()
    result, concepts = fit(data, names_of(data), QUICK), data[CONCEPT]
    drug, diagnosis = data[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index
    texts = [concepts.name[row] for row in concepts.path[drug, 3].tolist()]
    points = result.model.embed(texts, encode(texts), torch.full([len(texts)], 5))
    found = diagnosis[distances(points, result.node[diagnosis], QUICK.curvature).argmin(1)]
    assert (
        concepts.path[found, 3] == concepts.path[diagnosis, 3]
    ).double().mean() > 0.5  # by chance, 1 in 32


def test_a_withheld_pair_is_in_no_example():
    data = clinic()
    ids = data[CONCEPT].id
    below, above = ids.index("ICD10CM:A10.0"), ids.index("CCSDX:11")

    def taught(withheld):
        found = ancestry.ancestries(data, listed(data)[1], withheld)
        targets = torch.cat([item.targets[item.owner == below] for item in found])
        pairs = links._Graph(data, {}).hierarchy_pairs(withheld)
        return [above in targets, above in pairs[1, pairs[0] == below]]

    assert taught(nothing(data)) == [True, True]
    assert taught(PairSet(torch.tensor([[below], [above]]), len(ids))) == [False, False]


def test_a_level_with_more_parents_than_negatives_still_trains(monkeypatch):
    monkeypatch.setattr(ancestry, "MAX_NEGATIVES", 8)
    data = polyhierarchy()
    assert fit(data, names_of(data), QUICK).account["loss"] < 2 < math.log(45)


def test_calibration_recovers_the_sharpness_that_made_the_data():
    generator = torch.Generator().manual_seed(0)
    cosines = 0.3 * torch.randn(3000, 20, generator=generator)
    childless = torch.arange(20) < 10
    drawn = torch.multinomial((9 * cosines - 2 * childless).softmax(1), 1, generator=generator)
    weights = _fit(cosines, childless, torch.arange(20) == drawn, torch.ones(3000))
    assert weights == pytest.approx((9, 2), rel=0.08)


def test_ngrams_know_a_stem_and_pass_over_what_they_have_not_seen():
    spelling = NgramEmbedding.of(hashed(["losartan", "metformin"]), [0, 1], 4)
    known, new = (
        spelling.bags(hashed(t), 2) for t in (["losartan", "metformin"], ["VALSARTAN", "qq"])
    )
    overlap = (new @ known.T).toarray()
    assert overlap[0, 0] > 0.5
    assert overlap[0, 1] == overlap[1].max() == 0


def test_ngrams_keep_the_keys_that_stored_runs_have():
    ngrams = ["^ gout", "gout", "gou-", "-out", "gout é", "é"]
    theirs = HashingVectorizer(analyzer=list, n_features=2**31 - 1).transform([ngrams])
    assert sorted(hashed(["Gout, É"]).keys) == sorted(theirs.indices)


@pytest.mark.parametrize("cache", [True, False])
def test_the_vectors_do_not_depend_on_the_callers_autocast_cache(cache):
    data, settings = polyhierarchy(), recipe_settings(epochs=1)
    usual = fit(data, names_of(data), settings).node
    with torch.autocast("cpu", enabled=False, cache_enabled=cache):
        assert fit(data, names_of(data), settings).node.equal(usual)


def test_divergence_is_an_error():
    names = names_of(polyhierarchy())
    with pytest.raises(HcoeError, match="diverged"):
        fit(polyhierarchy(), replace(names, features=names.features * math.nan), QUICK)
