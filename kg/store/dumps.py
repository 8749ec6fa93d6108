"""Dumps the local graph to a file and restores it, in Neo4j's own format."""

import logging
from contextlib import nullcontext
from pathlib import Path

from kg.common.home import PRIVATE_FILE
from kg.common.output import streaming
from kg.errors import KgError
from kg.server.local import DATABASE, LocalServer
from kg.store.address import Address, own_server
from kg.store.connection import connect
from kg.store.copying import live_copy
from kg.store.locks import home_lock
from kg.store.state import State, read_state

log = logging.getLogger(__name__)

_OWN_TOOL = "use `neo4j-admin database {}`: its files are the same"
_STARTS = (b"DZV1", b"DGV1")


def dump(path: Path) -> None:
    """Write the graph to `path`, and leave the server running or stopped as it was found.

    A store that may hold traces of unloaded notes is copied first, which takes far longer.
    """
    server = only_local(_OWN_TOOL.format("dump"))
    with home_lock(), server.held(), streaming(path, PRIVATE_FILE) as file:
        was_running = server.running()
        with connect() as graph:
            state = read_state(graph)
        state.require_loaded()
        if state.publishing:
            state.served_run()
        if traceless := server.traceless.exists():
            server.stop()
        with nullcontext(server) if traceless else live_copy(server) as source:
            log.info("Writing the dump")
            failure = f"Cannot write {path}."
            source.admin(failure, "database", "dump", "--to-stdout", DATABASE, into=file)
        if was_running:
            server.start()
        else:
            server.stop()


def check_dump(path: Path) -> None:
    """Refuse at once what cannot be restored here."""
    only_local(_OWN_TOOL.format("load"))
    if not path.is_file():
        raise KgError(f"There is no file {path}. Give one that `kg db dump` wrote.")
    with path.open("rb") as file:
        if not file.read(4).startswith(_STARTS):
            raise KgError(f"{path} is no Neo4j dump. Give a file that `kg db dump` wrote.")


def restore(path: Path) -> str | None:
    """Replace the graph once the dump's has opened, and return the name of its served run."""
    check_dump(path)
    server = LocalServer()
    with home_lock(), server.held():
        server.tidy()
        if not server.has_started():
            server.start()
        try:
            with server.replacing_database(), path.open("rb") as file:
                log.info("Reading the dump")
                server.traceless.unlink(missing_ok=True)
                failure = f"Cannot read {path}, which may be cut short or from a newer Neo4j."
                server.admin(failure, "database", "load", "--from-stdin", DATABASE, given=file)
                run = _check_restored(server, path).run
        except KgError as error:
            raise KgError(f"{error} The graph from before is still there.") from error
    return run["name"] if run else None


def _check_restored(server: LocalServer, path: Path) -> State:
    with connect(Address.of(server, server.start_as_it_is())) as graph:
        if (state := read_state(graph)).empty:
            raise KgError(f"{path} holds no graph of kg's.")
    return state


def only_local(remedy: str) -> LocalServer:
    if own_server():
        raise KgError(
            f"NEO4J_URI is set, and this is for the local Neo4j only. On your own server, {remedy}."
        )
    return LocalServer()
