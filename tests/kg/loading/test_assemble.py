from dataclasses import replace

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from kg.loading.assemble import assemble
from kg.loading.hierarchy import inferred_groups
from kg.loading.sources import Source
from kg.readers.inputs import read_inputs
from tests.corpora import written
from tests.helpers import CCS, LINKS, ORDER, PHECODE_MAP, TABULAR, VOCABULARIES, edited, pairs


def sources(*paths):
    return [Source.of(*parsed) for parsed in read_inputs(paths).sources]


ALL = sources(*VOCABULARIES, TABULAR)
WHOLE = assemble(ALL)


@given(st.permutations(ALL))
def test_the_order_of_sources_cannot_matter(shuffled):
    assembly = assemble(shuffled)
    assert assembly.concepts.equals(WHOLE.concepts)
    assert assembly.edges.sort(pl.all()).equals(WHOLE.edges.sort(pl.all()))


def test_the_official_name_wins():
    names = dict(WHOLE.concepts.select("id", "name").iter_rows())
    assert names["ICD10CM:E11.21"] == "Type 2 diabetes with nephropathy"
    assert names["PHECODE:250.22"] == "Diabetes of the kidney"
    assert names["ICD9CM:250.40"] is None
    alone = assemble(sources(CCS)).concepts
    assert alone.filter(id="ICD10CM:E11.21")["name"].item() == "T2 diab w nephrop"


def test_parents_are_the_nearest_codes_that_exist():
    parents = dict(pairs(WHOLE.edges, "IS_A"))
    assert len(parents) == len(pairs(WHOLE.edges, "IS_A"))
    assert parents["ICD10CM:E11.21"] == "ICD10CM:E11.2"
    assert parents["ICD10CM:E11.2"] == "ICD10CM:E11"
    assert parents["ICD10CM:T07.XXXA"] == "ICD10CM:T07"
    assert parents["ATC:A10BA02"] == "ATC:A10BA"
    assert parents["ATC:A01"] == "ATC:A"
    assert not parents.keys() & {"ICD10CM:A01", "PHECODE:250.4", "PHECODE:1009"}


def test_groups_are_inferred_only_where_they_are_true():
    rows = WHOLE.edges.filter(type="GROUPED_IN").select("start", "end", "inferred").rows()
    groups = {start.removeprefix("ICD10CM:"): (end, inferred) for start, end, inferred in rows}
    assert len(groups) == len(rows)
    assert groups["E11.9"] == ("CCSDX:49", False)
    assert groups["E11.2"] == ("CCSDX:50", True)
    assert groups["R51.9"] == ("CCSDX:84", True)
    assert not groups.keys() & {"E11", "E11.A", "QA0"}


def test_a_listed_ancestor_does_not_settle_descendants_that_disagree():
    parents = {"mid": "top", "left": "mid", "right": "mid", "new": "left"}
    assert inferred(parents, {"top": "1", "left": "2", "right": "3"}) == {"new": "2"}


def inferred(parents, listed):
    schema = {"start": pl.String, "end": pl.String}
    tables = (pl.DataFrame(list(ends.items()), schema, orient="row") for ends in (parents, listed))
    rows = inferred_groups(*tables).rows()
    assert len(rows) == len(dict(rows))
    return dict(rows)


@given(st.data())
def test_inferred_groups_by_brute_force(data):
    parents = {str(n): str(data.draw(st.integers(0, n - 1))) for n in range(1, 12)}
    listed = data.draw(st.dictionaries(st.sampled_from(["0", *parents]), st.sampled_from("ab")))

    def above(code):
        return [parents[code], *above(parents[code])] if code in parents else []

    expected = {}
    for code in {"0", *parents} - listed.keys():
        below = {group for other, group in listed.items() if code in above(other)}
        groups = below or [listed[other] for other in above(code) if other in listed][:1]
        if len(groups) == 1:
            expected[code] = min(groups)
    assert inferred(parents, listed) == expected


def test_two_ccs_files_still_give_a_code_one_category(tmp_path):
    other = edited(CCS, tmp_path, "'C61','29'", "'C61','30'")
    edges = assemble(sources(CCS, other)).edges
    assert len(edges.filter(type="GROUPED_IN", start="ICD10CM:C61")) == 1


def test_a_later_release_with_another_grouper_leaves_the_ccs_edges():
    (ccs,) = sources(CCS)
    groups = ccs.statements.edges.filter(type="GROUPED_IN").with_columns(end=pl.lit("OTHER:1"))
    later = replace(ccs, key="later", release="2", statements=replace(ccs.statements, edges=groups))
    edges = assemble([replace(ccs, release="1"), later]).edges
    ends = edges.filter(type="GROUPED_IN", start="ICD10CM:E11.21")["end"]
    assert sorted(ends) == ["CCSDX:50", "OTHER:1"]


def test_a_range_over_several_categories_gives_no_link_and_is_counted():
    links = WHOLE.edges.filter(type="INDICATED_FOR", start="ATC:A10BA02")
    assert set(links["end"]) == {"ICD10CM:E11.9", "ICD9CM:250.00"}
    (unused,) = WHOLE.waiting[sources(LINKS)[0].key]
    assert (unused.count, unused.examples[0]) == (3, "ICD10CM:E08-E13")
    assert "several categories" in unused.reason


def test_a_range_within_a_category_reaches_the_known_codes_and_says_so(tmp_path):
    rows = "A10BA02,10,E11.2-E11.9", "A10BA02,10,E11.9", "A10BA02,9,250-250.99", "A10,10,L00-L00.9"
    (table,) = sources(written(tmp_path, "narrow.csv", "atc,vocabulary,code", *rows))
    assembly = assemble([*ALL, table])
    assert dict(assembly.edges.filter(source="narrow").select("end", "range").iter_rows()) == {
        "ICD10CM:E11.2": "E11.2-E11.9",
        "ICD10CM:E11.9": None,
        "ICD9CM:250.00": "250-250.99",
        "ICD9CM:250.40": "250-250.99",
    }
    (waiting,) = assembly.waiting[table.key]
    assert (waiting.count, waiting.examples) == (1, ["ICD10CM:L00-L00.9"])


def test_a_code_that_the_official_list_lacks_is_not_invented():
    alone, checked = assemble(sources(PHECODE_MAP)), assemble(sources(PHECODE_MAP, ORDER))
    assert "ICD10CM:E11.99" in alone.concepts["id"]
    assert "ICD10CM:E11.99" not in checked.concepts["id"]
    (waiting,) = checked.waiting[sources(PHECODE_MAP)[0].key]
    assert (waiting.count, waiting.examples) == (1, ["ICD10CM:E11.99"])
