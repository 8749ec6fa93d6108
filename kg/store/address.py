"""Chooses the Neo4j to use: the user's own server, or else the local one."""

import logging
import os
from dataclasses import dataclass, field

from kg.server.local import DATABASE, LocalServer
from kg.server.process import USERNAME, Running

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Address:
    """A server and how to sign in. `browser` is known for the local server only."""

    uri: str
    username: str = USERNAME
    password: str | None = field(default=None, repr=False)
    database: str | None = None
    browser: str | None = None

    @property
    def local(self) -> bool:
        return self.browser is not None

    @classmethod
    def of(cls, server: LocalServer, running: Running) -> "Address":
        return cls(running.uri, USERNAME, server.password(), DATABASE, running.browser)


def own_server() -> Address | None:
    """Return the server that NEO4J_URI names, if it is set."""
    if uri := os.environ.get("NEO4J_URI", "").strip():
        username = os.environ.get("NEO4J_USERNAME") or USERNAME
        password, database = os.environ.get("NEO4J_PASSWORD"), os.environ.get("NEO4J_DATABASE")
        return Address(uri, username, password or None, database or None)
    return None


def local_server() -> Address:
    """Return the local server, after installing and starting it if need be."""
    server = LocalServer()
    address = Address.of(server, server.start())
    if server.purge_due.exists():
        log.warning("Unloaded text from notes may still be in Neo4j's files. Run `kg db purge`.")
    return address
