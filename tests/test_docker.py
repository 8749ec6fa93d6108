"""No Docker engine is needed: these check the files, and run their two scripts."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.helpers import ROOT, cypher


@pytest.fixture
def folder(tmp_path):
    ignored = shutil.ignore_patterns("secrets", "files", ".env")
    copy = shutil.copytree(ROOT / "docker", tmp_path / "a checkout" / "docker", ignore=ignored)
    subprocess.run([copy / "setup.sh"], check=True)
    return copy


@pytest.fixture
def neo4j_service():
    return yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"]["neo4j"]


def test_the_password_is_private_and_made_once(folder):
    secret = folder / "secrets" / "neo4j_auth"
    first = secret.read_text()
    assert len(first.strip().removeprefix("neo4j/")) == 32
    assert stat.S_IMODE(secret.parent.stat().st_mode) == 0o700
    subprocess.run([folder / "setup.sh"], check=True)
    assert secret.read_text() == first


def test_the_ports_are_on_loopback(neo4j_service):
    assert neo4j_service["ports"] == ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]


def test_neo4j_knows_each_setting(graph, neo4j_service):
    """The image turns _ into . and __ into _, and Neo4j does not start with an unknown setting."""
    settings = {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in neo4j_service["environment"].items()
        if not name.endswith("_FILE")
    }
    assert settings.keys() <= {row["name"] for row in cypher(graph, "SHOW SETTINGS YIELD name")}
    assert settings["dbms.usage_report.enabled"] == settings["client.allow_telemetry"] == "false"


def test_the_entrypoint_signs_in_with_the_secret(graph, tmp_path):
    (tmp_path / "auth").write_text(f"{graph.address.username}/{graph.address.password}\n")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NEO4J_URI": graph.address.uri,
        "NEO4J_PASSWORD": "",
        "NEO4J_AUTH_FILE": str(tmp_path / "auth"),
    }
    command = [ROOT / "docker" / "entrypoint.sh", "query", "RETURN 1 AS n", "--json"]
    assert json.loads(subprocess.check_output(command, env=environment)) == [{"n": 1}]


def test_compose_accepts_the_file(folder):
    candidates = (c for c in (["docker", "compose"], ["docker-compose"]) if shutil.which(c[0]))
    working = (c for c in candidates if not subprocess.run([*c, "version"]).returncode)
    if (compose := next(working, None)) is None:
        pytest.skip("Docker Compose is not installed")
    command = [*compose, "--profile", "kg", "config", "--format", "json"]
    text = subprocess.check_output(command, cwd=folder, text=True)
    assert json.loads(text)["services"]["kg"]["user"] == f"{os.getuid()}:{os.getgid()}"
    assert (folder / "secrets" / "neo4j_auth").read_text().strip()[6:] not in text
