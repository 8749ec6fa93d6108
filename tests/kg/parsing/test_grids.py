"""Parquet files and tables in memory must say what their CSV says."""

import datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from kg.cooccurrence.corpus import Corpus
from kg.errors import InputError, KgError
from kg.loading.load import new_sources
from kg.loading.merging import merge_sources
from kg.parsing import bulk, files
from kg.parsing.discovery import single_file
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows
from kg.readers.inputs import read_inputs
from tests.helpers import ATC, CCS, LINKS, OWN, PHECODE_MAP, names, pairs, read, reasons

MAKERS = [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame]


def both_ways(path, layout):
    file, skipped = single_file(path), SkippedRows("")
    quick = bulk.read(file, layout, skipped).frame.rows()
    assert Rows.read(file, layout, skipped).frame.rows() == quick
    return quick


@pytest.mark.parametrize("path", [ATC, CCS, LINKS, OWN, PHECODE_MAP], ids=lambda path: path.name)
def test_a_table_has_the_digest_of_its_csv(tmp_path, monkeypatch, path):
    monkeypatch.setattr("kg.parsing.table._ROWS_AT_ONCE", 4)
    table = pl.read_csv(path, infer_schema=False, encoding="cp1252")
    table.write_parquet(parquet := tmp_path / f"{path.stem}.parquet")
    frame = pd.DataFrame(table.to_dict(as_series=False))
    wanted = read(path, system="Ward")
    for given in (parquet, {path.stem: table}, {path.stem: frame}):
        found = read(given, system="Ward")
        assert (found.name, found.statements.digest()) == (path.stem, wanted.statements.digest())
        assert reasons(found) == reasons(wanted)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([7, None], ["7", ""]),
        ([7.0, float("nan")], ["7", ""]),
        ([1.5, 1e20], ["1.5", "1e+20"]),
        ([True, False], ["true", "false"]),
        ([Decimal("1.10"), None], ["1.10", ""]),
        ([datetime.date(2020, 1, 2), None], ["2020-01-02", ""]),
        ([datetime.datetime(2020, 1, 2, 3, 4), None], ["2020-01-02 03:04:00", ""]),
        ([datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC)], ["2020-01-02 00:00:00+00:00"]),
        ([["I10", "E11"], None], ["I10|E11", ""]),
        (pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)), ["1|2"]),
        (pl.Series([" a  b", "NA"], dtype=pl.Categorical), ["a b", ""]),
        ([b"I10", None], ["I10", ""]),
        ([{"negated": True}], ["{'negated': True}"]),
        ([None], [""]),
    ],
)
def test_each_type_as_text(tmp_path, values, texts):
    pl.DataFrame({"^code$": values, "key": "k"}).write_parquet(tmp_path / "t.parquet")
    rows = both_ways(tmp_path / "t.parquet", Layout({"key": ("key",), "code": ("code",)}))
    assert rows == [(line, "k", text) for line, text in enumerate(texts, start=2)]


def test_blank_rows_and_repeated_headers_go_and_lines_stay(tmp_path, monkeypatch):
    monkeypatch.setattr("kg.parsing.table._ROWS_AT_ONCE", 2)
    table = pl.DataFrame({"code": ["A", None, " ", "code", "B"], "more": [1, None, 2, None, 3]})
    table.with_columns(key=pl.col("code").replace("code", "Key")).write_parquet(
        tmp_path / "t.parquet"
    )
    rows = both_ways(tmp_path / "t.parquet", Layout({"code": ("code",), "key": ("key",)}))
    assert rows == [(2, "A", "A"), (4, "", ""), (6, "B", "B")]


@pytest.mark.parametrize(
    ("codes", "kind"),
    [
        (pl.Series([None, 250]), "text_codes"),
        (pl.Series([None, [4019]]), "text_codes"),
        (pl.Series([1.0, 1.1]), "whole_codes"),
        (pl.Series([1.0, 44054006.0], dtype=pl.Float32), "whole_codes"),
    ],
)
def test_both_readers_refuse_a_code_that_may_have_lost_digits(tmp_path, codes, kind):
    pl.DataFrame({"code": codes}).write_parquet(tmp_path / "t.parquet")
    layout = Layout({"code": ("code",)}, **{kind: ("code",)})
    for reader in (bulk.read, Rows.read):
        with pytest.raises(InputError, match=r"line 3: .* is stored as a number"):
            reader(single_file(tmp_path / "t.parquet"), layout, SkippedRows(""))


def test_limits_and_damage(tmp_path, monkeypatch):
    def written(name):
        table = pl.DataFrame({"atc_code": "A", "atc_name": ["Gut"] * 200 + [name]})
        table.write_parquet(tmp_path / "atc.parquet")
        return tmp_path / "atc.parquet"

    with pytest.raises(InputError, match="line 202: the row is longer than the limit"):
        read(written("x" * files.MAX_LINE_BYTES))
    monkeypatch.setattr("kg.parsing.table.MAX_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        read(path := written("Gut"))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged or cut short"):
        read(path)


def test_notes_and_the_table_beside_them_in_memory(tmp_path):
    mentions = pl.DataFrame({"note_id": [1, 1, 2, 3], "code": ["I10", "E11.9", "I10", "J45"]})
    mentions = mentions.with_columns(negated=pl.col("code") == "J45")
    owners = pl.DataFrame({"note_id": [1, 2, 3], "subject_id": [7, 7, 8]})
    mentions.write_csv(tmp_path / "m.csv")
    owners.write_csv(tmp_path / "o.csv")
    saved, memory = (
        read_inputs(given, system="ICD10CM", notes=Corpus("c", 1, notes=beside)).notes
        for given, beside in [
            (str(tmp_path / "m.csv"), str(tmp_path / "o.csv")),
            ({"m": mentions}, {"o": owners}),
        ]
    )
    assert memory.ids.to_list() == ["ICD10CM:E11.9", "ICD10CM:I10"]
    assert memory.summary() == saved.summary()
    assert memory.summary()["patients"] == 2
    assert (memory.held != saved.held).nnz == 0


@pytest.mark.parametrize("make", MAKERS)
def test_an_error_gives_the_name_and_the_row(make):
    table = make({"atc": ["A10", "10A"], "icd10cm": ["E11", "E11"]})
    with pytest.raises(InputError, match=r"^my links, row 1: '10A' is not a code of ATC"):
        read_inputs([ATC, {"my links": table}])
    with pytest.raises(InputError, match=r"^v1/2.0: it is in no format.* columns are dose, unit"):
        read_inputs({"v1/2.0": make({"dose": [1], "unit": ["g"]})})


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        (pd.DataFrame({"code": ["A"]}), "A DataFrame is no path"),
        ([pl.DataFrame({"code": ["A"]})], "A DataFrame is no path"),
        ({"code": ["A"]}, "'code' does not name a table"),
        ({"t": {"code": ["A", 1.1]}}, "t: The column 'code' cannot be read"),
        ([{"t": {"code": ["A"]}}, {"t": {"code": ["B"]}}], "t: two tables have this name"),
        ({"t": {}}, "t: it is empty"),
        ({"t": {"atc_code": [], "atc_name": []}}, "t: there are no rows"),
    ],
)
def test_what_is_no_named_table_is_refused(given, problem):
    with pytest.raises(KgError, match=problem):
        read_inputs(given)


def test_an_edited_table_replaces_that_of_its_name_from_any_folder(tmp_path, monkeypatch):
    def loaded(before, name, code):
        sources, _ = new_sources(read_inputs({name: {"atc": ["A10"], "icd10cm": [code]}}), {})
        return merge_sources(before, sources)

    first = loaded({}, "links", "E11")
    monkeypatch.chdir(tmp_path)
    (edited,) = loaded(first, "links", "E10").values()
    assert pairs(edited.statements.edges, "INDICATED_FOR") == {("ATC:A10", "ICD10CM:E10")}
    assert edited.hash != next(iter(first.values())).hash
    assert len(loaded(first, "other links", "E10")) == 2


def test_a_small_file_is_opened_once(monkeypatch):
    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *how: opened.append(path) or real(path, *how))
    assert names(read(ATC))["ATC:A10BA02"] == "metformin"
    assert opened == [ATC]
