"""The edges of all strata of a corpus, as a table."""

import polars as pl

from kg.cooccurrence.categories import category_edges
from kg.cooccurrence.edges import choose_edges
from kg.cooccurrence.notes import Notes
from kg.cooccurrence.strata import ALL
from kg.cooccurrence.withholding import Withholding
from kg.terminology.statements import edge_table


def corpus_edges(notes: Notes) -> tuple[pl.DataFrame, dict[str, int]]:
    """Return the edges as STATED_EDGES, and how many pairs were left out for each reason."""
    corpus, tables = notes.corpus, []
    left_out: dict[str, int] = {}
    for stratum, chosen in notes.strata().items():
        kind = "pairs" if stratum == ALL else f"{stratum} pairs"
        withheld = Withholding(notes, stratum)
        edges = choose_edges(notes.counts(chosen), corpus, f"Counting {kind}", withheld)
        reasons = {
            f"in {notes.rare} (`min_count=`)": edges.rare,
            f"that would give away a count of {notes.rare} (`min_count=`)": edges.withheld,
            f"beyond a concept's {corpus.max_edges:,} strongest (`max_edges=`)": edges.capped,
        }
        left_out |= {f"{kind} {why}": number for why, number in reasons.items() if number}
        columns = {
            "start": notes.ids.gather(edges.pairs.first),
            "end": notes.ids.gather(edges.pairs.second),
            "count": edges.pairs.count,
            "npmi": edges.npmi,
        }
        tables.append(
            pl.DataFrame(columns).with_columns(
                type=pl.lit("CO_OCCURS_WITH"), corpus=pl.lit(corpus.name), stratum=pl.lit(stratum)
            )
        )
    return edge_table(*tables, category_edges(notes)), left_out
