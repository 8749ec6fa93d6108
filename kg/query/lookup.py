"""From what a user types to the one concept or system that it means."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kg.codes import SYSTEMS, checked_system, possible_ids, systems_and_code
from kg.errors import KgError
from kg.store.connection import Graph
from kg.store.state import read_state

_NO_SUBSTANCE = re.compile(r"(combinations?|various|others?)\b", re.IGNORECASE)


class AbsentError(KgError):
    """The graph has no such concept."""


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
    """The concept with this id, code (dotted or not) or name, in any case. It never guesses."""
    found = resolve_substance(graph, text)
    if len(found) > 1:
        raise ambiguous(text, [(concept.id, concept.name) for concept in found])
    return found[0]


def resolve_substance(graph: Graph, text: str) -> list[Concept]:
    """As `resolve`, but the name of a substance gives its ATC codes, one for each route or use."""
    state = read_state(graph)
    found = _by_code(graph, text, state.systems) or _by_name(graph, text)
    if len(found) > 1 and not _one_substance(found):
        raise ambiguous(text, [(concept.id, concept.name) for concept in found])
    if not found:
        state.require_loaded()
        raise AbsentError(
            f"The graph has no concept with the code {text!r}, and none with that name. Check its "
            "spelling, or try `kg search`; `kg status` shows what is loaded."
        )
    return found


def ambiguous(text: str, candidates: Sequence[tuple[Any, ...]]) -> KgError:
    """`candidates` are ids with their names."""
    lines = "".join(f"\n  {key}  {name or '(no name)'}" for key, name in candidates)
    return KgError(f"{text!r} is ambiguous. Give one of these ids:{lines}")


def known_system(graph: Graph, text: str) -> str:
    """One of kg's systems, or of those that the graph has besides."""
    return checked_system(text, read_state(graph).systems)


def loaded_system(graph: Graph, text: str) -> str:
    loaded = read_state(graph).systems
    if (system := checked_system(text, loaded)) not in loaded:
        raise KgError(f"No {system} concepts are loaded. The graph has {', '.join(loaded)}.")
    return system


def _by_code(graph: Graph, text: str, loaded: list[str]) -> list[Concept]:
    if found := find(graph, possible_ids(text, loaded)):
        return found
    systems, code = systems_and_code(text, loaded)
    own = [system for system in systems if system not in SYSTEMS]
    return find(graph, [key for system in own for key in _loosely(graph, system, code)])


def _by_name(graph: Graph, text: str) -> list[Concept]:
    """A name goes before a synonym, and that before what the links call a substance."""
    words = " ".join(unicodedata.normalize("NFC", text).lower().split())
    rows = graph.read("internal/find_by_name", text=words)
    rows = [row for row in rows if row["own"]] or rows
    rows = rows or graph.read("internal/find_by_ingredient", text=words)
    found = find(graph, [row["id"] for row in rows])
    return [concept for concept in found if not concept.retired] or found


def _one_substance(found: list[Concept]) -> bool:
    return all(
        re.fullmatch(r"ATC:\w{7}", concept.id) and not _NO_SUBSTANCE.match(concept.name or "")
        for concept in found
    )


def _loosely(graph: Graph, system: str, code: str) -> list[str]:
    """Case and dots may differ, unless the code is all digits: 1.10 is not 11.0."""
    if not any(map(str.isalpha, code)):
        return []
    rows = graph.read("internal/find_loosely", system, code=code.upper().replace(".", ""))
    return [row["id"] for row in rows]
