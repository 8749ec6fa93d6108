import polars as pl
import pytest

from kg.errors import KgError
from kg.evaluation.patients.zeros import check_zeros
from kg.terminology.contents import Contents

BILLABLE = ["008.45", "038.9", "845.00", "389.9", "401.9", "428.0", "250.00"]


def check(*codes):
    edges = pl.DataFrame({"type": "IS_A", "start": [f"ICD9CM:{code}" for code in BILLABLE]})
    edges = edges.with_columns(end=pl.col("start").str.head(len("ICD9CM:008")))
    concepts = pl.DataFrame({"id": [*edges["start"], *edges["end"]]})
    check_zeros(Contents(concepts, edges), [f"ICD9CM:{code}" for code in codes])


def test_lost_zeros_are_refused_and_codes_that_are_merely_broad_are_not():
    check("038.9", "845", "389", "401.9", "428.0")
    check("845", "389", "401", "428")
    check("845", "401.9", "428.0")
    with pytest.raises(KgError, match="2 are billable only with zeros in front"):
        check("845", "389", "401.9", "428.0")
