"""What cypher/related.cypher needs beside the vectors: lists of neighbours, and cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hcoe.cells import Cell, Points, Rows, partition
from hcoe.neighbours import NONE, Neighbours
from hcoe.progress import progress

LISTED = 64
"""The length of a list, which cypher/related.cypher knows too."""

_LISTED_IN_EACH = "ATC"
"""A drug is about equally far from most diagnoses, so that a search could pass over few cells."""


@dataclass(frozen=True)
class SearchAids:
    """Concepts are numbered from 1, cell by cell: `place` has each row's number.

    `cells` are the properties of the :KgCell nodes. `near` has each row's lists of places, one
    after another and each filled up with 0.
    """

    place: Rows
    cells: list[dict[str, Any]]
    near: dict[int, Rows]

    @classmethod
    def of(cls, systems: Sequence[str], points: Points, room: Points) -> "SearchAids":
        """`systems` has the system of each row."""
        names, system_of = np.unique(systems, return_inverse=True)
        cells: dict[str, list[Cell]] = {}
        with progress("Grouping vectors", len(points)) as advance:
            for number, name in enumerate(names.tolist()):
                cells[name] = partition(points, room, rows := np.flatnonzero(system_of == number))
                advance(len(rows))
        place, nodes = _numbered(cells, len(points))
        return cls(place, nodes, _lists(cells, Neighbours(points, room, LISTED), place))


def _numbered(cells: dict[str, list[Cell]], size: int) -> tuple[Rows, list[dict[str, Any]]]:
    place, nodes, first = np.zeros(size, np.intp), [], 1
    for system, own in cells.items():
        for cell in own:
            order = np.argsort(-cell.offsets, kind="stable")
            place[cell.rows[order]] = first + np.arange(len(order))
            shape = {"centre": cell.centre.tolist(), "offsets": cell.offsets[order].tolist()}
            nodes.append({"system": system, "first": first, "room": cell.room, **shape})
            first += len(order)
    return place, nodes


def _lists(cells: dict[str, list[Cell]], nearest: Neighbours, place: Rows) -> dict[int, Rows]:
    members = {name: np.concatenate([cell.rows for cell in own]) for name, own in cells.items()}
    searches = {name: 2 + (len(cells) - 1) * (name == _LISTED_IN_EACH) for name in cells}
    lists: dict[int, Rows] = {}
    total = sum(len(members[name]) * searches[name] for name in cells)
    with progress("Listing neighbours", total) as advance:
        for name, rows in members.items():
            own = nearest.search(rows, cells[name], advance)
            others = [cell for other in cells if other != name for cell in cells[other]]
            found = [nearest.search(rows, others, advance, known=own), own]
            if name == _LISTED_IN_EACH:
                found += [
                    own if s == name else nearest.search(rows, cells[s], advance) for s in cells
                ]
            near = np.hstack([nearest.rows(rows, part) for part in found])
            places = np.where(near == NONE, 0, place[near]).astype(np.int32)
            lists.update(zip(rows.tolist(), places, strict=True))
    return lists
