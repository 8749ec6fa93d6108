"""Ontologies in the OBO format. Each prefix of their ids is a system."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl
from obonet.read import get_sections

from kg.parsing.files import InputFile
from kg.parsing.rows import Rows
from kg.parsing.text import tidy
from kg.readers.vocabularies.collector import Collector
from kg.readers.vocabularies.obo_xrefs import state_xrefs
from kg.terminology.codes import can_name_own_system, may_be_own
from kg.terminology.columns import system_of
from kg.terminology.releases import release_in
from kg.terminology.statements import Authority

_SUCCESSORS = {"replaced_by": "replaced by", "consider": "consider"}
_SYNONYMS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym")
_TAGS = ("is_a", "alt_id", "relationship", *_SUCCESSORS, *_SYNONYMS)
_WHOLE_LINES = ("xref", "property_value")
"""obonet would drop their qualifiers, which say whether an xref is an equivalent."""
_NO_HEADER = ("!", "")  # without a header before it, obonet warns of each stanza
_WELL_FORMED = r":[^\s/]\S*$"
_QUOTED = re.compile(r'^\w*synonym: "(?:[^"\\]|\\.)*"')
_TERMS = pl.Schema(
    {"line": pl.Int64(), "id": pl.String(), "name": pl.String(), "retired": pl.Boolean()}
)


def matches(file: InputFile) -> bool:
    return any(line.startswith(("format-version:", "[Term]")) for line in file.head)


def read(found: Collector) -> None:
    header, terms, values = _parse(found)
    terms = terms.with_columns(system_of("id"), name=_unescaped(pl.col("name")))
    prefixes = terms["system"].unique().sort()
    systems = [prefix for prefix in prefixes if can_name_own_system(prefix) or may_be_own(prefix)]
    usable = pl.col("system").is_in(systems) & pl.col("id").str.contains(_WELL_FORMED)
    terms = terms.skip(~usable, "its id has no prefix that can be a system of its own", "id")
    # An ontology has every term of its own prefix, and a few that it imports from others.
    title = re.split(r"[^\w]", header.get("ontology", ""))[0].lower()
    own = [prefix for prefix in systems if prefix.lower() == title][:1]
    own = own or terms["system"].mode().sort().head(1).to_list()
    values = values.where(pl.col("id").is_in(terms["id"].implode()))
    merged = _merged_ids(values, terms)
    with_merged = _with_merged(terms, merged)
    for authority, mine in ((Authority.OFFICIAL, True), (Authority.SECOND_HAND, False)):
        chosen = with_merged.where(pl.col("system").is_in(own) == mine)
        retired = pl.col("retired") if mine else pl.when("retired").then(True)
        found.concepts(chosen, authority, retired=retired)
    found.edges(merged, "REPLACED_BY", "value", "id", association=pl.col("association"))
    state_xrefs(found, values.where(pl.col("tag").is_in(_WHOLE_LINES)))
    rest = values.where(~pl.col("tag").is_in(["alt_id", *_WHOLE_LINES]))
    _state_values(found, rest, with_merged, merged, own)
    found.lists, found.release = own, _release(header)


def _merged_ids(values: Rows, terms: Rows) -> Rows:
    """Select the `alt_id` lines: the term whose id was `value` has been merged into `id`."""
    value = pl.col("value")
    rows = values.where(pl.col("tag") == "alt_id").distinct("value", "id")
    foreign = (system_of("value") != system_of("id")) | ~value.str.contains(_WELL_FORMED)
    rows = rows.skip(foreign, "an alt_id that is no id of its term's system", "value")
    in_use = value.is_in(terms.where(~pl.col("retired"))["id"].implode()) | (value == pl.col("id"))
    rows = rows.skip(in_use, "an alt_id that is a term in its own right", "value")
    replaced = value.is_in(values.where(pl.col("tag") == "replaced_by")["id"].implode())
    rows = rows.skip(replaced, "an alt_id of an obsolete term that names its successor", "value")
    tag = pl.when(value.is_unique()).then(pl.lit("replaced_by")).otherwise(pl.lit("consider"))
    return rows.with_columns(association=tag.replace(_SUCCESSORS))


def _with_merged(terms: Rows, merged: Rows) -> Rows:
    """Add the merged ids, unnamed so that none is trained on or found beside its successor."""
    added = merged.frame.select("line", id="value").unique("id")
    added = added.join(terms.frame, on="id", how="anti")
    added = added.with_columns(system_of("id"), name=pl.lit(""), retired=True)
    return replace(terms, frame=pl.concat([terms.frame, added], how="diagonal"))


def _state_values(
    found: Collector, values: Rows, terms: Rows, merged: Rows, own: list[str]
) -> None:
    tag, value = pl.col("tag"), pl.col("value")
    values = values.skip(tag == "relationship", "relationships other than is_a", "value")
    quoted = _unescaped(value.str.extract(r'^"((?:[^"\\]|\\.)*)"'))
    synonyms = values.where(tag.is_in(_SYNONYMS)).with_columns(term=quoted)
    found.synonyms(synonyms.skip(pl.col("term").is_null(), "a synonym without quotes", "value"))

    links = values.where(~tag.is_in(_SYNONYMS))
    absent = ~value.is_in(terms["id"].implode())
    links.refuse(
        absent & (tag == "is_a") & system_of("value").is_in(own),
        lambda row: (
            f"the parent {row['value']!r} of {row['id']} is not in the file. If the file is cut "
            "short, download it again."
        ),
    )
    links = links.skip(absent, "refers to a term that the file does not define", "value")
    successors = merged.where(value.is_unique())
    parents = links.where(tag == "is_a")
    parents = parents.with_columns(value.replace(successors["value"], successors["id"]))
    parents.check_hierarchy("id", "value")
    found.edges(parents, "IS_A", "id", "value")
    association = tag.replace(_SUCCESSORS)
    found.edges(links.where(tag != "is_a"), "REPLACED_BY", "id", "value", association=association)


def _parse(found: Collector) -> tuple[dict[str, Any], Rows, Rows]:
    """Parse the header, the terms, and the `tag` and `value` of their other lines."""
    header: dict[str, Any] = {}
    terms, values = [], []
    for line, stanza in _stanzas(found.file):
        try:
            _, parsed, _, heading = get_sections(iter([*_NO_HEADER, *stanza]))
        except ValueError as error:
            bad = next(n for n, text in enumerate(stanza) if not re.match(r"[\[!]|.+:", text))
            problem = f"{stanza[bad].strip()[:60]!r} is not a tag and its value. Correct the line."
            raise found.file.error(line + bad, problem) from error
        header |= heading
        for term in parsed:
            if not term.get("id"):
                raise found.file.error(line, "the term has no id. Add one, or remove the term.")
            retired = term.get("is_obsolete") == "true"
            terms.append((line, term["id"], term.get("name", ""), retired))
            values += [(line, term["id"], tag, v) for tag in _TAGS for v in term.get(tag, [])]
            for number, text in enumerate(stanza, start=line):
                tag, _, value = text.partition(":")
                if tag in _WHOLE_LINES:
                    values.append((number, term["id"], tag, value.strip()))
    columns = {"line": pl.Int64, "id": pl.String, "tag": pl.String, "value": pl.String}
    return (
        header,
        found.rows(pl.DataFrame(terms, _TERMS, orient="row")),
        found.rows(pl.DataFrame(values, columns, orient="row")),
    )


def _stanzas(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Yield each stanza with the number of its first line.

    obonet splits at blank lines, and would silently merge or cut stanzas that are spaced otherwise.
    """
    first = 1
    stanza: list[str] = []
    for number, text in enumerate(file.streamed_lines(), start=1):
        if text.startswith("["):
            yield first, stanza or ["!"]
            first, stanza = number, []
        # obonet takes ! for a comment and { for a qualifier, also within a synonym's quotes.
        text = _QUOTED.sub(lambda term: re.sub(r" ([!{])", r" \\\1", term[0]), text)
        stanza.append(text.strip() or "!")
    yield first, stanza or ["!"]


def _unescaped(text: pl.Expr) -> pl.Expr:
    escapes = {r"\\": "\\", r"\n": " ", r"\t": " ", r"\W": " "}
    escapes |= {f"\\{mark}": mark for mark in ':,"()[]{}!'}
    return tidy(text.str.replace_many(escapes))


def _release(header: dict[str, Any]) -> str | None:
    day = re.match(r"(\d\d):(\d\d):(\d{4})", header.get("date", ""))
    return release_in(header.get("data-version", "")) or (day and f"{day[3]}-{day[2]}-{day[1]}")
