import io
import re
import warnings
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import font_manager
from scipy.spatial.distance import cdist

from kg.maps.fonts import fonts_for
from kg.maps.layout import map_of
from kg.maps.picture import figure_of, picture
from kg.maps.subtree import sampled, tree_of
from kg.query.lookup import resolve
from tests.helpers import kg, kg_json, refusal, serve_random
from tests.kg.maps.conftest import AWKWARD


def test_the_layout_follows_the_vectors_and_the_picture_is_legible(tree):
    found = map_of(tree, resolve(tree, "root"))
    leaves = [row for row, node in enumerate(found.nodes) if node.depth == 2]
    nearest = cdist(found.points[leaves], found.points[leaves]).argsort()[:, 1]
    numbers = np.array([found.nodes[row].id.partition(".")[2] for row in leaves])
    assert (numbers[nearest] == numbers).mean() > 0.9
    assert found.figures.depth_radius_correlation == pytest.approx(1)
    assert found.figures.neighbour_preservation > 0.5

    (axes,) = figure_of(found).axes
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) > 12
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(axes.bbox.count_contains(box.corners()) == 4 for box in boxes)
    drawing = ElementTree.fromstring(picture(found, "svg"))
    assert AWKWARD.replace(" ", "") in re.sub(r"\s", "", "".join(drawing.itertext()))


def test_names_in_other_scripts_get_a_font_or_are_left_out(tree, caplog):
    found = map_of(tree, resolve(tree, "root"))
    names = {"T:B0": "\U0001d504 in Fraktur", "T:B1": "\U00012000 in cuneiform"}
    nodes = [replace(node, name=names.get(node.id, node.name)) for node in found.nodes]
    with warnings.catch_warnings(action="error"):  # as on a missing glyph
        (figure := figure_of(replace(found, nodes=nodes))).savefig(io.BytesIO())
    texts = [text.get_text() for text in figure.axes[0].texts]
    assert f"B0 {names['T:B0']}" in texts
    assert ("B1" in texts) == ("No installed font" in caplog.text)


def test_a_font_that_was_installed_after_matplotlibs_first_use_is_found(monkeypatch):
    manager = font_manager.fontManager
    late = [font.fname for font in manager.ttflist if font.name == "STIXGeneral"]
    monkeypatch.setattr(manager, "ttflist", [f for f in manager.ttflist if f.name == "DejaVu Sans"])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: late)
    assert fonts_for(["A \U0001d504"]) == (["DejaVu Sans", "STIXGeneral"], set())


def test_a_sample_says_so_and_keeps_its_ancestors(tree, tmp_path):
    found = kg_json("plot", "root", "--max-points", "30", "--out", tmp_path / "map.SVG")
    assert (found["shown"], found["total"]) == (30, 80)
    assert "A sample of 30 of 80 concepts" in (tmp_path / "map.SVG").read_text()
    whole = tree_of(tree.read("internal/subtree", id="T:root"))
    for limit in range(3, 80, 7):
        chosen = {node.id: node for node in sampled(whole, limit, seed=limit)}
        assert len(chosen) == limit
        assert {node.parent for node in chosen.values()} <= {None, *chosen}


def test_the_command_names_its_file_and_refuses_what_it_cannot_draw(loaded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "kg train" in refusal(kg("plot", "M3"))
    serve_random(loaded)
    assert "Wrote CCSDX-M3.png" in kg("plot", "M3").stdout
    assert (tmp_path / "CCSDX-M3.png").read_bytes().startswith(b"\x89PNG")
    assert "--yes" in refusal(kg("plot", "M3"))
    assert ".png, .svg or .html" in refusal(kg("plot", "M3", "--out", "map.jpg"))
    assert "one of its ancestors" in refusal(kg("plot", "E11.9"))
    assert [path.name for path in tmp_path.iterdir()] == ["CCSDX-M3.png"]
