"""kg is killed, stopped by Ctrl-C or out of disk, and the same command is run again."""

import signal
from functools import partial
from itertools import count

import pytest

from hcoe.errors import HcoeError
from hcoe.recipes.default import training
from hcoe.settings import recipe_settings
from kg.common.cypher import shipped_queries
from kg.common.run_record import list_runs, runs_folder
from kg.errors import KgError
from kg.export.vectors import read_vectors
from kg.query.lookup import resolve
from kg.query.related import by_embedding
from kg.runs.publish import publish
from kg.runs.run import Run
from kg.runs.status import status
from kg.runs.train import train
from tests.helpers import (
    ATC,
    CCS,
    ORDER,
    VOCABULARIES,
    cypher,
    kg,
    kg_json,
    load_files,
    refusal,
    snapshot,
    wipe,
)
from tests.processes import Command, Fault, limit_files, limit_files_on_saving, struck

WRITE = "kg.store.connection:Graph.write"
STEP = {
    "default": "hcoe.recipes.default.optimiser:Optimiser.step",
    "paper": "hcoe.recipes.paper.training:_Trainer.step",
}


@pytest.mark.slow
def test_a_load_killed_at_any_write(loaded):
    expected, unfinished = (snapshot(loaded), status(loaded)), 0
    for call in count(1, 2):
        wipe(loaded)
        load_files(loaded, CCS)
        result = struck(Fault(WRITE, call), "load", *VOCABULARIES)
        if result.returncode == 0:
            break
        assert result.returncode == -signal.SIGKILL
        if status(loaded)["loading"] and (unfinished := unfinished + 1) == 1:
            assert "A load has not finished" in kg("status").stdout
            assert "A load has not finished" in refusal(kg("train"))
        load_files(loaded, *VOCABULARIES)
        assert (snapshot(loaded), status(loaded)) == expected
    assert unfinished >= 3


@pytest.mark.parametrize(
    ("recipe", "steps", "resumed"),
    [
        ("default", [7, 10, 17], ["hierarchy: resuming after epoch 1", "codes: res", "links: res"]),
        ("paper", [3], ["resuming after epoch 2"]),
    ],
)
def test_training_goes_on_from_its_last_epoch(loaded, checkpoint, home, recipe, steps, resumed):
    command = ("train", "--recipe", recipe, "--encoder", checkpoint, "--epochs", "4", "--name")
    undisturbed, command = Run.open(kg_json(*command, "first")["name"]), (*command, "x")
    faults = [Fault(STEP[recipe], call) for call in steps]
    *killed, last = [*(struck(fault, *command) for fault in faults), kg(*command)]
    assert [result.returncode for result in killed] == [-signal.SIGKILL] * len(steps)
    assert last.returncode == 0, last.stderr
    for result, words in zip([*killed[1:], last], resumed, strict=True):
        assert words in result.stderr
    run = Run.open("x")
    assert run.embeddings.points("node").tolist() == undisturbed.embeddings.points("node").tolist()
    assert run.record.calibrations == undisturbed.record.calibrations
    assert run.record.metrics | {"seconds": 0} == undisturbed.record.metrics | {"seconds": 0}
    assert not list((home / "training").glob("*/"))


def test_a_checkpoint_is_only_for_the_same_graph_and_settings(graph, checkpoint):
    load_files(graph, CCS)
    command = ("train", "--encoder", checkpoint, "--epochs", "2")
    result = struck(Fault(STEP["default"], 7, signal.SIGINT), *command)
    assert (result.returncode, result.stdout) == (130, "")
    assert result.stderr.endswith("Interrupted. Run the same command again to finish it.\n")
    assert "Traceback" not in result.stderr
    assert "resuming" not in kg(*command, "--seed", "1").stderr
    load_files(graph, ORDER)
    assert "resuming" not in kg(*command).stderr


@pytest.mark.parametrize("name", [(), ("--name", "mine")])
def test_training_killed_while_it_saves_and_publishes_is_not_done_twice(loaded, checkpoint, name):
    command = ("train", "--encoder", checkpoint, "--epochs", "1", *name)
    for function in ("kg.runs.run:save_file", "kg.store.vectors:write_staleness"):
        assert struck(Fault(function), *command).returncode == -signal.SIGKILL
    assert "finished before" in kg(*command).stderr
    (record,) = list_runs()
    assert status(loaded)["run"] == record.name
    assert [path.name for path in runs_folder().glob("*/")] == [record.name]


@pytest.fixture
def two_runs(loaded, checkpoint):
    """With the old one served, and the answers that each gives."""
    answers = {}
    for seed, name in enumerate(["new", "old"]):
        settings = recipe_settings(encoder=checkpoint, epochs=1, seed=seed)
        publish(loaded, train(loaded, settings, name=name))
        answers[name] = answers_of(loaded)
    assert answers["old"] != answers["new"]
    return answers


def answers_of(graph):
    """Those of `kg related`, and of the Cypher as someone would run it by hand."""
    queries = [q.filled() for q in shipped_queries().values() if "embedding" in q.text]
    questions = [partial(cypher, graph, text) for text in queries]
    questions.append(lambda: by_embedding(graph, resolve(graph, "E11.21")))
    return [answer_or_remedy(question) for question in questions]


def answer_or_remedy(question):
    try:
        return question()
    except KgError as error:
        return "kg publish new" if "`kg publish new`" in str(error) else error


@pytest.mark.slow
def test_a_publish_killed_at_any_write(loaded, two_runs):
    publish(loaded, Run.open("new"))
    expected, seen = read_vectors(loaded), []
    for call in count(2, 2):
        publish(loaded, Run.open("old"))
        if struck(Fault(WRITE, call), "publish", "new").returncode == 0:
            break
        seen.append(answers_of(loaded))
        publish(loaded, Run.open("new"))
        assert read_vectors(loaded).equals(expected)
        assert answers_of(loaded) == two_runs["new"]
    assert seen[0] == two_runs["old"]
    assert len(seen) > 3
    assert all(answers in (["kg publish new"] * 5, two_runs["new"]) for answers in seen[1:])


def test_a_diverged_run_is_neither_saved_nor_published(loaded, checkpoint, two_runs, monkeypatch):
    monkeypatch.setattr(training, "points", lambda directions, *_: directions.double() / 0)
    with pytest.raises(HcoeError, match="diverged"):
        train(loaded, recipe_settings(encoder=checkpoint, epochs=1), name="diverged")
    broken = Run.open("new")
    broken.embeddings.arrays["node"][3] = float("nan")
    with pytest.raises(KgError, match="outside the ball"):
        publish(loaded, broken)
    assert {record.name for record in list_runs()} == {"old", "new"}
    assert answers_of(loaded) == two_runs["old"]


@pytest.mark.parametrize("before", [partial(limit_files, 20_000), limit_files_on_saving])
def test_a_full_disk_damages_no_earlier_run(loaded, checkpoint, two_runs, before):
    command = ("train", "--encoder", checkpoint, "--epochs", "1", "--seed", "5", "--name", "third")
    assert "Make room" in refusal(Command(*command, before=before).result())
    assert {path.name for path in runs_folder().glob("*/")} == {"old", "new"}
    assert answers_of(loaded) == two_runs["old"]
    assert kg_json(*command)["name"] == "third"


def test_an_export_that_fails_leaves_the_earlier_file(graph, tmp_path):
    load_files(graph, ATC)
    (tmp_path / "graph.pt").write_text("earlier")
    command = ("export", "graph", tmp_path / "graph.pt")
    assert "--yes" in refusal(kg(*command))
    assert "Make room" in refusal(
        Command(*command, "--yes", before=partial(limit_files, 2000)).result()
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
