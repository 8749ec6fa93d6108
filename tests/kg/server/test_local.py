import json
import os
import socket
import stat
import urllib.request

import neo4j
import psutil
import pytest

from kg.server.config import HOST, Ports, free_ports
from kg.server.local import LocalServer
from tests.helpers import cypher


def test_it_listens_on_loopback_only_and_calls_no_one(server):
    sockets = psutil.Process(LocalServer().start().pid).net_connections("inet")
    listening = {tuple(item.laddr) for item in sockets if item.status == psutil.CONN_LISTEN}
    assert listening == {(HOST, server.ports.bolt), (HOST, server.ports.http)}
    assert {item.laddr.ip for item in sockets} == {HOST}


def test_reporting_is_off(graph):
    values = {row["name"]: row["value"] for row in cypher(graph, "SHOW SETTINGS")}
    for name in (
        "dbms.usage_report.enabled",
        "client.allow_telemetry",
        "server.bolt.telemetry.enabled",
    ):
        assert values[name] == "false"


def test_the_password_is_private_and_needed(server):
    local = LocalServer()
    assert stat.S_IMODE(local.password_file.stat().st_mode) == 0o600
    assert local.password() not in " ".join(psutil.Process(local.start().pid).cmdline())
    logs = "".join(path.read_text() for path in (local.folder / "logs").iterdir())
    assert local.password() not in logs
    with (
        neo4j.GraphDatabase.driver(server.uri, auth=("neo4j", "neo4j")) as driver,
        pytest.raises(neo4j.exceptions.AuthError),
    ):
        driver.verify_connectivity()


def test_the_browser_is_served_and_may_call_no_other_host(server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(server.browser) as response:
        assert "Neo4j Browser" in response.read().decode()
        assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_a_taken_port_is_avoided():
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        spare = free_ports().http
        chosen = free_ports(Ports(port, spare))
        assert free_ports(Ports(port, port), chosen) == chosen
    assert chosen.bolt != port
    assert chosen.http == spare


@pytest.mark.parametrize("ready", [True, False])
def test_a_stale_pid_is_never_signalled(server, tmp_path, monkeypatch, ready):
    """Not that of another program, nor that of the Neo4j of another home."""
    monkeypatch.setenv("KG_HOME", str(tmp_path))
    (tmp_path / "neo4j").mkdir()
    for pid in (os.getpid(), server.pid, 0, -1, None):
        record = {"pid": pid, "ports": {"bolt": 1, "http": 2}, "ready": ready}
        (tmp_path / "neo4j" / "process.json").write_text(json.dumps(record))
        assert LocalServer().running() is None
        assert not LocalServer().stop()
