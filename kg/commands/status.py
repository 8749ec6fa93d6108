"""kg status."""

from typing import Any

from kg.commands.output import JsonOption, print_json, print_table, say

_ORIGINS = {"user": "you", "demo": "the demo", "sample": "the demo: a model-written illustration"}


def status(as_json: JsonOption = False) -> None:
    """Show what is loaded, and which run is served."""
    from kg.runs.status import status as read_status
    from kg.store.connection import connect

    with connect() as graph:
        found = read_status(graph)
    if as_json:
        print_json(found)
        return
    if found["sources"] or found["systems"]:
        systems = (list(row.values()) for row in found["systems"])
        print_table("", ("System", "Concepts", "Named", "Retired", "With a vector"), systems)
        print_table("", ("Edges", "Count"), found["edges"].items())
        headers = ("Source", "Format", "Release", "SHA-256", "Loaded by", "Key")
        print_table("", headers, map(_source_cells, found["sources"]))
        say(f"\nServed run: {found['run'] or 'none. `kg train` makes one.'}")
    else:
        say("The graph is empty. Run `kg load PATH...`, or try `kg demo`.")
    for note in found["vectors"]["notes"] if found["vectors"] else ():
        say(note, "yellow")
    if found["loading"]:
        say("A load has not finished. If it was interrupted, run it again.", "yellow")
    if name := found["publishing"]:
        say(f"{name} is not fully published. `kg publish {name}` finishes that.", "yellow")


def _source_cells(source: dict[str, Any]) -> tuple[str, ...]:
    release = " ".join(
        filter(None, [source["release"], source["superseded_by"] and "(superseded)"])
    )
    digits = (source["hash"] or "")[:12]
    origin = _ORIGINS[source["origin"]]
    return source["name"], source["format"], release, digits, origin, source["key"]
