"""kg show."""

from typing import Annotated, Any

import typer

from kg.commands.output import (
    JsonOption,
    concept_cells,
    marked,
    print_json,
    print_table,
    say,
    titled,
)

CodeArgument = Annotated[str, typer.Argument(help="An id, a bare code or a whole name.")]

_ROWS_SHOWN = 15
_SECTIONS = {
    "replaced_by": "Successors",
    "parents": "Parents",
    "children": "Children",
    "grouped_in": "CCS category",
    "members": "Codes in this category",
    "maps_to": "Maps to",
    "mapped_from": "Mapped from",
    "replaces": "Successor of",
}


def show(code: CodeArgument, as_json: JsonOption = False) -> None:
    """Show one concept with its path, maps and links."""
    from kg.query.describe import describe
    from kg.query.lookup import resolve
    from kg.store.connection import connect

    with connect() as graph:
        found = describe(graph, resolve(graph, code))
    if as_json:
        print_json(found)
        return
    say(titled(found["id"], found["name"], found["retired"]), "bold")
    if found["semantic_tag"]:
        say(f"Semantic tag: {found['semantic_tag']}")
    say(f"Has a vector from the run {found['run']}." if found["run"] else "Has no vector.")
    path = [(n, step["id"], step["name"]) for n, step in enumerate(found["path"], 1) if step]
    _section("Path", ("Level", "Id", "Name"), path)
    _section("Other terms", ("Term",), [(term,) for term in found["synonyms"]])
    for key, title in _SECTIONS.items():
        _links(title, found[key])
        if key == "maps_to" and any(link["scenario"] for link in found[key]):
            say("A scenario needs one code from each of its choice lists.", "dim")
    _print_indications(found["indications"])
    _print_drugs(found["drugs"])
    pairs = [list(concept_cells(row).values()) for row in found["cooccurring"]]
    _section("Strongest co-occurrences", ("Id", "Name", "NPMI", "Notes", "Corpus"), pairs)


def _print_indications(links: list[dict[str, Any]]) -> None:
    by_substance: dict[str, list[dict[str, Any]]] = {}
    for link in sorted(links, key=lambda link: bool(link["inherited_from"] or link["range"])):
        by_substance.setdefault(link["ingredient"] or "", []).append(link)
    for substance, rows in sorted(by_substance.items()):
        title = f"Indications of the substance {substance}, by some route (maybe not this one)"
        _links(title if substance else "Indicated for", rows)


def _print_drugs(drugs: list[dict[str, Any]]) -> None:
    titles = {
        True: "Substances indicated, by some route (not each of their ATC codes is)",
        False: "Drugs indicated",
    }
    tables: dict[str, list[tuple[str, str, str]]] = {}
    for drug in drugs:
        title = titles[drug["substance"]]
        if ancestor := drug["inherited_from"]:
            title = f"Inherited from {ancestor}, and maybe not for this code. {title}"
        codes = " ".join(code.removeprefix("ATC:") for code in drug["atc"])
        evidence = _evidence({"source": ", ".join(drug["sources"]), "range": drug["range"]})
        tables.setdefault(title, []).append((drug["name"], codes, evidence))
    for title, rows in tables.items():
        _section(title, ("Name", "ATC codes", ""), rows)


def _links(title: str, links: list[dict[str, Any]]) -> None:
    rows = [(row["id"], marked(row["name"], row["retired"]), _evidence(row)) for row in links]
    _section(title, ("Id", "Name", ""), rows)


def _evidence(link: dict[str, Any]) -> str:
    remarks = {
        "inferred": "inferred",
        "source": "{}",
        "association": "{}",
        "range": "in the range {}",
        "approximate": "approximate",
        "combination": "only together with another code",
        "scenario": "scenario {}",
        "choice_list": "choice list {}",
        "inherited_from": "inherited from {}",
    }
    return ", ".join(text.format(link[key]) for key, text in remarks.items() if link.get(key))


def _section(title: str, headers: tuple[str, ...], rows: list[Any]) -> None:
    if rows:
        print_table(title, headers, rows[:_ROWS_SHOWN])
    if len(rows) > _ROWS_SHOWN:
        say(f"and {len(rows) - _ROWS_SHOWN:,} more, which --json lists", "dim")
