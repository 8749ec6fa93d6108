"""Groups points of the ball into tight cells, so that an exact search can pass over most."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Rows = NDArray[np.intp]

CELL_SIZE = 128
_ROOM_RATIO = 4
_POWER_ITERATIONS = 4


@dataclass(frozen=True)
class Cell:
    """No point of `rows` is further than `radius` from `centre`, or has more than `room`."""

    rows: Rows
    centre: Points
    radius: float
    room: float


def room_of(points: Points, curvature: float) -> Points:
    """1 − c|x|²: 1 at the origin and 0 at the rim."""
    return np.asarray(1 - curvature * np.einsum("ij,ij->i", points, points))


def partition(points: Points, room: Points, rows: Rows) -> list[Cell]:
    """Split `rows` into bands of similar room, and halve each band until its parts are small."""
    band = np.floor(np.log(room[rows]) / np.log(_ROOM_RATIO))
    pending = [rows[band == value] for value in np.unique(band)]
    cells = []
    while pending:
        part = pending.pop()
        centre = points[part].mean(axis=0)
        offsets = points[part] - centre
        lengths = np.linalg.norm(offsets, axis=1)
        if len(part) <= CELL_SIZE or (offsets == offsets[0]).all():
            cells.append(Cell(part, centre, float(lengths.max()), float(room[part].max())))
        else:
            pending += [part[side] for side in _bisect(offsets, offsets[lengths.argmax()])]
    return cells


def _bisect(offsets: Points, axis: Points) -> tuple[Rows, Rows]:
    """Cut across the main axis, where the two sides differ most, so that clusters stay whole."""
    for _ in range(_POWER_ITERATIONS):
        axis = offsets.T @ (offsets @ axis)
        axis /= np.linalg.norm(axis)
    along = offsets @ axis
    order = np.argsort(along, kind="stable")
    left = np.arange(1, len(order))
    between = np.cumsum(along[order])[:-1] ** 2 / (left * (len(order) - left))
    cut = int(between.argmax()) + 1
    return order[:cut], order[cut:]
