"""Toy code systems and edge types, each in one file, and what must hold once those are added.

The checks run in order, in a process that has the files: see tests/kg/loading/test_toys.py.
"""

import json
import traceback

import polars as pl
import pytest

from hcoe.settings import recipe_settings
from kg.cooccurrence.corpus import Corpus
from kg.errors import AbsentError, KgError
from kg.export.network import to_networkx
from kg.export.pyg import to_pyg
from kg.loading.load import load, unload
from kg.loading.sources import stored_sources
from kg.loading.spelling import system_to_read
from kg.query.lookup import loaded_system, resolve
from kg.readers.inputs import Inputs
from kg.readers.vocabularies.collector import ParsedSource
from kg.runs.publish import publish
from kg.runs.space import Space
from kg.runs.status import status
from kg.runs.train import train
from kg.store.connection import connect
from kg.terminology.columns import conformed
from kg.terminology.paths import Paths
from kg.terminology.statements import STATED_CONCEPTS, Authority, Statements, edge_table
from tests.corpora import written
from tests.helpers import CCS, DATA, LINKS, ORDER, load_files, snapshot

SYSTEMS = {
    "TOYTREE": "prefix_hierarchy=True",
    "TOYCODE": "prefix_hierarchy=True, path_grouper='TOYGROUP'",
    "TOYRULE": "prefix_hierarchy=True, level=Levels({2: '.', 4: '..'})",
    "TOYGROUP": "grouper=True",
    "TOYMULTI": "grouper=True, multi_group=True",
    "TOYDRUG": "pattern='[0-9]+', aliases=('TOYRX',), bare_codes=False",
    "TOYLAB": "pattern='[0-9]+'",
}
EDGES = {
    # Its properties are found before the built-in ones, or are named like a load's own columns.
    "A_TOY_PART": "{'count': int, 'kind': str, 'size': int}, hierarchical=True",
    "TOY_EXCLUDES": "{'authority': float, 'category': str}, symmetric=True",
}
FILES = {
    f"kg/terminology/{folder}/{name.lower()}.py": (
        f"from kg.terminology.{module} import *\n{name} = {record}({name!r}, {fields})\n"
    )
    for folder, module, record, toys in (
        ("systems", "code_system", "CodeSystem", SYSTEMS),
        ("edges", "edge_type", "EdgeType", EDGES),
    )
    for name, fields in toys.items()
}
OWN_TABLES = {
    "ToyDrug": (
        "code,name,class",
        "250,toy aspirin,Analgesics",
        "77,toy codeine,Analgesics",
        "78,toy opium,Analgesics",
    ),
    "TOYLAB": ("code,name,panel", "1,sodium,Salts", "k-2,potassium,Salts"),
    "TOYRX": ("code,name,parent", "5,prescriptions,", "6,repeats,5"),
}
"""Loaded as the user's own before the files are added. TOYLAB's pattern then rejects k-2."""
FILES_BEFORE = [
    CCS,
    ORDER,
    LINKS,
    *(DATA / name for name in ("gem.txt", "dxref.csv", "multi_dx.csv")),
]
E112, E1121, E119 = "ICD10CM:E11.2", "ICD10CM:E11.21", "ICD10CM:E11.9"


def store_before(graph, folder):
    load_files(graph, *FILES_BEFORE)
    for system, rows in OWN_TABLES.items():
        load_files(graph, written(folder, f"{system}.csv", *rows), system=system)
    (folder / "before.json").write_text(json.dumps(whole(graph)))


def whole(graph):
    return [snapshot(graph), sorted(stored_sources(graph))]


def state(graph, name, ids="", edges=()):
    """Load what a reader might give. An edge is (start, type, end), and maybe its properties."""
    concepts = pl.DataFrame({"id": ids.split()}, {"id": str}).with_columns(
        name="the " + pl.col("id"), authority=int(Authority.OFFICIAL)
    )
    rows = [dict(start=a, type=kind, end=b, **dict(*rest)) for a, kind, b, *rest in edges]
    stated = Statements(
        conformed(STATED_CONCEPTS, [concepts.sort("id")]), edge_table(pl.DataFrame(rows))
    )
    parsed = ParsedSource(name, stated, [], hash=stated.digest(), place=name)
    return load(graph, Inputs([("toy", parsed)]))


def ids_of(graph, query, **parameters):
    return [row["id"] for row in graph.read(query, **parameters)]


def path_of(graph, key):
    """As Python derives it, after checking that Cypher agrees."""
    path = Paths(tuple(row.values()) for row in graph.read("internal/ancestry", ids=[key])).of(key)
    levels = {row["level"]: row["id"] for row in graph.read("path", id=key)}
    assert [levels.get(level) for level in range(1, 6)] == path
    return path


def groups_of(graph, key):
    rows = graph.read("internal/neighbours", id=key)
    return {
        row["id"]: row["properties"].get("inferred", False)
        for row in rows
        if row["type"] == "GROUPED_IN"
    }


def check_unchanged_files_keep_their_keys_and_change_nothing(graph, folder):
    load_files(graph, *FILES_BEFORE)
    assert whole(graph) == json.loads((folder / "before.json").read_text())


def check_own_tables_reload_although_their_names_are_built_in(graph, folder):
    for system in OWN_TABLES:
        load_files(graph, folder / f"{system}.csv", system=system_to_read(graph, system.lower()))
    for system in ("ToyDrug", "TOYRX"):
        load_files(graph, folder / f"{system}.csv", system=system)
    assert whole(graph) == json.loads((folder / "before.json").read_text())


def check_the_stored_spelling_answers(graph, folder):
    for text in ("ToyDrug:250", "TOYDRUG:250", "toydrug:250"):
        assert resolve(graph, text).id == "ToyDrug:250"
    assert resolve(graph, "toylab:k-2").id == "TOYLAB:k-2"
    assert resolve(graph, "toyrx:6").id == "TOYRX:6"
    assert loaded_system(graph, "toydrug") == "ToyDrug"


def check_a_bare_code_is_not_tried_in_a_system_without_bare_codes(graph, folder):
    state(graph, "diabetes", "ICD9CM:250")
    assert resolve(graph, "250").id == "ICD9CM:250"
    with pytest.raises(AbsentError):
        resolve(graph, "77")
    unload(graph, "diabetes")


def check_later_files_join_the_stored_spelling(graph, folder):
    before = whole(graph)
    state(graph, "later", "TOYDRUG:77 TOYDRUG:88", [("TOYDRUG:88", "IS_A", "TOYDRUG:77")])
    assert ids_of(graph, "ancestors", id="ToyDrug:88") == ["ToyDrug:77", "ToyDrug:Analgesics"]
    notes = written(folder, "notes.csv", "note_id,code", "a,TOYDRUG:88", "a,TOYDRUG:250")
    load_files(graph, notes, notes=Corpus("ward", min_count=1))
    assert ids_of(graph, "cooccurring", id="ToyDrug:88", k=5, system=None, corpus=None) == [
        "ToyDrug:250"
    ]
    unload(graph, "ward")
    unload(graph, "later")
    assert whole(graph) == before


def check_an_own_table_can_be_edited_and_unloaded(graph, folder):
    rows = [*OWN_TABLES["TOYLAB"], "cl-3,chloride,Salts"]
    load_files(graph, written(folder, "TOYLAB.csv", *rows), system=system_to_read(graph, "TOYLAB"))
    assert ids_of(graph, "ancestors", id="TOYLAB:cl-3") == ["TOYLAB:Salts"]
    assert unload(graph, "TOYLAB.csv").concepts["TOYLAB"].total == 0
    rows = "code,name", "250,toy aspirin", "77,toy morphine", "78,toy opium"
    load_files(graph, written(folder, "ToyDrug.csv", *rows), system="ToyDrug")
    assert resolve(graph, "TOYDRUG:77").name == "toy morphine"


def check_a_system_without_a_level_rule_has_levels_by_depth(graph, folder):
    codes = "TOYTREE:A TOYTREE:AB TOYTREE:ABC TOYCODE:A TOYCODE:AB TOYCODE:ABC TOYCODE:AZ"
    edges = [("TOYGROUP:mid", "IS_A", "TOYGROUP:top"), ("TOYCODE:AB", "GROUPED_IN", "TOYGROUP:mid")]
    edges += [
        ("TOYCODE:AZ", "GROUPED_IN", "TOYGROUP:lone"),
        ("TOYCODE:AZ", "GROUPED_IN", "CCSDX:49"),
    ]
    state(graph, "trees", f"{codes} TOYGROUP:top TOYGROUP:mid TOYGROUP:lone", edges)
    assert path_of(graph, "TOYTREE:ABC") == ["TOYTREE:A", "TOYTREE:AB", "TOYTREE:ABC", None, None]
    assert path_of(graph, "TOYCODE:ABC") == [
        "TOYGROUP:top",
        "TOYGROUP:mid",
        None,
        "TOYCODE:A",
        "TOYCODE:ABC",
    ]
    assert path_of(graph, "TOYCODE:AZ") == [None, None, "TOYGROUP:lone", "TOYCODE:A", "TOYCODE:AZ"]


def check_a_systems_own_level_rule_holds_in_cypher_too(graph, folder):
    state(graph, "ruled", "TOYRULE:A TOYRULE:AB TOYRULE:ABC")
    assert path_of(graph, "TOYRULE:ABC") == [None, "TOYRULE:A", None, "TOYRULE:AB", "TOYRULE:ABC"]
    unload(graph, "ruled")


def check_an_ontology_still_loads_once_its_prefix_is_built_in(graph, folder):
    terms = "[Term]", "id: TOYTREE:O", "name: o", "[Term]", "id: TOYTREE:P", "name: p"
    load_files(graph, written(folder, "tree.obo", *terms, "is_a: TOYTREE:O"))
    assert ids_of(graph, "ancestors", id="TOYTREE:P") == ["TOYTREE:O"]
    unload(graph, "tree.obo")


def check_further_groupers_leave_ccs_and_paths_as_they_were(graph, folder):
    codes = [E1121, "ICD9CM:250.00"]
    paths = [path_of(graph, code) for code in codes]
    groups = "TOYGROUP:lone TOYGROUP:mid TOYMULTI:a TOYMULTI:b"
    edges = [(code, "GROUPED_IN", group) for code in codes for group in groups.split()]
    edges += [(f"TOYMULTI:{key}", "IS_A", "TOYMULTI:top") for key in "ab"]
    state(graph, "groups", f"{groups} TOYMULTI:top", edges)
    assert groups_of(graph, E1121) == dict.fromkeys(
        ["CCSDX:50", "TOYGROUP:lone", "TOYMULTI:a", "TOYMULTI:b"], False
    )
    assert groups_of(graph, E112) == {"CCSDX:50": True, "TOYGROUP:lone": True}
    assert [path_of(graph, code) for code in codes] == paths
    assert ids_of(graph, "ancestors", id="TOYMULTI:a") == ["TOYMULTI:top"]


def check_queries_count_a_code_in_two_groups_once(graph, folder):
    assert ids_of(graph, "ancestors", id=E1121).count("TOYMULTI:top") == 1
    for query in ("descendants", "internal/subtree"):
        assert ids_of(graph, query, id="TOYMULTI:top").count(E1121) == 1
    assert ids_of(graph, "common_ancestor", id=E1121, other_id="TOYTREE:A") == []
    assert ids_of(graph, "common_ancestor", id=E1121, other_id="TOYMULTI:top") == ["TOYMULTI:top"]
    assert ids_of(graph, "common_ancestor", id=E1121, other_id=E1121) == [E1121]


PART = ("TOYTREE:ABC", "A_TOY_PART", E119, {"kind": "half", "size": 2})
EXCLUSION = {"authority": 0.5, "category": "note"}
NEW_EDGES = [
    PART,
    (E119, "TOY_EXCLUDES", E1121, EXCLUSION),
    (E1121, "TOY_EXCLUDES", E119, EXCLUSION),
]


def check_new_edge_types_are_stored_counted_and_reloaded(graph, folder):
    state(graph, "edges", edges=NEW_EDGES)
    assert [status(graph)["edges"][kind] for kind in EDGES] == [1, 1]
    (part,) = (row for row in graph.read("internal/neighbours", id=E119) if row["type"] in EDGES)
    assert part["properties"] == PART[3] | {"managed": True}
    assert "TOYTREE:ABC" in ids_of(graph, "internal/subtree", id="ICD10CM:E11")
    before = whole(graph)
    assert "already held all" in state(graph, "edges", edges=NEW_EDGES).notes[-1]
    assert whole(graph) == before


def check_a_cycle_a_loss_and_an_undeclared_type_are_refused(graph, folder):
    with pytest.raises(KgError, match="has a cycle"):
        state(
            graph,
            "cycle",
            edges=[(E119, "A_TOY_PART", "TOYTREE:A"), ("TOYTREE:A", "A_TOY_PART", "TOYTREE:AB")],
        )
    with pytest.raises(KgError, match="only 0 of its 3 rows"):
        state(graph, "edges", edges=[(E112, "TOY_EXCLUDES", E119)])
    with pytest.raises(KgError, match="has UNDECLARED edges"):
        state(graph, "undeclared", edges=[(E112, "UNDECLARED", E119)])


def check_the_toys_are_exported(graph, folder):
    assert to_networkx(graph)[E1121][E119] == {0: {"type": "TOY_EXCLUDES", **EXCLUSION}}
    data = to_pyg(graph)
    ids = list(data["concept"].id)
    assert [ids[row] for row in data["A_TOY_PART"].edge_index[:, 0]] == ["TOYTREE:ABC", E119]
    assert data["TOY_EXCLUDES"].authority.tolist() == [0.5]
    assert data["concept"].level[ids.index("TOYTREE:AB")] == 2


def check_the_toys_train_and_publish(graph, folder):
    settings = recipe_settings(encoder=str(folder / "encoder"), dimension=8, epochs=1)
    publish(graph, train(graph, settings, name="toys"))
    space = Space.open("toys")
    assert space.vectors("TOYDRUG:250").equal(space.vectors("ToyDrug:250"))
    assert resolve(graph, "TOYCODE:ABC").run == "toys"


def check_the_toys_unload(graph, folder):
    for name in ("edges", "groups", "trees"):
        unload(graph, name)
    assert not status(graph)["edges"].keys() & EDGES.keys()
    assert groups_of(graph, E1121) == {"CCSDX:50": False}


CHECKS = {name.removeprefix("check_"): f for name, f in globals().items() if name[:6] == "check_"}


def run_checks(folder):
    """Print each check's traceback, or null."""
    faults = dict.fromkeys(CHECKS)
    with connect() as graph:
        for name, check in CHECKS.items():
            try:
                check(graph, folder)
            except (Exception, pytest.fail.Exception):
                faults[name] = traceback.format_exc()
    print(json.dumps(faults))
