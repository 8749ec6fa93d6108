import json
import os
import socket
import stat
import urllib.request

import neo4j
import psutil
import pytest

from kg.errors import KgError
from kg.server.config import HOST, Ports, free_ports
from kg.server.local import LocalServer
from kg.store.connection import connect
from tests.helpers import ATC, cypher, kg, kg_json


def test_it_listens_on_loopback_only_and_calls_no_one(server):
    sockets = psutil.Process(server.pid).net_connections("inet")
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
    assert local.password() not in " ".join(psutil.Process(server.pid).cmdline())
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
        spare = free_ports(Ports(0, 0)).http
        chosen = free_ports(Ports(port, spare))
    assert chosen.bolt != port
    assert chosen.http == spare


def test_a_stale_pid_is_never_signalled(tmp_path, monkeypatch):
    monkeypatch.setenv("KG_HOME", str(tmp_path))
    (tmp_path / "neo4j").mkdir()
    record = {"pid": os.getpid(), "ports": {"bolt": 1, "http": 2}, "ready": True}
    (tmp_path / "neo4j" / "process.json").write_text(json.dumps(record))
    assert LocalServer().running() is None
    assert not LocalServer().stop()


def test_the_first_command_starts_a_second_server_and_its_data_outlives_it(
    server, tmp_path, monkeypatch
):
    monkeypatch.setenv("KG_HOME", str(tmp_path))
    stopped = {"running": False, "uri": None, "browser": None, "pid": None}
    assert kg_json("db", "status") == stopped
    try:
        assert kg_json("load", ATC)["concepts"]["ATC"]["added"] == 17
        running = kg_json("db", "status")
        assert running["running"]
        assert running["uri"] != server.uri
        assert kg("db", "stop").returncode == 0
        assert kg_json("db", "status") == stopped

        (tmp_path / "neo4j" / "settings.conf").write_text("no.such.setting=1\n")
        with pytest.raises(KgError, match=r"did not start.*no\.such\.setting"):
            LocalServer().start()
        (tmp_path / "neo4j" / "settings.conf").unlink()
        with connect() as graph:
            assert cypher(graph, "MATCH (c:ATC) RETURN count(c) AS n") == [{"n": 17}]
    finally:
        if left := LocalServer().running():
            psutil.Process(left.pid).kill()
