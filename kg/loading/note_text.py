"""Removes the names that `name_column=` took from notes, once their corpus no longer gives them."""

from collections.abc import Iterable

import polars as pl

from kg.loading.sources import Source
from kg.readers.formats import ANNOTATIONS
from kg.runs.basis import checksums
from kg.runs.forgetting import forget, unnamed
from kg.runs.freshness import served_basis, store_basis
from kg.store import vectors
from kg.store.connection import Graph
from kg.terminology.contents import Contents

_NAMES = pl.Schema({"id": pl.String(), "name": pl.String()})


def departing_names(stored: dict[str, Source], sources: dict[str, Source]) -> pl.DataFrame:
    """Return each `id` and `name` that a user's corpus gave, and that none of `sources` gives."""
    names = _names(
        source
        for key, source in stored.items()
        if source.format == ANNOTATIONS and source.origin == "user" and source != sources.get(key)
    )
    if names.is_empty():
        return names
    return names.join(_names(sources.values()), on=_NAMES.names(), how="anti").unique()


def _names(sources: Iterable[Source]) -> pl.DataFrame:
    tables = (source.statements.concepts.select(_NAMES.names()) for source in sources)
    return pl.concat([_NAMES.to_frame(), *tables]).drop_nulls()


def remove_note_text(
    graph: Graph, names: pl.DataFrame, present: Contents, wanted: Contents
) -> list[str]:
    """Take `names` out of the runs, the cache and the served vectors, and say what was done."""
    in_use = pl.concat([wanted.concepts["name"], wanted.concepts["synonyms"].explode()])
    notes = forget(names, set(names["name"].filter(~names["name"].is_in(in_use.implode()))))
    ids = present.concepts.join(names, on=_NAMES.names(), how="semi")["id"]
    if (basis := served_basis(graph)) is not None:
        sums = names.with_columns(checksums(names["name"]))
        ids = basis.join(sums, on=_NAMES.names(), how="semi")["id"]
    vectors.take_off(graph, ids.to_list())
    if basis is not None and not ids.is_empty():
        store_basis(graph, unnamed(basis, ids))
        if not graph.read("internal/collect_embedded")[0]["ids"]:
            vectors.withdraw(graph)
    return notes
