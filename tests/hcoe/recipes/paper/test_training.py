import math
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import torch

from hcoe.common.settings import MASKED, Settings
from hcoe.data.hierarchy import CONCEPT, ancestor_pairs, path_edges, training_edges
from hcoe.data.names import Names
from hcoe.errors import HcoeError
from hcoe.geometry.manifolds import Poincare
from hcoe.geometry.poincare import poincare_ball
from hcoe.recipes import training
from hcoe.recipes.losses import triplet
from hcoe.recipes.paper.model import LevelProjection
from hcoe.recipes.paper.training import two_sided_loss
from hcoe.recipes.training import checked_device
from hcoe.settings import recipe_settings
from tests.graphs import exported

QUICK = Settings(dimension=16, learning_rate=1e-2, margin=1.0, epochs=12)


def fit(data, features, settings):
    result = training.fit(
        data, Names(data[CONCEPT].name, torch.arange(len(features)), features), settings
    )
    return result.model, SimpleNamespace(**result.account)


@pytest.fixture(scope="module")
def forest():
    """Eight trees of three levels. A concept's features are its parent's, plus noise."""
    edges = [(f"ATC:{a}0{b}", f"ATC:{a}") for a in "ABCDGHJL" for b in range(4)]
    edges += [(child + c, child) for child, _ in edges for c in "ABCD"]
    data = exported(edges)
    noise = torch.randn(data.num_nodes, 48, generator=torch.Generator().manual_seed(0))
    path = data[CONCEPT].path
    return data, (noise[path] * (path != MASKED).unsqueeze(-1)).sum(1)


def test_the_paper_recipe_has_the_published_settings():
    paper = recipe_settings("paper")
    assert (paper.encoder, paper.pooling) == ("dmis-lab/biobert-v1.1", "pooler")
    assert (paper.dimension, paper.curvature, paper.margin) == (256, 1 / 256, 5)
    assert (paper.learning_rate, paper.weight_decay) == (1e-4, 1e-5)
    assert (paper.batch_size, paper.epochs, paper.serve) == (64, 20, "path")


@pytest.mark.parametrize(
    ("recipe", "encoder", "model", "pooling"),
    [
        ("default", None, "sentence-transformers/all-MiniLM-L6-v2", "mean"),
        ("paper", "MiniLM", "sentence-transformers/all-MiniLM-L6-v2", "mean"),
        ("paper", "sapbert", "cambridgeltl/SapBERT-from-PubMedBERT-fulltext", "cls"),
        ("default", "clinicalbert", "emilyalsentzer/Bio_ClinicalBERT", "mean"),
        ("paper", "google-bert/bert-base-cased", "google-bert/bert-base-cased", "pooler"),
    ],
)
def test_encoders_and_their_pooling(recipe, encoder, model, pooling):
    settings = recipe_settings(recipe, encoder=encoder)
    assert (settings.encoder, settings.pooling) == (model, pooling)


def test_path_edges_step_over_masked_levels():
    paths = torch.tensor([[0, MASKED, 1, 2, 3], [0, MASKED, 1, 2, MASKED]] + [[MASKED] * 5] * 2)
    assert path_edges(paths).T.tolist() == [[1, 0], [2, 1], [3, 2]]


def test_ancestors_include_those_at_the_same_level_and_beyond_a_nameless_one():
    chain = [f"ICD10CM:{code}" for code in ("H35", "H35.3", "H35.31", "H35.311")]
    data = exported(zip(chain[1:], chain, strict=False), nameless={"ICD10CM:H35.31"})
    assert set(map(tuple, ancestor_pairs(data).T.tolist())) == {
        (below, above) for below in range(4) for above in range(below)
    }
    assert training_edges(data).T.tolist() == [[1, 0], [3, 0]]


def test_phecodes_are_never_trained_on():
    data = exported([("PHECODE:250.2", "PHECODE:250"), ("PHECODE:250.1", "PHECODE:250")])
    with pytest.raises(HcoeError, match="found 0"):
        fit(data, torch.zeros(3, 4), QUICK)


def test_each_level_has_its_own_affine_map_and_then_the_exponential_map():
    model = LevelProjection(3, Settings(dimension=8, curvature=0.25))
    features, levels = torch.randn(5, 3), torch.tensor([5, 1, 3, 3, 2])
    for x, level, point in zip(features, levels, model.embed([], features, levels), strict=True):
        affine = model.maps[level - 1]
        z = (affine.weight @ x + affine.bias).detach().double()
        expected = torch.tanh(0.5 * z.norm()) * z / (0.5 * z.norm())
        torch.testing.assert_close(point, expected, rtol=1e-5, atol=1e-6)


def test_the_loss_has_both_sides():
    # On a diameter of the unit ball, tanh(t / 2) lies at the signed distance t from the origin.
    child, parent, for_child, for_parent = (math.tanh(t / 2) for t in (2, 1, 3.5, -0.25))
    points = torch.tensor([[[child], [parent], [for_child], [for_parent]]], dtype=torch.float64)

    def loss(usable, margin):
        return two_sided_loss(
            partial(triplet, margin=margin), Poincare(1.0), points, torch.tensor([usable])
        ).item()

    assert loss([True, False], 2) == pytest.approx(1 - 1.5 + 2)
    assert loss([False, True], 2) == pytest.approx(1 - 1.25 + 2)
    assert loss([True, True], 0.4) == pytest.approx(0 + 0.15)


def test_training_brings_children_to_their_own_parents(forest):
    data, features = forest
    child, parent = training_edges(data)
    level = data[CONCEPT].level

    def placed(settings):
        vectors = fit(data, features, settings)[0].embed([], features, level)
        distances = poincare_ball(settings.curvature).dist(vectors[child, None], vectors[None])
        distances[level[None] != level[parent, None]] = math.inf
        return (distances.argmin(1) == parent).float().mean()

    assert placed(replace(QUICK, learning_rate=0.0)) < 0.2
    assert placed(QUICK) > 0.6


def test_each_ablation_trains_on_its_own_side_or_not_at_all(forest):
    def first_loss(sides):
        settings = replace(QUICK, sides=sides, epochs=1, learning_rate=0.0)
        return fit(*forest, settings)[1].validation_loss[0]

    parent, child = first_loss("parent"), first_loss("child")
    assert 0 < parent != child
    assert parent + child == pytest.approx(first_loss("both"))
    untrained, history = fit(*forest, replace(QUICK, sides="none"))
    unmoved, _ = fit(*forest, replace(QUICK, epochs=1, learning_rate=0.0))
    assert history.training_loss == []
    assert torch.equal(untrained.maps[0].weight, unmoved.maps[0].weight)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"sides": "child"}, 'recipe="paper"'), ({"dimension": 4}, "8 to 1024")],
)
def test_settings_that_make_no_sense_are_refused(options, message):
    with pytest.raises(HcoeError, match=message):
        recipe_settings(**options)


def test_a_seed_decides_the_model(forest):
    first, again, other = (fit(*forest, replace(QUICK, epochs=2, seed=s))[0] for s in (1, 1, 2))
    assert torch.equal(first.maps[0].weight, again.maps[0].weight)
    assert not torch.equal(first.maps[0].weight, other.maps[0].weight)


def test_early_stopping_keeps_the_best_epoch(forest):
    settings = replace(QUICK, epochs=200, patience=2)
    model, history = fit(*forest, settings)
    assert (history.training_edges, history.validation_edges) == (144, 16)
    assert len(history.validation_loss) == history.best_epoch + 2 < 200
    assert history.validation_loss[history.best_epoch - 1] == min(history.validation_loss)
    stopped_there, _ = fit(*forest, replace(settings, epochs=history.best_epoch))
    assert torch.equal(model.maps[1].weight, stopped_there.maps[1].weight)


def test_a_level_without_data_borrows_the_nearest_map(forest):
    model, _ = fit(*forest, replace(QUICK, epochs=1))
    assert torch.equal(model.maps[4].weight, model.maps[2].weight)
    assert not torch.equal(model.maps[1].weight, model.maps[2].weight)


def test_divergence_is_an_error(forest):
    data, features = forest
    with pytest.raises(HcoeError, match="diverged"):
        fit(data, features * math.nan, QUICK)


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "meta"])
def test_a_device_that_cannot_be_used_is_refused(name):
    with pytest.raises(HcoeError, match="Cannot use the device"):
        checked_device(name)
