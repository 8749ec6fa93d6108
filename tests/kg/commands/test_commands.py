import csv
import tomllib

import pytest

from kg.export.network import to_networkx
from tests.helpers import (
    ATC,
    CCS,
    LINKS,
    OBO,
    ROOT,
    VOCABULARIES,
    edited,
    kg,
    kg_afresh,
    kg_json,
    load_files,
    refusal,
    snapshot,
)


def test_from_files_to_related_concepts(graph, checkpoint):
    report = kg("load", *VOCABULARIES).stdout
    assert "line 8: 45.23" in report
    assert "ICD10CM:E11.99" in report

    result = kg_afresh(
        "train", "--encoder", checkpoint, "--epochs", "2", "--name", "mine", "--seed", "3"
    )
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr
    (run,) = kg_json("runs")
    assert (run["name"], run["served"], run["settings"]["seed"]) == ("mine", True, 3)

    related = kg_json("related", "e1121", "-k", "3", "--system", "atc")
    assert [(list(row), row["id"][:4]) for row in related] == [
        (["id", "name", "distance", "retired"], "ATC:")
    ] * 3
    parameters = ["--param", "id=E11.21", "--param", "k=3", "--param", "system=ATC"]
    assert kg_json("query", "related", *parameters) == related
    assert "no name" in refusal(kg("related", "250.40"))

    for arguments in (["--help"], ["related", "E11.21"], ["show", "E11.21"], ["status"]):
        traced = kg_afresh(*arguments, PYTHONPROFILEIMPORTTIME="1")
        imported = {line.rpartition("|")[2].strip() for line in traced.stderr.splitlines()}
        assert traced.returncode == 0
        assert "typer" in imported
        assert not imported & {"torch", "transformers", "polars", "pandas.core"}


def test_a_dry_run_needs_no_database(tmp_path):
    report = kg_json("load", *VOCABULARIES, "--dry-run", KG_HOME=str(tmp_path / "home"))
    assert report["concepts"]["ATC"] == {
        "added": 17,
        "changed": 0,
        "removed": 0,
        "total": 17,
        "retired": 0,
    }
    assert len(report["sources"]) == len(VOCABULARIES)
    assert not (tmp_path / "home").exists()


def test_ones_own_codes_and_names_stay_text(graph, tmp_path):
    name, code = "[bold]'a' \"b\" `c` {d} $e \\ <i>", "x:1}) DETACH DELETE `n`"
    rows = [
        ["code", "name", "parent", "synonyms"],
        ["Top", "Top", "", ""],
        [code, name, "top", "[/]"],
    ]
    with (tmp_path / "[red]own.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    assert "[red]own" in kg("load", tmp_path, "--system", "Ward").stdout
    shown = kg("show", code).stdout
    assert f"Ward:{code}  {name}" in shown
    assert "[/]" in shown
    assert to_networkx(graph).nodes[f"Ward:{code}"]["name"] == name
    assert "no concept or edge changed" in load_files(graph, tmp_path, system="Ward").notes[0]


def test_a_retired_concept_says_so(graph):
    load_files(graph, OBO)
    assert "obsolete Flutter (retired)" in kg("show", "toy:0000005").stdout
    assert "obsolete Flutter (retired)" in kg("show", "0000004").stdout


def test_mistakes_get_one_clear_message(loaded):
    mistakes = {
        ("load", "absent.csv"): "absent.csv: there is no such file",
        ("load", ATC, "--min-count", "2"): "--corpus",
        ("show", "Z99.99"): "no concept with the code 'Z99.99'",
        ("related", "A01"): "'A01' is ambiguous",
        ("related", "E11", "-k", "0"): "Give 1 to",
        ("publish", "absent"): "no run called 'absent'",
        ("query", "MATCH oops"): "Invalid input",
        ("query", "relatd"): "no query called",
        ("export", "vectors", "out.csv"): "End its name in .parquet",
        ("export", "vectors", "."): "not an ordinary file",
        ("unload", "atc"): "--yes",
    }
    for arguments, message in mistakes.items():
        assert message in refusal(kg(*arguments))


def test_a_refused_load_writes_nothing(graph, tmp_path):
    refusal(kg("load", CCS, edited(LINKS, tmp_path, "250.00", "2.5")))
    assert snapshot(graph) == []


@pytest.mark.parametrize(
    "name", ["[/bold] [red]x :smile: `a` {b} $id '}) DELETE n //", "a\x1b[2Jb"]
)
def test_names_stay_text(graph, tmp_path, name):
    load_files(graph, edited(ATC, tmp_path, "buformin", name))
    assert kg_json("show", "A10BA03")["name"] == name
    for arguments in (["show", "A10BA03"], ["show", "A10BA"], ["query", "MATCH (c) RETURN c.name"]):
        assert name.replace("\x1b", "\\x1b") in kg(*arguments).stdout


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert kg("--version").stdout == f"kg {project['version']}\n"


def test_a_terminal_without_unicode_still_gets_an_answer(loaded):
    assert (
        "M\\xe9ni\\xe8re's disease" in kg_afresh("show", "H81.0", PYTHONIOENCODING="ascii").stdout
    )


def test_eye_drops_are_not_said_to_treat_cancer(loaded):
    assert "substance dexamethasone, by some route" in kg("show", "S01BA01").stdout
    diagnosis = kg("show", "C61").stdout
    assert diagnosis.count("dexamethasone") == 1
    assert "H02AB02 S01BA01" in diagnosis
