"""Tells which notes are early in their stay, and which are late."""

import polars as pl

ALL, EARLY, LATE = "all", "early", "late"

UNTIMED = "no time or no known stay"
NO_LENGTH = "a stay that does not end after it begins"
OUTSIDE = "a time outside the stay"
STRADDLING = "a date, with no hour, that straddles the cut"

_DAY = 86_400


def placement(fraction: float, literal: bool) -> pl.Expr:
    """Give EARLY, LATE, or the reason that a note is neither.

    `time`, `admitted` and `discharged` are in seconds, each with a flag `..._is_date` if no hour
    was written. A date stands for any moment of its day, and so does a note's midnight, which is
    how MIMIC writes a date. The `literal` reading is the paper's: a date is its midnight, and all
    that is not early is late.
    """
    time, admitted, discharged = map(pl.col, ("time", "admitted", "discharged"))

    def last(column: str) -> pl.Expr:
        return pl.col(column) + pl.col(f"{column}_is_date") * (0 if literal else _DAY - 1)

    def cut(start: pl.Expr, end: pl.Expr) -> pl.Expr:
        return (start + fraction * (end - start)).round(3)  # 0.7 of 10 hours is 7, not a hair less

    outside = (last("time") < admitted) | (time > last("discharged"))
    return (
        pl.when(pl.any_horizontal(time.is_null(), admitted.is_null(), discharged.is_null()))
        .then(pl.lit(UNTIMED))
        .when(last("discharged") <= admitted)
        .then(pl.lit(NO_LENGTH))
        .when(outside & (not literal))
        .then(pl.lit(OUTSIDE))
        .when(last("time") <= cut(admitted, discharged))
        .then(pl.lit(EARLY))
        .when(time >= cut(last("admitted"), last("discharged")))
        .then(pl.lit(LATE))
        .otherwise(pl.lit(STRADDLING))
    )
