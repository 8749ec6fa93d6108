import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import cdist

from kg.maps.layout import map_of
from kg.maps.page import page as page_of
from kg.maps.picture import figure_of, picture
from kg.maps.subtree import sampled, tree_of
from kg.query.lookup import resolve
from tests.corpora import written
from tests.helpers import kg, kg_json, load_files, refusal, serve_points, serve_random

AWKWARD = "</script><img src=x onerror=alert(1)> $\\frac$ & {{7*7}}"


@pytest.fixture
def tree(graph, tmp_path):
    """Six branches of twelve. The vectors cluster the leaves by their number, across branches."""
    rows = [f"B{b},Branch number {b} with a rather long name,root" for b in range(6)]
    rows += [f"L{b}.{n},Leaf {n} of branch {b},B{b}" for b in range(6) for n in range(12)]
    lines = "code,name,parent", "root,All,", f"odd,{AWKWARD},root", *rows
    load_files(graph, written(tmp_path, "tree.csv", *lines), system="T")
    chance, axes = np.random.default_rng(0), np.eye(12)
    points = {f"T:B{b}": 0.3 * axes[b] for b in range(6)} | {"T:odd": -0.3 * axes[0]}
    for b in range(6):
        for n in range(12):
            direction = axes[n] + 0.02 * chance.normal(size=12)
            points[f"T:L{b}.{n}"] = 0.8 * direction / np.linalg.norm(direction)
    serve_points(graph, points | {"T:root": np.zeros(12)})
    return graph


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


def test_the_page_has_hover_zoom_and_search_and_needs_nothing_else(tree, page, tmp_path):
    (tmp_path / "map.html").write_bytes(page_of(map_of(tree, resolve(tree, "root"))))
    page.goto((tmp_path / "map.html").as_uri())
    expect(page.locator("#dots circle")).to_have_count(80)
    dot = page.locator("[data-id='T:odd']")
    page.get_by_role("searchbox").fill("ONERROR")
    expect(page.locator("#dots circle:not(.faded)")).to_have_count(1)
    whole = page.locator("#disk").get_attribute("transform")
    page.locator("#hits button").click()
    dot.hover()
    expect(page.locator("#tip")).to_contain_text(AWKWARD)
    near = page.locator("#disk").get_attribute("transform")
    page.mouse.wheel(0, -100)
    expect(page.locator("#disk")).not_to_have_attribute("transform", near)
    page.get_by_text("Whole map").click()
    assert page.locator("#disk").get_attribute("transform") == whole != near
    assert (page.errors, page.locator("img").count(), len(page.responses)) == ([], 0, 1)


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
