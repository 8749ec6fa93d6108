"""The connection to Neo4j."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import neo4j
from neo4j import exceptions

from kg.common.cypher import statement
from kg.errors import KgError
from kg.server.local import LocalServer
from kg.store.address import Address, local_server, own_server
from kg.store.faults import OLDEST_NEO4J, explained, never_retried_if_too_large, too_old
from kg.terminology.edges import EDGE_TYPES, HIERARCHICAL, SYMMETRIC

Rows = list[dict[str, Any]]

_CONNECT_SECONDS = 15
_RETRY_SECONDS = 30
_LOCAL_RETRY_SECONDS = 2
"""A cluster may be choosing a new leader, but the local server does not come back by itself."""

_EDGE_LISTS = {
    "`EDGE_TYPES`": list(EDGE_TYPES),
    "`DIRECTED`": [name for name in EDGE_TYPES if name not in SYMMETRIC],
    "`HIERARCHICAL`": HIERARCHICAL,
    "`TO_PARENT`": [name for name in HIERARCHICAL if name != "GROUPED_IN"],
}
"""The placeholders in internal statements that stand for any of some edge types."""


class Graph:
    """An open connection, which runs the statements in cypher/ by their `name`.

    A `label`, which may also be an edge's type, takes the place of the statement's `NAME`.
    `before_write` is called before each write, and may refuse it. With `leader_only`, reads go to a
    cluster's leader too: another member may not yet have what the last holder of the lock wrote.
    """

    def __init__(self, address: Address) -> None:
        self.address = address
        self.before_write: Callable[[], None] | None = None
        self.leader_only = False
        # The local server has no one to wait for, and counts its transactions anew after a purge.
        self._bookmarks = None if address.local else neo4j.GraphDatabase.bookmark_manager()
        self._drivers, self._closed = ExitStack(), False
        self._idle: list[neo4j.Driver] = []

    def read(self, name: str, label: str | None = None, /, **parameters: Any) -> Rows:
        return self.execute(_filled(name, label), parameters, neo4j.RoutingControl.READ)

    def write(self, name: str, label: str | None = None, /, **parameters: Any) -> Rows:
        if self.before_write:
            self.before_write()
        return self.execute(_filled(name, label), parameters, neo4j.RoutingControl.WRITE)

    def execute(self, text: str, parameters: dict[str, Any], routing: neo4j.RoutingControl) -> Rows:
        def work(transaction: neo4j.ManagedTransaction) -> Rows:
            with never_retried_if_too_large():
                return [dict(record.items()) for record in transaction.run(text, parameters)]

        with explained(self.address), self.session() as session:
            reads = routing == neo4j.RoutingControl.READ and not self.leader_only
            return session.execute_read(work) if reads else session.execute_write(work)

    @contextmanager
    def session(self, **options: Any) -> Iterator[neo4j.Session]:
        """Open a session that sees all that earlier ones wrote, in a cluster too."""
        database = self.address.database
        with (
            self._own_driver() as driver,
            driver.session(
                database=database, bookmark_manager=self._bookmarks, **options
            ) as opened,
        ):
            yield opened

    def agent(self) -> str:
        """Ask the server for its name and version."""
        with explained(self.address), self._own_driver() as driver:
            return driver.get_server_info().agent

    def reconnect(self, address: Address) -> None:
        """Drop the open connections, after the server has been restarted."""
        self._drivers.close()
        self.address, self._idle = address, []

    def close(self) -> None:
        self._closed = True
        self._drivers.close()

    @contextmanager
    def _own_driver(self) -> Iterator[neo4j.Driver]:
        """Borrow a driver that no other thread is using.

        When a transaction fails, driver 6.4 puts its connection back in the pool and then rolls
        back on it, by when it may be carrying another thread's transaction.
        """
        if self._closed:
            raise KgError("The graph is closed. Use it within `with connect() as graph`.")
        try:
            driver = self._idle.pop()
        except IndexError:
            driver = self._drivers.enter_context(_driver(self.address))
        try:
            yield driver
        finally:
            self._idle.append(driver)


@contextmanager
def connect(address: Address | None = None) -> Iterator[Graph]:
    """Connect to Neo4j, for the length of a `with` block.

    Args:
        address: The server. By default it is that of NEO4J_URI, or else the local one, which is
            installed and started if need be.

    Returns:
        The open connection.

    Example:
        >>> with connect() as opened:
        ...     opened.read("ancestors", id="ATC:A10")[0]["id"]
        'ATC:A'
    """
    with closing(Graph(address or own_server() or local_server())) as graph:
        agent = graph.agent()
        if tuple(map(int, re.findall(r"\d+", agent.partition("/")[2])[:2])) < OLDEST_NEO4J:
            raise too_old(agent)
        yield graph


def _filled(name: str, label: str | None) -> str:
    if label is not None and not re.fullmatch(r"\w+", label):
        raise KgError(f"{label!r} cannot be a system. Give its concepts ids such as MINE:1.")
    text = statement(name)
    for placeholder, kinds in _EDGE_LISTS.items():
        text = text.replace(placeholder, "|".join(kinds))
    return text.replace("`NAME`", f"`{label}`")


def _driver(address: Address) -> neo4j.Driver:
    if "@" in address.uri:
        raise KgError(
            "NEO4J_URI holds a user name or a password. Take them out, and set NEO4J_USERNAME "
            "and NEO4J_PASSWORD."
        )
    try:
        return neo4j.GraphDatabase.driver(
            address.uri,
            auth=(address.username, address.password) if address.password else None,
            connection_timeout=_CONNECT_SECONDS,
            connection_acquisition_timeout=2 * _CONNECT_SECONDS,
            max_transaction_retry_time=_LOCAL_RETRY_SECONDS if address.local else _RETRY_SECONDS,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise KgError(
            f"NEO4J_URI is {address.uri!r}, which is no Neo4j address. Write it as "
            "neo4j://HOST:7687, or neo4j+s://HOST for TLS."
        ) from error


def server_status() -> dict[str, Any]:
    """Return `running`, `uri`, `browser` and `pid` of the server that `connect` would use."""
    if address := own_server():
        with connect(address):
            return {"running": True, "uri": address.uri, "browser": None, "pid": None}
    if server := LocalServer().running():
        return {"running": True, "uri": server.uri, "browser": server.browser, "pid": server.pid}
    return {"running": False, "uri": None, "browser": None, "pid": None}
