"""The local graph to a file and back, in Neo4j's own dump format."""

import logging
import shutil
import tempfile
from pathlib import Path

from kg.errors import KgError
from kg.server.local import LocalServer
from kg.store.address import Address, own_server
from kg.store.connection import connect
from kg.store.locks import home_lock
from kg.store.state import State, read_state

log = logging.getLogger(__name__)

_DATABASE = "neo4j"
_FILE = f"{_DATABASE}.dump"
_STARTS = (b"DZV1", b"DGV1")


def dump(path: Path) -> None:
    """The server stops meanwhile, and is left as it was found."""
    server = _local("dump")
    if path.exists() and not path.is_file():
        raise KgError(f"{path} is not an ordinary file. Give a name such as graph.dump.")
    with home_lock(), server.held():
        was_running = server.running()
        # Starting it recovers a store that was not shut down cleanly, which cannot be dumped.
        with connect() as graph:
            state = read_state(graph)
        state.require_loaded()
        if state.publishing:
            state.served_run()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".dump", dir=path.parent.resolve()) as folder:
            server.stop()
            log.info("Writing the dump")
            failure = f"Cannot write {path}. Check that its disk has room."
            server.admin(failure, "database", "dump", f"--to-path={folder}", _DATABASE)
            Path(folder, _FILE).replace(path)
        if was_running:
            server.start()


def check_dump(path: Path) -> None:
    """Refuse at once what cannot be restored here."""
    _local("load")
    if not path.is_file():
        raise KgError(f"There is no file {path}. Give one that `kg db dump` wrote.")
    with path.open("rb") as file:
        if not file.read(4).startswith(_STARTS):
            raise KgError(f"{path} is no Neo4j dump. Give a file that `kg db dump` wrote.")


def restore(path: Path) -> str | None:
    """Returns the served run's name. The present graph goes only once the dump's has opened."""
    check_dump(path)
    server = LocalServer()
    with home_lock(), server.held():
        server.undo_restore()
        if not server.has_started():
            server.start()
        server.stop()
        try:
            server.data.rename(server.earlier_data)
            _load(server, path)
            run = _check_restored(server, path).run
        except KgError as error:
            server.undo_restore()
            raise KgError(f"{error} The graph from before is still there.") from error
        gone = server.folder / "data.gone"
        shutil.rmtree(gone, ignore_errors=True)
        shutil.rmtree(server.earlier_data.rename(gone))
    return run["name"] if run else None


def _load(server: LocalServer, path: Path) -> None:
    log.info("Reading the dump")
    # The users and their passwords stay.
    shutil.copytree(server.earlier_data, server.data, ignore=shutil.ignore_patterns(_DATABASE))
    with path.open("rb") as file:
        failure = f"Cannot read {path}, which may be cut short or from a newer Neo4j."
        server.admin(failure, "database", "load", "--from-stdin", _DATABASE, given=file)


def _check_restored(server: LocalServer, path: Path) -> State:
    with connect(Address.of(server, server.start_as_it_is())) as graph:
        if (state := read_state(graph)).empty:
            raise KgError(f"{path} holds no graph of kg's.")
    return state


def _local(verb: str) -> LocalServer:
    if own_server():
        raise KgError(
            f"NEO4J_URI is set, and this is for the local Neo4j only. On your own server, use "
            f"`neo4j-admin database {verb}`: its files are the same."
        )
    return LocalServer()
