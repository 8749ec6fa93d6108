"""Removes the traces of unloaded text from the local Neo4j, and says where others may be."""

import shutil

from kg.common.home import home
from kg.errors import KgError
from kg.server.local import DATABASE, LocalServer
from kg.store.address import Address
from kg.store.connection import Graph, connect
from kg.store.copying import check_unwritten, live_copy
from kg.store.locks import home_lock
from kg.store.state import read_state


def expect_leftovers(graph: Graph) -> None:
    """Note that text from notes is about to go. Commands then ask for a purge until it is done."""
    if graph.address.local:
        server = LocalServer()
        server.traceless.unlink(missing_ok=True)
        server.purge_due.touch()


def leftovers_expected(graph: Graph) -> bool:
    """Tell whether `expect_leftovers` was called, and no purge has finished since."""
    return graph.address.local and LocalServer().purge_due.exists()


def purge_leftovers(graph: Graph) -> list[str]:
    """Purge after removing text from notes, outside `write_lock`, and return notes for the user.

    The local server is restarted, and `graph` stays usable. A purge that fails is one of the notes.
    """
    elsewhere = (
        "Text from the notes may still be in earlier dumps, exports, plots and backups, and in "
        f"reports such as those in {home() / 'reports'}. Delete those that you no longer need."
    )
    if not graph.address.local:
        on_server = (
            f"Neo4j at {graph.address.uri} keeps deleted text in its store files, transaction logs "
            "and backups, and perhaps in its query log. To be rid of it, have its administrator "
            "run `neo4j-admin database copy`, or load your sources into a new database."
        )
        return [on_server, elsewhere]
    expect_leftovers(graph)
    server = LocalServer()
    try:
        purge(server)
        outcome = "The local Neo4j's files and logs were rewritten without the text from the notes."
    except (KgError, OSError) as error:
        outcome = (
            f"Text from the notes is still in the files under {server.folder}. Run `kg db purge` "
            f"to remove it. This time that failed: {error}"
        )
    graph.reconnect(Address.of(server, server.start()))
    return [outcome, elsewhere]


def purge(server: LocalServer) -> None:
    """Replace the store by a copy of what is live in it, and empty the logs."""
    with home_lock(), server.held():
        server.start()
        written = server.last_write()
        with live_copy(server) as copy:
            server.stop()
            check_unwritten(server, written)
            with server.replacing_database():
                for part in ("databases", "transactions"):
                    (copy.data / part / DATABASE).rename(server.data / part / DATABASE)
                shutil.rmtree(server.logs)
                with connect(Address.of(server, server.start_as_it_is(same_ports=True))) as graph:
                    state = read_state(graph)
        if not state.loading:  # else the text is not all deleted yet
            server.traceless.touch()
            server.purge_due.unlink(missing_ok=True)
