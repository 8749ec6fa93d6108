"""The quick reader must give what the table reader gives, or fail as it fails."""

import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kg.errors import InputError
from kg.parsing import bulk
from kg.parsing.files import InputFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows
from kg.parsing.table import TableReader

LAYOUT = Layout(required={"key": ("key",), "code": ("code",)}, optional={"more": ("more",)})
CELLS = ["", "1", "007", "a b", " 2 ", "NA", "é", '"x,y"', '"5"" tape"', "3\u200b", "4  5", '""']
ODD = ['5" tape', ' "q"', '"two\nlines"', "code", "a,b", '"open', "\t"]


def either_way(path):
    def by_table(file):
        return [
            row
            for part in Rows.in_parts(file, LAYOUT, SkippedRows(""))
            for row in part.frame.rows()
        ]

    outcomes = []
    for read in (by_table, lambda file: bulk.read(file, LAYOUT, SkippedRows("")).frame.rows()):
        try:
            outcomes.append(read(InputFile(path)))
        except InputError as error:
            outcomes.append(str(error))
    return outcomes


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.lists(st.sampled_from(CELLS * 6 + ODD), max_size=3), max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
    st.sampled_from([16, 2**20]),
)
def test_both_readers_agree(tmp_path, monkeypatch, rows, ending, ended, block):
    monkeypatch.setattr(bulk, "BLOCK_BYTES", block)
    text = ending.join(["key,other,code", *map(",".join, rows)]) + ending * ended
    (tmp_path / "table.csv").write_bytes(text.encode())
    slow, quick = either_way(tmp_path / "table.csv")
    assert quick == slow


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "An export\r\n"])
def test_as_spreadsheets_save_it(tmp_path, encoding, title):
    (tmp_path / "table.csv").write_bytes(f"{title}Key;Code\r\n1;Ménière\r\n".encode(encoding))
    assert either_way(tmp_path / "table.csv")[1] == [(2 + bool(title), "1", "Ménière", "")]


def test_a_regular_file_is_not_read_by_rows(tmp_path, monkeypatch):
    monkeypatch.delattr(TableReader, "parts")
    monkeypatch.setattr(bulk, "BLOCK_BYTES", 100)
    text = "key,other,code\n" + "".join(f'{n},"5,000 units",0{n}\n' for n in range(99))
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(text.encode()))
    rows = bulk.read(InputFile(tmp_path / "table.csv.gz"), LAYOUT, SkippedRows(""))
    assert rows.frame.rows() == [(n + 2, f"{n}", f"0{n}", "") for n in range(99)]


def test_a_download_that_was_cut_short(tmp_path):
    text = "key,code\n" + "".join(f"{n},{n * n}\n" for n in range(50_000))
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(text.encode())[:-500])
    assert "cut short" in either_way(tmp_path / "table.csv.gz")[1]
