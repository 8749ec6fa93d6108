"""kg db start, stop, status, dump, restore and purge."""

from pathlib import Path
from typing import Annotated

import typer

from kg.commands.consent import YesOption, confirm, confirm_replacing
from kg.commands.output import JsonOption, print_json, say
from kg.errors import KgError

app = typer.Typer(
    help="The local Neo4j. Any command that needs it starts it.", no_args_is_help=True
)


@app.command()
def start() -> None:
    """Install Neo4j if need be, and start it."""
    from kg.server.local import LocalServer
    from kg.store.address import own_server

    if own_server():
        raise KgError("NEO4J_URI is set, so kg uses that server. Unset it to use the local one.")
    running = LocalServer().start()
    say(f"Neo4j is running at {running.uri} (pid {running.pid}).")
    print_browser(running.browser)


@app.command()
def stop() -> None:
    """Shut the local Neo4j down. Its data stays."""
    from kg.server.local import LocalServer

    say("Stopped the local Neo4j." if LocalServer().stop() else "The local Neo4j is not running.")


@app.command()
def status(as_json: JsonOption = False) -> None:
    """Say whether the server that kg uses is running, and where. This starts nothing."""
    from kg.store.connection import server_status

    found = server_status()
    if as_json:
        print_json(found)
    elif not found["running"]:
        say("The local Neo4j is not running. `kg db start` starts it.")
    elif found["pid"] is None:
        say(f"Neo4j answers at {found['uri']}, from NEO4J_URI.")
    else:
        say(f"Neo4j is running at {found['uri']} (pid {found['pid']}).")
        print_browser(found["browser"])


@app.command()
def dump(
    path: Annotated[Path, typer.Argument(help="The file to write.")], yes: YesOption = False
) -> None:
    """Write the local graph with its vectors to a file that only you can read."""
    from kg.common.run_record import runs_folder
    from kg.store import dumps

    confirm_replacing(path, yes)
    dumps.dump(path)
    say(f"Wrote {path}. The runs' models are not in it: they are in {runs_folder()}.")


@app.command()
def restore(
    path: Annotated[Path, typer.Argument(help="A file from `kg db dump`.")], yes: YesOption = False
) -> None:
    """Replace the local graph by the one in a dump."""
    from kg.common.run_record import run_folder
    from kg.server.local import LocalServer
    from kg.store import dumps

    dumps.check_dump(path)
    if LocalServer().has_started():
        confirm("This replaces everything in the local database.", yes)
    served = dumps.restore(path)
    say(f"Restored the graph from {path}.")
    if served and not run_folder(served).exists():
        say(f"`kg search` and `kg place` also need its run's folder, as {run_folder(served)}")


@app.command()
def purge() -> None:
    """Rewrite the local Neo4j's files without the traces of what was deleted. It restarts."""
    from kg.store import leftovers
    from kg.store.dumps import only_local

    leftovers.purge(only_local("use `neo4j-admin database copy`"))
    say("The local Neo4j's files and logs now hold only what is in the graph.")


def print_browser(address: str) -> None:
    from kg.server.local import LocalServer
    from kg.server.process import USERNAME

    say(f"Neo4j Browser: {address}")
    say(f"Sign in as {USERNAME}, with the password in {LocalServer().password_file}")
