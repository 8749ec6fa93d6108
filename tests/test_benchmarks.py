"""The benchmarks take hours. This checks that they and their page still fit together."""

import importlib
import re

import pytest

from tests.helpers import ROOT

HELPERS = {"exact", "generated_hospital", "generated_notes", "graphs", "page", "scratch"}


@pytest.fixture
def page(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("page")


def test_each_script_has_a_block_and_each_table_of_figures_is_in_one(page):
    text = page.PAGE.read_text(encoding="utf-8")
    sections = [block[2] for block in page.BLOCK.finditer(text)]
    assert sorted(sections) == sorted({path.stem for path in page.HERE.glob("*.py")} - HELPERS)
    for section in sections:
        importlib.import_module(section)
    outside = page.BLOCK.sub("", text).partition("## Relations")[2]
    assert not re.search(r"^\|", outside, re.MULTILINE)


def test_only_a_sections_own_block_is_rewritten(page):
    text = "a\n<!-- bench: one -->\nold\n<!-- end -->\nb\n<!-- bench: two -->\nkept\n<!-- end -->\n"
    assert page.with_figures(text, "one", "\\1 new\n") == text.replace("old\n", "\n\\1 new\n\n")
