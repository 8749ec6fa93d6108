from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kg.errors import KgError
from kg.parsing.frames import as_polars


def test_pandas_keeps_its_values_and_gaps_become_null():
    table = pd.DataFrame(
        {
            "text": ["E11", np.nan],
            "kind": pd.Categorical(["a", None]),
            "whole": pd.array([1, None], dtype="Int64"),
            "real": [0.5, np.nan],
            "codes": [np.array(["I10", "E11"], dtype=object), None],
            "time": pd.to_datetime(["2020-01-02 03:04", None]),
        }
    )
    assert as_polars(table).rows() == [
        ("E11", "a", 1, 0.5, ["I10", "E11"], datetime(2020, 1, 2, 3, 4)),
        (None,) * 6,
    ]


def test_a_named_index_is_a_column():
    table = pd.DataFrame({"code": ["A"], "name": ["a"]})
    assert as_polars(table.set_index("code")).rows() == as_polars(table).rows() == [("A", "a")]


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_only_the_columns_asked_for_are_kept(make):
    table = make({"a": [1], "^b$": ["x"], "c": ["y"]})
    assert as_polars(table, ["^b$", "a", "absent"]).to_dicts() == [{"a": 1, "^b$": "x"}]


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ({"code": ["V10", 1.10]}, "'code' cannot be read"),
        ({"code": [1.10, "V10"]}, "'code' cannot be read"),
        ({"code": [["V10"], [1.10]]}, "'code' cannot be read"),
        ({"code": ["A", "B"], "name": ["a", "b", "c"]}, "equal length"),
        ({"code": ["A", "B"], "name": ["a"]}, "equal length"),
        ({"code": "E11"}, "is one value"),
        (pd.DataFrame([["A", "B"]], columns=["code", "code"]), "name of its own"),
        ([("A", "a")], "A list is no table"),
    ],
)
def test_what_is_no_table_is_refused(table, problem):
    with pytest.raises(KgError, match=problem):
        as_polars(table)
