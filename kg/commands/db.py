"""kg db start, stop and status."""

import typer

from kg.commands.output import JsonOption, print_json, say
from kg.errors import KgError

app = typer.Typer(
    help="The local Neo4j. Any command that needs it starts it.", no_args_is_help=True
)


@app.command()
def start() -> None:
    """Install Neo4j if need be, and start it."""
    from kg.server.local import LocalServer
    from kg.store.connection import own_server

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


def print_browser(address: str) -> None:
    from kg.server.local import USERNAME, LocalServer

    say(f"Neo4j Browser: {address}")
    say(f"Sign in as {USERNAME}, with the password in {LocalServer().password_file}")
