import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hcoe.common.settings import Settings
from hcoe.errors import HcoeError
from hcoe.recipes import RECIPES
from hcoe.recipes.losses import triplet
from hcoe.recipes.training import fit
from hcoe.settings import recipe_settings
from kg.common.run_record import RunRecord, read_folder
from tests.graphs import names_of, polyhierarchy

MINE = replace(RECIPES["default"], options={"layers": (1, 2), "margin": 1.0})


@given(
    recipe=st.sampled_from(["default", "paper", MINE]),
    space=st.just({"geometry": "euclidean"})
    | st.fixed_dictionaries({"curvature": st.none() | st.floats(1e-6, 100)}),
    others=st.fixed_dictionaries(
        {},
        optional={
            "dimension": st.integers(8, 1024).map(np.int64),
            "learning_rate": st.floats(0, 1),
            "seed": st.integers(0, 2**32 - 1),
            "loss": st.sampled_from(["triplet", "softmax", lambda near, far: near]),
        },
    ),
)
def test_settings_come_back_from_a_runs_record(tmp_path_factory, recipe, space, others):
    settings, folder = recipe_settings(recipe, **space, **others), tmp_path_factory.mktemp("run")
    record = RunRecord(folder.name, "", settings, "", [], [], False, {}, [])
    (folder / "run.json").write_text(record.to_json())
    assert read_folder(folder) == record
    implied = 0 if "geometry" in space else 1 / others.get("dimension", 256)
    stored = json.loads(record.to_json())["settings"]
    assert stored["curvature"] == (space.get("curvature") or implied)


def test_only_a_curvature_that_was_chosen_outlasts_its_dimension():
    assert replace(recipe_settings(), dimension=8).curvature == 1 / 8
    assert replace(recipe_settings(curvature=1 / 256), dimension=8).curvature == 1 / 256


def test_a_users_recipe_or_loss_cannot_pose_as_a_built_in_one():
    def softmax(positive, negative):
        return positive

    own = recipe_settings(MINE, loss=softmax, layers=[3])
    assert (own.recipe, own.loss, own.option("layers")) == ("custom:default", "custom:softmax", [3])
    built_in = recipe_settings(RECIPES["paper"], loss=triplet, margin=2)
    assert (built_in.recipe, built_in.loss, built_in.option("margin")) == ("paper", "triplet", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "mine"}, "no recipe 'mine'. Choose from default, paper"),
        ({"patience": 9}, 'does not read `patience=`.*recipe="paper"'),
        ({"learningrate": 1}, "does not read `learningrate=`"),
        ({"recipe": "paper", "loss": "softmax", "margin": 1}, "this loss does not read `margin=`"),
        ({"loss": "cones"}, "no loss 'cones'. Choose from softmax, triplet"),
        ({"recipe": replace(MINE, takes_loss=False), "loss": "triplet"}, "a loss of its own"),
        ({"recipe": replace(MINE, geometries=("poincare",)), "geometry": "euclidean"}, "cannot"),
        ({"recipe": MINE, "layers": object()}, "cannot be saved"),
        ({"geometry": "lorentz"}, "Give poincare, euclidean"),
        ({"geometry": "euclidean", "curvature": 1}, "has no curvature"),
        *(({"curvature": c}, "`curvature=` is") for c in (0, -1, float("nan"), 1e3, "1")),
        ({"learning_rate": float("inf")}, "`learning_rate=` is"),
        ({"batch_size": 1.5}, "a whole number"),
    ],
)
def test_a_setting_that_would_be_ignored_or_makes_no_sense_is_refused(options, message):
    with pytest.raises(HcoeError, match=message):
        recipe_settings(**options)


def test_settings_made_by_hand_are_checked_before_training():
    with pytest.raises(HcoeError, match="no recipe 'mine'"):
        fit(polyhierarchy(), names_of(polyhierarchy()), Settings(recipe="mine"))
