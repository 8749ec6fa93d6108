"""Packed files, and the limits on what is read."""

import gzip
import hashlib
import zipfile

import pytest

from kg.errors import InputError, KgError
from kg.parsing import discovery, files
from kg.parsing.files import MAX_LINE_BYTES, InputFile
from kg.readers.inputs import read_inputs
from tests.helpers import ATC, CCS, OBO, ORDER, read, zipped

HEADER = b"atc_code,atc_name\n"


def test_packing_changes_neither_the_content_nor_the_hash(tmp_path):
    (tmp_path / "atc.csv.gz").write_bytes(gzip.compress(ATC.read_bytes()))
    (tmp_path / "unpacked.csv.gz").write_bytes(ATC.read_bytes())
    archive = zipped(tmp_path / "atc-2024.zip", tmp_path / "atc.csv.gz")
    for path in (tmp_path / "atc.csv.gz", tmp_path / "unpacked.csv.gz", archive):
        assert read(path).statements.digest() == read(ATC).statements.digest()
        assert read(path).hash == hashlib.sha256(ATC.read_bytes()).hexdigest()
    assert (read(archive).name, read(archive).release) == ("atc", "2024")


def test_a_zip_is_like_a_folder(tmp_path):
    inner = zipped(tmp_path / "inner.zip", ATC)
    with zipfile.ZipFile(zipped(tmp_path / "all.zip", CCS, OBO, inner), "a") as archive:
        archive.writestr("__MACOSX/._ccs.csv", "clutter")
        archive.writestr("../README", "Terms")
    inputs = read_inputs([tmp_path / "all.zip"])
    assert [kind for kind, _ in inputs.sources] == ["ccs-icd10cm", "obo"]
    assert sorted(inputs.passed_over.values()) == [
        "it is a zip within a zip",
        "it is in no format that kg reads",
    ]


def test_a_file_that_is_given_twice_is_read_once(tmp_path):
    (tmp_path / "atc.csv").symlink_to(ATC)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert len(read_inputs([tmp_path, ATC]).sources) == 1


@pytest.mark.parametrize("cut", [30, -30])
def test_a_truncated_zip_is_refused(tmp_path, cut):
    archive = zipped(tmp_path / "atc.zip", ATC)
    archive.write_bytes(archive.read_bytes()[:cut])
    with pytest.raises(InputError, match="cut short"):
        read(archive)


def test_a_gz_that_is_cut_far_from_its_start_is_refused_even_in_a_folder(tmp_path):
    packed = gzip.compress(ORDER.read_bytes() * 200)
    (tmp_path / "order.txt.gz").write_bytes(packed[:-20])
    with pytest.raises(InputError, match=r"order.txt.gz: .* cut short"):
        read(tmp_path)


@pytest.mark.parametrize("end", [b"\n", b"\r"])
@pytest.mark.parametrize("before", [0, 1, 30_000])
def test_line_length_has_a_limit(tmp_path, before, end):
    def table(length):
        text = HEADER + b"A,Gut\n" * before + b"B," + b"x" * (length - 2) + b"\nC,Heart\n"
        (tmp_path / "atc.csv").write_bytes(text.replace(b"\n", end))
        return tmp_path / "atc.csv"

    assert "ATC:B" in read(table(MAX_LINE_BYTES)).statements.concepts["id"]
    with pytest.raises(InputError, match=f"line {before + 2}: .* limit of 100,000 bytes"):
        read(table(MAX_LINE_BYTES + 1))


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "atc.csv").open("wb") as file:
        file.write(HEADER + b"A,Gut\n" * 20_000)
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 1 GiB"):
        read(tmp_path / "atc.csv")


def test_a_bomb_is_refused(tmp_path):
    content = HEADER + b"A,Gut\n" * 12_000_000
    (tmp_path / "atc.csv.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "atc.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("atc.csv", content)
    for name in ("atc.csv.gz", "atc.zip"):
        with pytest.raises(InputError, match="200 times its size"):
            read(tmp_path / name)


def test_a_zips_members_have_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_ZIP_MEMBERS", 1)
    with pytest.raises(KgError, match="limit of 1 files"):
        read(zipped(tmp_path / "two.zip", ATC, CCS))


@pytest.mark.parametrize("shift", range(3))
def test_the_head_may_end_within_a_character(tmp_path, shift):
    text = "\ufeffatc_code,atc_name\n" + " " * shift + "A,é€é€é€é€\n" * 5000
    (tmp_path / "atc.csv").write_text(text, encoding="utf-8")
    assert InputFile(tmp_path / "atc.csv").head[0] == "atc_code,atc_name\n"
