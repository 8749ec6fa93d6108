"""cypher/related.cypher in every direction of the everything graph, against the first release's."""

from collections.abc import Iterator
from itertools import cycle, islice, product
from statistics import mean, median

import neo4j
import numpy as np
import released
from exact import HEADERS, Exact, K, Trial, served
from graphs import real_graph
from publishing import published, seconds
from scratch import print_table

from kg.store.connection import Graph
from kg.store.search_aids import LISTED

QUERIES, SEARCHES, WARM_UP = 200, 15, 2000
RELEASED_SECONDS, RELEASED_LEAST = 0.2, 3
SHOWN = [
    ("ICD10CM", "ICD10CM", K),
    ("ICD10CM", None, K),
    ("ATC", "ICD10CM", K),
    ("ICD10CM", "ATC", K),
    ("CCSDX", "ICD10CM", K),
    ("PHECODE", "ICD10CM", K),
    ("ICD10CM", "ICD10PCS", K),
    ("ICD10CM", "HP", K),
    ("ICD10CM", None, 60),
    ("PHECODE", "ICD10CM", 60),
    ("HP", "ICD10CM", 60),
    ("ICD10CM", None, 360),
]
"""60 and 360 are what `kg related` goes on to ask for, if folding variants leaves too few."""


def released_times(
    graph: Graph, exact: Exact, source: str, target: str | None, k: int = K
) -> Iterator[float]:
    """Yield the seconds of the release's query, for the origins of a trial and round again."""
    text = (released.source() / "cypher" / "related.cypher").read_text(encoding="utf-8")
    for row in cycle(exact.draw(source, QUERIES)):
        parameters = {"id": exact.ids[row], "k": k, "system": target}
        yield seconds(graph.execute, text, parameters, neo4j.RoutingControl.READ)


def warm_up(graph: Graph, released_graph: Graph, exact: Exact) -> None:
    """With lists and with searches, on both servers."""
    for target, k, count in (("ICD10CM", K, WARM_UP), ("ATC", 100, 20)):
        list(islice(released_times(released_graph, exact, "ICD10CM", target, k), count))
        for row in exact.draw("ICD10CM", QUERIES + count)[QUERIES:]:
            graph.read("related", id=exact.ids[row], k=k, system=target)


def compared(
    graph: Graph, released_graph: Graph, exact: Exact, source: str, target: str | None, k: int
) -> tuple[Trial, float]:
    """Return today's trial, and the median seconds of the release's query."""
    times, taken = released_times(released_graph, exact, source, target, k), []
    count, least = (QUERIES, RELEASED_LEAST) if k <= LISTED else (SEARCHES, SEARCHES)
    while len(taken) < least or sum(taken) < RELEASED_SECONDS:
        taken.append(next(times))
    return exact.trial(graph, source, target, count, k), median(taken)


def main() -> None:
    with real_graph("everything", "default") as graph:
        settings, exact = served(graph)
    systems = np.unique(exact.systems).tolist()
    targets = [*systems, None]
    with published(settings, exact) as graphs:
        warm_up(*graphs, exact)
        questions = dict.fromkeys([*product(systems, targets, [K]), *SHOWN])
        results = {question: compared(*graphs, exact, *question) for question in questions}

    def ratio(*question: object) -> str:
        trial, before = results[question]
        return f"{(times := before / trial.median):.{int(times < 20)}f}"

    def recall(*question: object) -> str:
        return f"{mean(results[question][0].recalls):.4g}"

    rows = []
    for source, target, k in SHOWN:
        trial, before = results[source, target, k]
        row = source, target or "all", k, *trial.cells(), f"{1000 * before:.1f}"
        rows.append((*row, ratio(source, target, k)))
    print_table(("From", "Into", "k", *HEADERS, f"{released.RELEASE}, ms", "Times as fast"), rows)
    for title, cell in (("Times as fast", ratio), ("Recall@10", recall)):
        rows = [(source, *(cell(source, target, K) for target in targets)) for source in systems]
        print_table((f"{title}, from", *systems, "all"), rows)


if __name__ == "__main__":
    main()
