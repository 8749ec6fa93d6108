import json
import os
import shutil
from dataclasses import asdict

import pytest

import kg
from kg.api import inputs
from kg.cooccurrence.corpus import Corpus
from kg.loading import reloading, sync
from kg.loading.load import unload
from kg.store.receipts import keeping_receipts
from tests.helpers import (
    ATC,
    CCS,
    LINKS,
    NOTES,
    ORDER,
    OWN,
    cypher,
    edited,
    kg_afresh,
    load_files,
    serve_random,
    zipped,
)

METFORMIN = "MATCH (c:Concept {id: 'ATC:A10BA02'}) "


@pytest.fixture
def load(graph, monkeypatch):
    """The facade's. Its report has `recalled`, which is whether the files were left unread."""
    reads, read = [], inputs.read
    monkeypatch.setattr(inputs, "read", lambda *given: reads.append(given) or read(*given))

    def load(*paths, **options):
        reads.clear()
        report = opened.load(*paths, **options)
        report.recalled = not reads
        return report

    with kg.open() as opened:
        yield load


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    for path in (ATC, ORDER, LINKS):
        shutil.copy(path, tmp_path / "files")
    return tmp_path / "files"


def check_recalled(load, graph, *paths):
    """The shortcut is taken, and gives the report of a load that takes none."""
    report = load(*paths)
    assert report.recalled
    assert vars(report) == vars(load_files(graph, *paths)) | {"recalled": True}
    return report


def test_a_repeated_load_is_recalled_with_its_whole_report(load, graph, folder):
    edited(LINKS, folder, "C61", "E11.99")
    assert load(folder).concepts["ATC"].added
    process = kg_afresh("load", folder, "--json", PYTHONPROFILEIMPORTTIME="1")
    assert "kg.readers" not in process.stderr
    report = check_recalled(load, graph, folder)
    assert json.loads(process.stdout) == asdict(report)
    assert all([report.unused, report.unknown, report.tables])
    assert report.concepts["ATC"].added == 0


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "zip"])
def test_files_that_are_edited_or_added_are_read(load, folder, tmp_path, packed):
    def given():
        return zipped(tmp_path / "all.zip", folder) if packed else folder

    if packed:  # and so through the receipt of a load that passes over something
        (folder / "readme.txt").write_text("Read me")
    load(given())
    assert load(given()).recalled
    before = (folder / ATC.name).stat()
    edited(ATC, folder, "metformin", "metfarmin")
    os.utime(folder / ATC.name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load(given()).concepts["ATC"].changed == 1
    shutil.copy(CCS, folder)
    assert load(given()).concepts["CCSDX"].added
    (folder / LINKS.name).unlink()
    assert [source.name for source in load(given()).sources] == ["atc", "ccs", "order"]


def test_other_options_and_other_code_are_not_recalled(load, monkeypatch):
    load(ATC)
    assert load(ATC, release="2031").sources[0].release == "2031"
    assert load(ATC, release="2031").recalled
    monkeypatch.setattr(reloading, "_code", lambda: "the next release")
    assert not load(ATC, release="2031").recalled


def test_what_was_changed_in_the_graph_is_put_back(load, graph, monkeypatch):
    load(ATC)
    cypher(graph, METFORMIN + "SET c.name = 'mine'")
    assert load(ATC).concepts["ATC"].changed == 1
    unload(graph, "atc")
    with monkeypatch.context() as patch:
        patch.setattr(sync, "apply", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            load(ATC)
    assert load(ATC).concepts["ATC"].added


def test_loads_that_change_nothing_keep_each_others_receipts(load, graph):
    load(ATC)
    load(OWN, system="WARD")
    assert "WARD" in load(ATC).concepts
    assert load(OWN, system="WARD").recalled
    check_recalled(load, graph, ATC)


def test_a_publish_keeps_the_receipts_and_renews_their_warnings(load, graph):
    load_files(graph, ATC)
    serve_random(graph)
    load(ORDER)
    assert "out of date" in check_recalled(load, graph, ORDER).notes[-1]
    with keeping_receipts(graph):
        serve_random(graph)
    assert "out of date" not in check_recalled(load, graph, ORDER).notes[-1]
    cypher(graph, METFORMIN + "SET c.name = 'mine'")
    with keeping_receipts(graph):
        serve_random(graph)
    assert load(ORDER).concepts["ATC"].changed == 1


def test_nothing_is_kept_of_files_that_are_passed_over(load, graph, folder, home):
    shutil.copy(NOTES, folder / "jane-doe.tsv")
    load(folder)
    kept = (home / "cache" / "receipts.json").read_text()
    assert "jane" not in kept
    assert reloading._file_hash(NOTES) not in kept
    (folder / "jane-doe.tsv").rename(folder / "john-doe.tsv")
    assert [*check_recalled(load, graph, folder).passed_over] == [str(folder / "john-doe.tsv")]
    load_files(graph, NOTES, notes=Corpus("ward", 2))
    assert not (home / "cache" / "receipts.json").exists()


def test_a_loaded_file_that_is_passed_over_is_pointed_out_each_time(load, folder):
    load(folder)
    (folder / LINKS.name).write_text("")
    for _ in range(2):
        assert any("is still loaded" in note for note in load(folder).notes)


def test_a_table_with_end_dates_is_read_each_time(load, tmp_path):
    (tmp_path / "wards.csv").write_text("code,name,end date\nA,Acute,2999-01-01\nB,Burns,\n")
    load(tmp_path / "wards.csv", system="WARD")
    assert not load(tmp_path / "wards.csv", system="WARD").recalled


def test_a_file_that_changes_while_it_is_read_is_read_again(load, folder, monkeypatch):
    def read_and_edit(*given):
        found = read(*given)
        edited(ATC, folder, "metformin", "metformine")
        return found

    read = inputs.read
    with monkeypatch.context() as patch:
        patch.setattr(inputs, "read", read_and_edit)
        load(folder / ATC.name)
    assert load(folder / ATC.name).concepts["ATC"].changed == 1
