"""From what a user types to the one concept or system that it means."""

from dataclasses import dataclass

from kg.codes import SYSTEMS, checked_system, concept_id, official_code, system_called
from kg.errors import KgError
from kg.store.connection import Graph
from kg.store.state import read_state


@dataclass(frozen=True)
class Concept:
    """`run` is the run whose vector the concept holds."""

    id: str
    name: str | None
    run: str | None
    retired: bool


def find(graph: Graph, ids: list[str]) -> list[Concept]:
    return [Concept(**row) for row in graph.read("internal/find_concepts", ids=ids)]


def resolve(graph: Graph, text: str) -> Concept:
    """The concept with this id or bare code, dotted or not, in any case. It never guesses."""
    state = read_state(graph)
    systems, code = _systems_and_code(text.strip(), state.systems)
    found = find(graph, _possible_ids(systems, code))
    if not found:
        own = [system for system in systems if system not in SYSTEMS]
        found = find(graph, [key for system in own for key in _loosely(graph, system, code)])
    if len(found) > 1:
        lines = "".join(f"\n  {item.id}  {item.name or '(no name)'}" for item in found)
        raise KgError(f"{text!r} is ambiguous. Give one of these ids:{lines}")
    if not found:
        state.require_loaded()
        raise KgError(
            f"The graph has no concept with the code {text!r}. Check its spelling; "
            "`kg status` shows what is loaded."
        )
    return found[0]


def known_system(graph: Graph, text: str) -> str:
    """One of kg's systems, or of those that the graph has besides."""
    return checked_system(text, read_state(graph).systems)


def loaded_system(graph: Graph, text: str) -> str:
    loaded = read_state(graph).systems
    if (system := checked_system(text, loaded)) not in loaded:
        raise KgError(f"No {system} concepts are loaded. The graph has {', '.join(loaded)}.")
    return system


def _systems_and_code(text: str, loaded: list[str]) -> tuple[list[str], str]:
    """A user's own code may hold a colon, so only the name of a system makes a prefix."""
    prefix, colon, code = text.partition(":")
    if colon and (system := system_called(prefix, loaded)):
        return [system], code.strip()
    return sorted({*SYSTEMS, *loaded}), text


def _possible_ids(systems: list[str], code: str) -> list[str]:
    ids = []
    for system in systems:
        if system in SYSTEMS:
            spellings = {official_code(system, code)}
        else:  # an id is taken as written, so that codes which differ in case alone can be had
            spellings = {code} if len(systems) == 1 else {code, code.upper(), code.lower()}
        ids += [concept_id(system, spelling) for spelling in spellings if spelling]
    return ids


def _loosely(graph: Graph, system: str, code: str) -> list[str]:
    """Case and dots may differ, unless the code is all digits: 1.10 is not 11.0."""
    if not any(map(str.isalpha, code)):
        return []
    rows = graph.read("internal/find_loosely", system, code=code.upper().replace(".", ""))
    return [row["id"] for row in rows]
