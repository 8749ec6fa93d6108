import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from kg.common.cypher import Query
from kg.errors import KgError
from kg.query.browse import browser_address
from kg.server.guide import editable
from kg.store.address import Address
from kg.terminology.edges import EDGE_TYPES
from kg.terminology.systems import SYSTEMS
from tests.helpers import ATC, ROOT, edited, kg, kg_json, load_files, serve_random

STYLE = (ROOT / "cypher" / "browser" / "style.grass").read_text()
COLOURS = dict(re.findall(r"node\.(\w+) \{[^}]*? color: (#\w+)", STYLE))
GUESS = re.search(r"relationship \{\s*color: (#\w+)", STYLE)[1]


def drawn(page, text):
    """The node of the newest frame whose caption, which is wrapped anyhow, starts with `text`."""
    caption = re.compile(r"^\s*" + r"\s*".join(map(re.escape, text.replace(" ", ""))))
    return page.get_by_test_id("frame").first.locator("g.node").filter(has_text=caption)


def sign_in(page, address, graph):
    page.goto(address)
    page.get_by_test_id("password").fill(graph.address.password)
    page.get_by_test_id("connect").click()
    page.get_by_text("Your clinical graph").wait_for()


def test_signing_in_shows_the_neighbourhood_in_colour_and_the_guide_runs(
    server, loaded, page, tmp_path
):
    load_files(loaded, edited(ATC, tmp_path, "metformin", "<img src=x>met"))
    serve_random(loaded)
    printed = kg("browse", "e119").stdout
    assert "no display" in printed
    assert loaded.address.password not in printed
    sign_in(page, re.search(r"http://\S+", printed)[0], loaded)

    page.get_by_test_id("editor-Run").first.click()
    for caption, system in {"E11.9 Type": "ICD10CM", "M3.2": "CCSDX", "<img": "ATC"}.items():
        circle = drawn(page, caption).locator("circle.b-outline")
        expect(circle).to_have_attribute("fill", COLOURS[system], timeout=60_000)
    lines = page.get_by_test_id("frame").first.locator("g.relationship path.b-outline")
    assert lines.evaluate_all("all => all.map(line => line.getAttribute('fill'))").count(GUESS) > 3

    drawn(page, "E11.9 Type").dispatch_event("click")
    keys = page.get_by_test_id("viz-details-pane-properties-table").locator("td:first-child")
    expect(keys.filter(has_text="embedding")).to_be_attached()
    shown = [key.inner_text() for key in sorted(keys.all(), key=lambda k: k.bounding_box()["y"])]
    assert (shown[:2], shown[-2:]) == (["name", "code"], ["embedding", "managed"])

    guide = page.get_by_test_id("frame").filter(has_text="Your clinical graph").element_handle()
    for _ in range(4):
        guide.query_selector("[data-testid=nextSlide]").click()
    guide.wait_for_selector("pre.runnable >> text=IS_A*0..]->(ancestor").click()
    page.get_by_test_id("editor-Run").first.click()
    expect(page.get_by_test_id("frame").first).to_contain_text('"CCSDX:M3.3"', timeout=60_000)
    assert {urlsplit(url).hostname for url in page.responses} <= {"127.0.0.1", None}


def test_on_a_phone_a_hit_leads_to_its_picture_without_a_run(server, loaded, page):
    page.set_viewport_size({"width": 390, "height": 800})
    search = Query("text_search").filled(text="e1121")
    sign_in(page, browser_address(loaded.address, search), loaded)
    expect(page.get_by_test_id("frame").filter(has_text="style.grass")).to_be_hidden()
    page.get_by_test_id("editor-Run").first.click()
    page.get_by_title("Draw this concept").click()
    expect(drawn(page, "E11.2 Type")).to_be_in_viewport(timeout=60_000)
    picture = page.get_by_test_id("frame").first.locator("svg.neod3viz")
    assert picture.bounding_box()["width"] > 300
    expect(page.get_by_test_id("vizInspector")).to_have_count(0)

    page.locator("#monaco-main-editor").click()
    page.keyboard.insert_text(editable(Query("ancestors")).replace("ICD10CM:E11.21", "Q99.99"))
    page.get_by_test_id("editor-Run").first.click()
    said = page.get_by_test_id("cypherFrameErrorMessage")
    expect(said).to_have_text(re.compile(r"^Q99.99 is no loaded code.*page\.$"), timeout=60_000)
    assert not page.errors


def test_each_system_has_its_own_colour_after_the_general_rule():
    assert next(iter(COLOURS)) == "Concept"
    assert len({COLOURS[system] for system in SYSTEMS}) == len(SYSTEMS)


def test_no_recorded_edge_looks_like_a_guess():
    thin = re.findall(r"relationship\.(\w+) \{\s*shaft-width: 1px;\s*color: ", STYLE)
    assert set(thin) == set(EDGE_TYPES)


def test_ones_own_server_gets_the_style_file(loaded):
    own = {"NEO4J_URI": loaded.address.uri, "NEO4J_PASSWORD": loaded.address.password}
    assert "style.grass" in kg("browse", **own).stdout
    found = kg_json("browse", "C61", "--at", "https://graph.example/browser/", **own)
    assert found["browser"].startswith("https://graph.example/browser/?dbms=bolt://neo4j@")
    assert '{id: "ICD10CM:C61"}' in parse_qs(urlsplit(found["browser"]).query)["arg"][0]


def test_the_usual_address_of_a_servers_browser():
    secure = Address("neo4j+s://graph.example:7687", "a b", "secret", "mine")
    address = urlsplit(browser_address(secure))
    assert (address.scheme, address.netloc) == ("https", "graph.example:7473")
    assert parse_qs(address.query) == {
        "dbms": ["neo4j+s://a%20b@graph.example:7687"],
        "db": ["mine"],
    }
    assert browser_address(Address("bolt://[::1]")).startswith("http://[::1]:7474/browser/")
    with pytest.raises(KgError, match="no web address"):
        browser_address(secure, at="graph.example")
