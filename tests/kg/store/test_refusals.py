"""Servers that kg cannot work with, a cluster's leader, and a home that cannot be written."""

import errno
import socket
import threading
from dataclasses import replace

import neo4j
import pytest
from filelock import FileLock

from kg.errors import KgError
from kg.store.address import Address
from kg.store.connection import connect
from kg.store.faults import explained
from kg.store.leftovers import purge_leftovers
from kg.store.locks import read_lock, write_lock
from tests.helpers import ATC, load_files


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
@pytest.mark.parametrize("bolt", [(0, 0), (3, 0), (4, 4), (5, 1)])
def test_an_old_server_is_told_as_such(scheme, bolt):
    """The stand-in agrees to that version of Bolt, or with (0, 0) to none."""

    def answer():
        with listener.accept()[0] as connection:
            connection.recv(20)
            connection.sendall(bytes([0, 0, bolt[1], bolt[0]]))
            connection.recv(1000)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        address = Address(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(KgError, match=r"needs Neo4j 5\.26 or later"), connect(address):
            pass


@pytest.mark.parametrize(("limit", "things"), [(200_000, "nodes"), (400_000, "relationships")])
def test_aura_frees_limits_are_named(limit, things):
    class Refusal(neo4j.exceptions.ClientError):
        code = "Neo.ClientError.Transaction.TransactionHookFailed"
        message = f"You have exceeded the logical size limit of {limit} {things} in your database"

    expected = f"at most {limit:,} {things}. Aura Free takes 200,000 nodes and 400,000 edges"
    with pytest.raises(KgError, match=expected), explained(Address("neo4j+s://aura.invalid")):
        raise Refusal


def test_reads_go_to_the_leader_only_while_the_lock_is_held(graph, monkeypatch):
    to_followers, read = [], neo4j.Session.execute_read
    monkeypatch.setattr(
        neo4j.Session, "execute_read", lambda *given: to_followers.append(1) or read(*given)
    )
    with write_lock(graph):
        to_followers.clear()
        graph.read("internal/ping")
        assert to_followers == []
    graph.read("internal/ping")
    assert to_followers == [1]


def test_reading_takes_no_lock_that_a_read_only_home_would_refuse(graph, monkeypatch):
    def refuse(lock, **_):
        raise OSError(errno.EROFS, "Read-only file system", lock.lock_file)

    load_files(graph, ATC)
    monkeypatch.setattr(FileLock, "acquire", refuse)
    with connect() as opened, read_lock(opened) as state:
        assert state.systems == ["ATC"]
    with pytest.raises(OSError, match="Read-only"), write_lock(graph):
        pass


def test_a_users_own_server_is_not_purged_but_named(graph):
    with connect(replace(graph.address, browser=None)) as own:
        assert f"Neo4j at {own.address.uri} keeps deleted text" in purge_leftovers(own)[0]
