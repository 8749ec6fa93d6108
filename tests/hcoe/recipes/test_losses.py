import math

import pytest
import torch

from hcoe.data.hierarchy import CONCEPT, training_edges
from hcoe.errors import HcoeError
from hcoe.geometry.manifolds import geometry_of
from hcoe.recipes.default.objectives import distance_loss
from hcoe.recipes.losses import softmax, triplet
from hcoe.recipes.training import fit
from hcoe.settings import recipe_settings
from tests.graphs import exported, names_of

CLASSES = [(f"ATC:{a}0{b}", f"ATC:{a}") for a in "ABC" for b in range(3)]
EDGES = [*CLASSES, *((child + c, child) for child, _ in CLASSES for c in "ABC")]
FOREST = exported(EDGES, names={child: f"{parent} {child}" for child, parent in EDGES})


def trained(recipe, **options):
    quick = {"dimension": 16, "epochs": 2, "batch_size": 16, "pooling": "mean"}
    settings = recipe_settings(recipe, **quick | options)
    return fit(FOREST, names_of(FOREST), settings).node, geometry_of(settings)


def test_the_losses_by_hand():
    positive, negative = torch.tensor([1.0]), torch.tensor([[2.0, 9.0]])
    assert triplet(positive, negative, margin=3).item() == (2 + 0) / 2
    chance = math.exp(-1) / (math.exp(-1) + math.exp(-2) + math.exp(-9))
    assert softmax(positive, negative).item() == pytest.approx(-math.log(chance))


def test_a_loss_never_sees_the_positive_or_the_anchor_as_a_near_negative():
    seen = []
    distances, itself = torch.tensor([[0.0, 1, 2], [3, 4, 5]]), torch.zeros(2, 3, dtype=torch.bool)
    itself[0, 0] = True
    total = distance_loss(
        lambda *given: seen.extend(given) or given[0].mean(),
        distances,
        torch.tensor([1, 0]),
        itself,
    )
    assert [x.tolist() for x in (*seen, total)] == [[1, 3], [[5, 2], [4, 5]], 4]


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_loss_and_the_learning_rate_decide_the_vectors(recipe):
    def hinge(positive, negative):
        return (positive[:, None] - negative + 5).clamp(min=0).mean()

    usual, same = trained(recipe, loss="triplet")[0], trained(recipe, loss=hinge)[0]
    torch.testing.assert_close(same, usual, atol=1e-2, rtol=0)
    for other in ({"loss": lambda near, far: -near}, {"loss": "triplet", "learning_rate": 0.03}):
        assert (trained(recipe, **other)[0] - usual).abs().max() > 1e-3
    with pytest.raises(HcoeError, match="must return a tensor"):
        trained(recipe, loss=lambda positive, negative: positive.mean().item())


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize(
    "options", [{"geometry": "euclidean"}, {"curvature": 0.01, "loss": "triplet"}]
)
def test_children_find_their_parents_in_any_geometry(recipe, options):
    node, geometry = trained(recipe, epochs=8, learning_rate=0.01, **options)
    (child, parent), level = training_edges(FOREST), FOREST[CONCEPT].level
    distances = geometry.distances(node[child], node)
    distances[level[None] != level[parent, None]] = math.inf
    assert (distances.argmin(1) == parent).double().mean() > 0.5  # by chance, a sixth


def test_an_edge_type_that_no_recipe_knows_changes_nothing():
    data, settings = FOREST.clone(), recipe_settings(dimension=16, epochs=1, batch_size=16)
    data[CONCEPT, "EXCLUDES", CONCEPT].edge_index = torch.tensor([[0], [20]])
    assert fit(data, names_of(data), settings).node.equal(trained("default", epochs=1)[0])
