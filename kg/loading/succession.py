"""Which source is a later release of which, and what is left of the earlier one."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kg.loading.sources import Source
from kg.releases import compare_releases
from kg.statements import VOUCHED, system_of

# SNOMED CT never drops a concept. A release that lacks one of these is another edition.
_OF_AN_EXTENSION = r"^SNOMED:\d{8,}10\d$"


def shared_systems(new: Source, old: Source) -> list[str]:
    """The systems of which `new` has at least half of `old`'s codes.

    With fewer it is an excerpt or another part, and what it lacks has not vanished.
    """
    kept = pl.col("id").is_in(new.statements.subjects["id"].implode())
    shares = old.statements.subjects.group_by("system").agg(share=kept.mean())
    return sorted(shares.filter(pl.col("share") >= 0.5)["system"])


def superseded_systems(new: Source, old: Source) -> list[str]:
    """The systems in which `new` speaks in place of `old`, an earlier release of its series."""
    order = compare_releases(new.release, old.release)
    if old.key in new.follows and order != -1:
        return sorted(new.statements.subjects["system"].unique())
    return shared_systems(new, old) if new.series == old.series and order == 1 else []


def successors(old: Source, sources: Sequence[Source]) -> list[Source]:
    return [new for new in sources if superseded_systems(new, old)]


def excerpted(new: Source, sources: Sequence[Source]) -> list[Source]:
    """The earlier lists that `new` would supersede, if it had enough of their codes."""
    return [
        old
        for old in sources
        if new.statements.lists
        and new.series == old.series
        and compare_releases(new.release, old.release) == 1
        and not superseded_systems(new, old)
    ]


def in_force(old: Source, sources: Sequence[Source]) -> Source:
    """`old` without what later releases restate, and with its vanished codes retired.

    Its edges from vanished codes get `outdated`: they stay unless the code is still in use.
    """
    concepts, edges = old.statements.concepts, old.statements.edges.with_columns(outdated=False)
    for new in sources:
        if systems := superseded_systems(new, old):
            concepts, edges = _superseded(concepts, edges, new, systems)
        elif systems := _outlisted_systems(new, old):
            concepts = _retiring(concepts, _vanished("id", new, systems) & VOUCHED)
    return replace(old, statements=replace(old.statements, concepts=concepts, edges=edges))


def _superseded(
    concepts: pl.DataFrame, edges: pl.DataFrame, new: Source, systems: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    concepts = concepts.filter(~_restated("id", new, systems))
    knows_status = pl.col("retired").is_not_null()
    # A release that has no map to a system, as one edition has and another not, leaves that map.
    targets = new.statements.edges.filter(type="MAPS_TO").select(system_of("end").unique())
    covered = (pl.col("type") != "MAPS_TO") | system_of("end").is_in(targets["system"].implode())
    vanished = _vanished("start", new, systems)
    dropped = _restated("start", new, systems) | (vanished & (pl.col("type") == "INDICATED_FOR"))
    return (
        _retiring(concepts, _vanished("id", new, systems) & knows_status),
        edges.remove(dropped & covered).with_columns(
            outdated=pl.col("outdated") | (vanished & covered)
        ),
    )


def _outlisted_systems(new: Source, old: Source) -> list[str]:
    """The systems whose whole list `new` gives, as of a later date than `old`."""
    if not new.statements.lists or compare_releases(new.release, old.release) != 1:
        return []
    return [system for system in shared_systems(new, old) if system in new.statements.lists]


def _restated(column: str, new: Source, systems: list[str]) -> pl.Expr:
    kept = pl.col(column).is_in(new.statements.subjects["id"].implode())
    return system_of(column).is_in(systems) & kept


def _vanished(column: str, new: Source, systems: list[str]) -> pl.Expr:
    absent = system_of(column).is_in(systems) & ~_restated(column, new, systems)
    return absent & ~pl.col(column).str.contains(_OF_AN_EXTENSION)


def _retiring(concepts: pl.DataFrame, condition: pl.Expr) -> pl.DataFrame:
    return concepts.with_columns(retired=pl.when(condition).then(True).otherwise("retired"))
