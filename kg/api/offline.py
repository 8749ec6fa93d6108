"""Training on a hierarchy in a table, with no database and no Java."""

import logging
from pathlib import Path
from typing import Any

from hcoe.settings import recipe_settings
from kg.loading.assemble import assemble
from kg.loading.sources import Source
from kg.parsing.frames import Table
from kg.readers.inputs import read_inputs
from kg.runs.space import Space
from kg.terminology.contents import Contents

log = logging.getLogger(__name__)


def train(
    table: Table | str | Path,
    *,
    system: str = "LOCAL",
    name: str | None = None,
    device: str = "cpu",
    **settings: Any,
) -> Space:
    """Train vectors for a hierarchy in a table, with no database.

    The table is read and checked as `kg load` would, and any rows that are left out are logged.

    Args:
        table: A polars or pandas table, a dict of columns, or a file. It has `code`, `name` and
            `parent`, with a row for each parent of a code, and perhaps `synonyms`.
        system: A name for its codes, which starts their ids.
        name: If given, the run is saved under it, for `Space.open`. Otherwise nothing is saved.
        device: Where to compute: "cpu", "cuda" or "cuda:1".
        **settings: The arguments of `recipe_settings`, such as `recipe`, `epochs` and `dimension`.

    Returns:
        The trained space.

    Example::

        space = kg.train({
            "code": ["H", "H1", "H2", "L", "L1"],
            "name": ["Heart disease", "Angina", "Heart failure", "Lung disease", "Asthma"],
            "parent": [None, "H", "H", None, "L"],
        })
        space.place("myocardial infarction")
    """
    from kg.runs import train as training  # torch is slow to import

    chosen = recipe_settings(**settings)
    training.check_request(chosen, name, device)
    given = table if isinstance(table, str | Path) else {"table": table}
    sources = read_inputs([given], system=system).sources
    graph = assemble(Source.of(*source) for source in sources)
    for unused in (*(source.unused for _, source in sources), *graph.waiting.values()):
        for rows in unused:
            log.warning(f"Unused rows of {rows.source}: {rows.count:,} ({rows.reason}).")
    contents, origin = Contents(graph.concepts, graph.edges), training.Origin(graph.systems())
    encoder = training.load_encoder(chosen, device)
    return Space(
        training.train_contents(
            contents, chosen, encoder, origin, name=name, save=bool(name), device=device
        )
    )
