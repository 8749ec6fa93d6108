"""The candidate parents of a new term, and how their scores become probabilities."""

from collections.abc import Iterable
from dataclasses import dataclass

from hcoe.common.arrays import Flags, Floats


@dataclass(frozen=True)
class Calibration:
    """How scores become probabilities: logit = `sharpness` × cosine, less `childless` for a
    candidate parent that has no child yet.

    `level` is None in a DAG. `families` counts the variant groups that were held out to fit it.
    """

    system: str
    level: int | None
    sharpness: float
    childless: float
    families: int


@dataclass(frozen=True)
class Parents:
    """Candidate parents of one system and level (None in a DAG), and whether each has children."""

    system: str
    level: int | None
    node: Floats
    have_children: Flags

    def calibration(self, calibrations: Iterable[Calibration]) -> Calibration | None:
        """Return the one that was fitted for this system and level."""
        own = (one for one in calibrations if (one.system, one.level) == (self.system, self.level))
        return next(own, None)
