"""Finds room for labels, so that none touches another."""

from collections.abc import Iterator

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from hcoe.geometry.clusters import Points

_DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
_GAPS = (9, 18, 32, 50, 75, 105, 140, 180, 230)
_PADDING = 2.5
_COVERED_COST = 60
"""Hiding a dot is as bad as a leader that is this much longer."""


def place(anchors: Points, sizes: Points, dots: Points, frame: Bbox) -> list[Bbox | None]:
    """Find a box for each anchor in turn, or None if there is no room. Lengths are in points.

    A box is in `frame`, and clear of the other boxes, of their leaders and of the anchors.
    """
    boxes: list[Bbox | None] = []
    taken: list[Bbox] = []
    leaders: list[Path] = []
    for anchor, size in zip(anchors, sizes, strict=True):
        ranked = sorted(_candidates(anchor, size, dots), key=lambda candidate: candidate[0])
        for _, box in ranked:
            room, leader = box.padded(_PADDING), Path(np.array([anchor, touch(box, anchor)]))
            if (
                frame.count_contains(room.corners()) == 4
                and not room.padded(_PADDING).count_contains(anchors)
                and not any(
                    room.overlaps(other) or leader.intersects_bbox(other) for other in taken
                )
                and not any(other.intersects_bbox(room, filled=False) for other in leaders)
            ):
                taken.append(room)
                leaders.append(leader)
                boxes.append(box)
                break
        else:
            boxes.append(None)
    return boxes


def touch(box: Bbox, anchor: Points) -> Points:
    """Find where the leader from `anchor` meets `box`."""
    return np.asarray(np.clip(anchor, box.min, box.max))


def _candidates(anchor: Points, size: Points, dots: Points) -> Iterator[tuple[float, Bbox]]:
    half = size / 2
    for gap in _GAPS:
        for turn in _DIRECTIONS:
            direction = np.array([turn.real, turn.imag])
            centre = anchor + gap * direction + half * direction / np.abs(direction).max()
            box = Bbox(np.array([centre - half, centre + half]))
            yield gap + _COVERED_COST * box.padded(_PADDING).count_contains(dots), box
