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


def find(graph: Graph, ids: list[str]) -> list[Concept]:
    return [Concept(**row) for row in graph.read("internal/find_concepts", ids=ids)]


def resolve(graph: Graph, text: str) -> Concept:
    """The concept with this id or bare code, dotted or not, in any case. It never guesses."""
    state = read_state(graph)
    found = find(graph, _possible_ids(text))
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


def loaded_system(graph: Graph, text: str) -> str:
    system = checked_system(text)
    loaded = [row["system"] for row in graph.read("internal/count_concepts")]
    if system not in loaded:
        raise KgError(f"No {system} concepts are loaded. The graph has {', '.join(loaded)}.")
    return system


def _possible_ids(text: str) -> list[str]:
    prefix, _, code = text.rpartition(":")
    systems = [system for system in SYSTEMS if not prefix or system == system_called(prefix)]
    spellings = ((system, official_code(system, code)) for system in systems)
    return [concept_id(system, spelling) for system, spelling in spellings if spelling]
