"""The connection to Neo4j: the user's own server, or else the local one."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import neo4j
from neo4j import exceptions

from hcoe.progress import progress
from kg.errors import KgError
from kg.server.local import USERNAME, LocalServer
from kg.store.cypher import statement, with_label

Rows = list[dict[str, Any]]

OLDEST_NEO4J = (5, 26)
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Address:
    """A server and how to sign in. `browser` is known for the local server only."""

    uri: str
    username: str = USERNAME
    password: str | None = field(default=None, repr=False)
    database: str | None = None
    browser: str | None = None


def own_server() -> Address | None:
    """The server that NEO4J_URI names, if it is set."""
    if uri := os.environ.get("NEO4J_URI", "").strip():
        username = os.environ.get("NEO4J_USERNAME") or USERNAME
        password, database = os.environ.get("NEO4J_PASSWORD"), os.environ.get("NEO4J_DATABASE")
        return Address(uri, username, password or None, database or None)
    return None


def local_server() -> Address:
    """The local server, installed and started if need be."""
    server = LocalServer()
    running = server.start()
    return Address(running.uri, USERNAME, server.password(), "neo4j", running.browser)


class Graph:
    """Runs Cypher. A `name` is that of a file in cypher/, and a `label` fills its `SYSTEM`."""

    def __init__(self, driver: neo4j.Driver, address: Address) -> None:
        self.driver, self.address = driver, address

    def read(self, name: str, label: str | None = None, /, **parameters: Any) -> Rows:
        return self.execute(
            with_label(statement(name), label), parameters, neo4j.RoutingControl.READ
        )

    def write(self, name: str, label: str | None = None, /, **parameters: Any) -> Rows:
        return self.execute(
            with_label(statement(name), label), parameters, neo4j.RoutingControl.WRITE
        )

    def write_batches(
        self, name: str, rows: Iterable[Any], total: int, label: str, size: int, **parameters: Any
    ) -> None:
        """Run a statement on `total` rows, as $rows, with a transaction for each `size`."""
        remaining = iter(rows)
        with progress(label, total) as advance:
            while batch := list(islice(remaining, size)):
                self.write(name, rows=batch, **parameters)
                advance(len(batch))

    def execute(self, text: str, parameters: dict[str, Any], routing: neo4j.RoutingControl) -> Rows:
        with explained(self.address):
            return self.driver.execute_query(
                text,
                parameters,
                routing_=routing,
                database_=self.address.database,
                result_transformer_=lambda result: [dict(record.items()) for record in result],
            )


@contextmanager
def connect(address: Address | None = None) -> Iterator[Graph]:
    """Open the graph at `address`, else at NEO4J_URI, else on the local server."""
    address = address or own_server() or local_server()
    with _driver(address) as driver:
        with explained(address):
            agent = driver.get_server_info().agent
        _check_version(agent)
        yield Graph(driver, address)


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
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise KgError(
            f"NEO4J_URI is {address.uri!r}, which is no Neo4j address. Write it as "
            "neo4j://HOST:7687, or neo4j+s://HOST for TLS."
        ) from error


def _check_version(agent: str) -> None:
    version = tuple(int(number) for number in re.findall(r"\d+", agent.partition("/")[2])[:2])
    if version < OLDEST_NEO4J:
        raise KgError(f"The server is {agent}, and kg needs Neo4j 5.26 or later. Upgrade it.")


@contextmanager
def explained(address: Address) -> Iterator[None]:
    """Turn the driver's errors into one message with a remedy."""
    local = address.browser is not None
    try:
        yield
    except exceptions.AuthError as error:
        remedy = "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        if local:
            remedy = f"If you changed it, write the new one into {LocalServer().password_file}."
        raise KgError(
            f"Neo4j at {address.uri} refused the password for {address.username!r}. {remedy}"
        ) from error
    except exceptions.Neo4jError as error:
        missing = "DatabaseNotFound" in (error.code or "")
        remedy = " Check NEO4J_DATABASE." if missing else ""
        raise KgError(f"Neo4j says: {error.message}{remedy}") from error
    except exceptions.DriverError as error:
        remedy = (
            "Check that it is running, and NEO4J_URI's host, Bolt port and scheme "
            "(+s is TLS with a trusted certificate, +ssc with a self-signed one)."
        )
        if local:
            remedy = "Run the command again, which starts it if it has stopped."
        raise KgError(f"Cannot reach Neo4j at {address.uri}. {remedy}") from error


def server_status() -> dict[str, Any]:
    """`running`, `uri`, `browser` and `pid` of the server that `connect` would use."""
    if address := own_server():
        with connect(address):
            return {"running": True, "uri": address.uri, "browser": None, "pid": None}
    if server := LocalServer().running():
        return {"running": True, "uri": server.uri, "browser": server.browser, "pid": server.pid}
    return {"running": False, "uri": None, "browser": None, "pid": None}
