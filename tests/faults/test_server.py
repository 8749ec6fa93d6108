"""A second local server, which is killed, starved, dumped and restored. The tests share it."""

import signal
import stat
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pprint import pformat

import psutil
import pytest

from hcoe.settings import recipe_settings
from kg.common.home import cache
from kg.errors import KgError
from kg.export.vectors import read_vectors
from kg.runs.status import status
from kg.runs.train import train
from kg.server.local import LocalServer
from kg.server.process import MAIN_CLASS
from kg.store.connection import connect
from kg.store.copying import check_unwritten
from kg.store.leftovers import expect_leftovers, leftovers_expected, purge_leftovers
from tests.corpora import written
from tests.helpers import (
    ATC,
    VOCABULARIES,
    cypher,
    kg,
    kg_json,
    load_files,
    refusal,
    snapshot,
    wipe,
)
from tests.java import KEEP_PLANS
from tests.processes import Command, Fault, struck, wait_for
from tests.stored import VERSION_1, check_graph

pytestmark = pytest.mark.slow

SMALL = "db.memory.transaction.max=2m\n" + KEEP_PLANS


def servers_of(local):
    processes = psutil.process_iter(["cmdline"])
    wanted = {MAIN_CLASS, f"--home-dir={local.folder}"}
    return [process for process in processes if wanted <= set(process.info["cmdline"] or ())]


def kill(local):
    for process in servers_of(local):
        process.kill()
    wait_for(lambda: not local.running())


@pytest.fixture(scope="module")
def local(server, tmp_path_factory):
    """Not yet started."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KG_HOME", str(tmp_path_factory.mktemp("second") / "a home"))
        second = LocalServer()
        second.folder.mkdir(parents=True)
        (second.folder / "settings.conf").write_text(SMALL)
        yield second
        kill(second)


@pytest.fixture
def not_installed(server, tmp_path, monkeypatch):
    """An empty cache. The jars come from the first server's, through a mirror on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=cache() / "maven")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("KG_MAVEN_MIRROR", f"http://127.0.0.1:{mirror.server_port}")
        monkeypatch.setenv("KG_CACHE", str(tmp_path))
        yield
        mirror.shutdown()


def test_an_install_killed_at_each_stage_and_then_two_first_starts(local, server, not_installed):
    assert kg_json("db", "status") == {"running": False, "uri": None, "browser": None, "pid": None}
    for fault in (
        Fault("kg.server.jars:_download", 100),
        Fault("zipfile:ZipFile._extract_member", 100),
        Fault("kg.server.local:LocalServer.admin"),
        Fault("kg.server.process:ProcessFile.write", 2),  # Java runs, and its pid is not noted
    ):
        assert struck(fault, "load", ATC).returncode == -signal.SIGKILL
    assert [process.pid for process in servers_of(local)] == [local.running().pid]

    starting = Command("load", ATC)
    wait_for(lambda: (local.data / "databases" / "system").exists())
    kill(local)
    assert starting.result().returncode == 1

    both = [Command("load", ATC, "--json") for _ in range(2)]
    results = [command.result() for command in both]
    assert [result.returncode for result in results] == [0, 0], results
    assert sum('"added": 17' in result.stdout for result in results) == 1
    assert len(servers_of(local)) == 1
    assert kg_json("db", "status")["uri"] != server.uri


def test_writes_shrink_to_what_the_server_can_hold(local, tmp_path, checkpoint):
    rows = (f"c{n},Concept number {n},{f'c{n // 10}' if n else ''}" for n in range(2500))
    path = written(tmp_path, "many.csv", "code,name,parent", *rows)
    with connect() as graph:
        wipe(graph, batch=200)
        for command in (
            ("load", path, "--system", "Many"),
            ("train", "--encoder", checkpoint, "--epochs", "1"),
        ):
            result = kg(*command)
            assert result.returncode == 0, result.stderr
            assert "short of memory" in result.stderr
        found = status(graph)
        assert (found["systems"][0]["embedded"], found["edges"]) == (2500, {"IS_A": 2499})
        assert kg_json("unload", "many", "--yes")["concepts"]["Many"]["removed"] == 2500


def test_the_server_is_killed_under_a_load_training_and_publishing(local, checkpoint):
    with connect() as graph:
        wipe(graph, batch=200)
        load_files(graph, *VOCABULARIES)
        expected = snapshot(graph)
        run = train(graph, recipe_settings(encoder=checkpoint, epochs=1), name="undisturbed")
        wipe(graph)

    def without_server(function, *arguments):
        result = struck(Fault(function, pid=local.start().pid), *arguments)
        assert "Run the command again" in refusal(result)

    without_server("kg.store.tables:create_edges", "load", *VOCABULARIES)
    assert kg_json("status")["loading"]
    assert kg("load", *VOCABULARIES).returncode == 0
    with connect() as graph:
        assert snapshot(graph) == expected

    command = ("train", "--encoder", checkpoint, "--epochs", "1", "--name", "struck")
    without_server("hcoe.recipes.default.optimiser:Optimiser.step", *command)
    without_server("kg.store.vectors:write_staleness", *command)
    assert "kg publish struck" in refusal(kg("related", "E11.21"))
    assert kg_json(*command)["name"] == "struck"
    with connect() as graph:
        served = read_vectors(graph)["embedding"].to_list()
    assert served == run.embeddings.points("node").tolist()


def test_dumps_come_back_whole_and_a_bad_one_changes_nothing(local, tmp_path, checkpoint):
    def everything():
        with connect() as graph:
            indexes = cypher(graph, "SHOW INDEXES YIELD name, state")
            return snapshot(graph), status(graph), indexes, kg_json("related", "A10BA02")

    if not kg_json("status")["run"]:
        kg_json("load", ATC)
        kg_json("train", "--encoder", checkpoint, "--epochs", "1")
    before, dump = everything(), tmp_path / "my graph.dump"
    assert kg("db", "dump", dump).returncode == 0
    assert stat.S_IMODE(dump.stat().st_mode) == 0o600
    assert local.password().encode() not in dump.read_bytes()
    assert "--yes" in refusal(kg("db", "dump", dump))
    assert "--yes" in refusal(kg("db", "restore", dump))
    assert "no Neo4j dump" in refusal(kg("db", "restore", ATC, "--yes"))

    assert kg("db", "restore", VERSION_1 / "graph.dump", "--yes").returncode == 0
    check_graph(VERSION_1)

    (tmp_path / "cut.dump").write_bytes(dump.read_bytes()[:5000])
    assert "still there" in refusal(kg("db", "restore", tmp_path / "cut.dump", "--yes"))
    killed = struck(Fault("kg.store.dumps:_check_restored"), "db", "restore", dump, "--yes")
    assert killed.returncode == -signal.SIGKILL
    assert kg_json("status")["run"] == "stored-default"
    assert kg("db", "restore", dump, "--yes").returncode == 0
    assert everything() == before
    assert not local.traceless.exists()


OWN_DATA = """
CREATE (a:Mine:`odd `` label` {at: datetime('2024-03-02T10:00:00.123456789[Europe/Oslo]'),
  lasts: duration('P1M2DT3S'), place: point({latitude: 1.5, longitude: 2.5}), raw: $raw,
  none: [], days: [date('2024-03-02')], key: 9007199254740993, text: 'a long text that is mine'})
CREATE (a)-[:`MY EDGE` {weight: 0.1}]->(a), (a)-[:`MY EDGE`]->(), (a)-[:$($name)]->(:$($name))
"""
ALL_DATA = (
    "MATCH (n) RETURN COLLECT {UNWIND labels(n) AS l RETURN l ORDER BY l}, properties(n)",
    "MATCH (a)-[r]->(b) RETURN properties(a), type(r), properties(r), properties(b)",
    "SHOW INDEXES YIELD createStatement, state",
    "SHOW CONSTRAINTS YIELD createStatement",
)


def test_a_purge_leaves_no_trace_of_deleted_text_and_keeps_all_else(local, tmp_path):
    def everything():
        return [sorted(pformat(row) for row in cypher(graph, text)) for text in ALL_DATA]

    def traces():
        files = (path for path in local.folder.rglob("*") if path.is_file())
        return [path.name for path in files if b"quuxington" in path.read_bytes().lower()]

    secret = "Mrs Quuxington, who keeps bees (and two goats), is depressed; she says so!"
    with connect() as graph:
        wipe(graph, batch=200)
        load_files(graph, ATC)
        cypher(graph, "CREATE CONSTRAINT my_key FOR (n:Mine) REQUIRE n.key IS UNIQUE")
        cypher(graph, "CREATE FULLTEXT INDEX my_text FOR (n:Mine) ON EACH [n.text]")
        cypher(graph, OWN_DATA, raw=b"\x00\xff", name="a\\u0060b")
        cypher(graph, "CREATE (:Mine {text: $secret})", secret=secret)
        expect_leftovers(graph)
        cypher(graph, "MATCH (n:Mine {text: $secret}) DELETE n", secret=secret)
        before = everything()
        assert traces()

        killed = struck(Fault("kg.server.local:LocalServer._wait_until_ready"), "db", "purge")
        assert killed.returncode == -signal.SIGKILL
        assert len(servers_of(local.copy())) == 1
        assert "kg db purge" in kg("status").stderr
        assert servers_of(local.copy()) == []

        assert "Copying the graph" in kg("db", "dump", tmp_path / "copy.dump").stderr
        outcome, elsewhere = purge_leftovers(graph)
        assert "were rewritten" in outcome
        assert "earlier dumps" in elsewhere
        assert traces() == []
        assert everything() == before
        assert not leftovers_expected(graph)
        assert local.traceless.exists()


def test_a_write_during_the_copy_is_noticed(local):
    with connect() as graph:
        written = local.last_write()
        cypher(graph, "MATCH (n) RETURN count(n)")
        check_unwritten(local, written)
        cypher(graph, "CREATE (:Mine)")
    with pytest.raises(KgError, match="Another program wrote"):
        check_unwritten(local, written)


def test_a_wrong_setting_is_named(local):
    kg("db", "stop")
    assert not kg_json("db", "status")["running"]
    (local.folder / "settings.conf").write_text("no.such.setting=1\n")
    with pytest.raises(KgError, match=r"did not start.*no\.such\.setting"):
        local.start()
    (local.folder / "settings.conf").write_text(SMALL)
