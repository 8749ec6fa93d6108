"""Keeps two kg processes from working on one graph at once."""

import errno
import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from neo4j import exceptions

from kg.common.cypher import statement
from kg.common.home import exclusive, home
from kg.errors import KgError
from kg.store.connection import Graph
from kg.store.faults import explained
from kg.store.state import ANOTHER_DATABASE, State, read_state

log = logging.getLogger(__name__)

_ACTIVITY = "working on the graph"
_QUIET_SECONDS = 2


def home_lock() -> AbstractContextManager[None]:
    """Keep other kg processes with this KG_HOME from changing the graph."""
    return exclusive(home() / "graph.lock", _ACTIVITY)


@contextmanager
def read_lock(graph: Graph) -> Iterator[State]:
    """Guard a long read. Writers with this KG_HOME wait, and one from elsewhere makes it fail.

    It needs to write nothing, so that it works for a read-only user and in a read-only home.
    """
    with ExitStack() as held:
        try:
            held.enter_context(home_lock())
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
        state = read_state(graph)
        _refuse_foreign_concepts(graph)
        yield state
        if read_state(graph) != state:
            raise KgError("Another kg changed the graph meanwhile. Run the command again.")


@contextmanager
def write_lock(graph: Graph) -> Iterator[State]:
    """Guard a load or a publish. Any other waits, on whatever machine it runs."""
    with home_lock():
        read_state(graph)
        _refuse_foreign_concepts(graph)
        with _database_lock(graph):
            yield read_state(graph)


def _refuse_foreign_concepts(graph: Graph) -> None:
    (row,) = graph.read("internal/find_foreign")
    if row["concepts"]:
        raise KgError(
            f"The database at {graph.address.uri} has {row['concepts']:,} :Concept nodes that kg "
            f"did not write, such as {row['example'] or 'one with no id'}. Give them another label "
            f"(they lack the property `managed`), or use another database. {ANOTHER_DATABASE}"
        )


@contextmanager
def _database_lock(graph: Graph) -> Iterator[None]:
    """Hold a lock in an open transaction, so that it ends with the process and is never stale."""
    notice = threading.Timer(
        _QUIET_SECONDS, log.info, [f"Waiting for another kg that is {_ACTIVITY}"]
    )
    notice.start()
    held, in_use = ExitStack(), threading.Lock()

    def check_held() -> None:
        with in_use, explained(graph.address):
            if transaction.closed():
                raise KgError("The connection to Neo4j was lost. Run the command again.")
            transaction.run(statement("internal/ping")).consume()

    try:
        _create_constraint(graph)
        with explained(graph.address):
            transaction = held.enter_context(graph.session()).begin_transaction(timeout=0)
            transaction.run(statement("internal/take_lock")).consume()
        notice.cancel()
        graph.before_write, graph.leader_only = check_held, True
        yield
    finally:
        notice.cancel()
        graph.before_write, graph.leader_only = None, False
        with suppress(exceptions.GqlError):  # the lock has gone with the connection
            held.close()


def _create_constraint(graph: Graph) -> None:
    try:
        graph.write("internal/create_lock_constraint")
    except KgError as error:
        # Neo4j's IF NOT EXISTS does not cover another process that is creating it just now.
        if "AlreadyExists" not in getattr(error.__cause__, "code", ""):
            raise
