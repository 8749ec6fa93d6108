"""cypher/outside.cypher against a float64 search, and the time of the answers that use it."""

import time
from collections.abc import Callable
from statistics import fmean, median

import numpy as np
from exact import Exact, K, served
from graphs import real_graph
from scratch import print_table, run_kg

import kg
from kg.runs.run import Run
from kg.store.connection import Graph
from kg.terminology.paths import block_of

QUERIES, PROCESSES = 300, 9


def timed(ask: Callable[..., object], *arguments: object, **options: object) -> tuple:
    start = time.perf_counter()
    return ask(*arguments, **options), 1000 * (time.perf_counter() - start)


def trial(graph: Graph, exact: Exact, groups: np.ndarray, origins: np.ndarray) -> tuple:
    blocks, recalls, ours, lists = np.array(list(map(block_of, exact.ids)), str), [], [], []
    for origin in origins:
        key, system = exact.ids[origin], exact.systems[origin]
        allowed = (exact.systems == system) & (blocks != blocks[origin])
        allowed &= (groups != groups[origin]) | (groups == "")
        gaps = exact.squares + exact.squares[origin] - 2 * exact.vectors @ exact.vectors[origin]
        gaps = np.where(allowed, gaps / exact.room, np.inf)
        # An ATC class lies in no block of its drugs.
        gaps[[exact.row[row["id"]] for row in graph.read("ancestors", id=key)]] = np.inf
        rows, taken = timed(graph.read, "outside", id=key, k=K)
        bar = np.partition(gaps, K - 1)[K - 1] * (1 + 1e-9)
        recalls.append(fmean(gaps[exact.row[row["id"]]] <= bar for row in rows))
        ours.append(taken)
        lists.append(timed(graph.read, "related", id=key, k=K, system=str(system))[1])
    return len(origins), f"{fmean(recalls):.4f}", f"{median(ours):.1f}", f"{median(lists):.1f}"


def main() -> None:
    with real_graph("discharges", "default") as graph, kg.open() as opened:
        _, exact = served(graph)
        known = dict(Run.open("default").basis.select("id", "category").iter_rows())
        groups, length = (
            np.array([known[key] or "" for key in exact.ids]),
            np.char.str_len(exact.ids),
        )
        drawn = {name: exact.draw(name, len(exact.ids)) for name in ("ICD10CM", "ATC")}
        origins = {
            "ICD-10-CM": drawn["ICD10CM"],
            "Its categories": drawn["ICD10CM"][length[drawn["ICD10CM"]] == len("ICD10CM:I50")],
            "ATC's substances": drawn["ATC"][length[drawn["ATC"]] == len("ATC:A10BA02")],
        }
        trial(graph, exact, groups, drawn["ICD10CM"][-QUERIES:])  # warms the server up
        rows = [
            (name, *trial(graph, exact, groups, own[:QUERIES])) for name, own in origins.items()
        ]
        print_table(("From", "Queries", "Mean recall", "Median ms", "`related`, ms"), rows)

        codes = [exact.ids[row] for row in origins["Its categories"][: 10 * PROCESSES]]
        ways = {
            "All sections": ((), opened.explain, {}),
            "`--outside`": (("--outside",), opened.explain, {"k": K, "outside": True}),
            "`--by cooccurrence`": (
                ("--by", "cooccurrence"),
                opened.related,
                {"by": "cooccurrence"},
            ),
            "`--json`": (("--json",), opened.related, {}),
        }
        rows = []
        for way, (flags, ask, options) in ways.items():
            calls = median(timed(ask, code, **options)[1] for code in codes)
            process = median(run_kg(["related", code, *flags])[0] for code in codes[:PROCESSES])
            rows.append((way, f"{process:.2f}", f"{calls:.0f}"))
        print_table(("`kg related` of a category", "As a process, s", "In Python, ms"), rows)


if __name__ == "__main__":
    main()
