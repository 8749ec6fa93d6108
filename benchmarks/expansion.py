"""How much of a PheCode `kg expand` finds from three of its ICD-10-CM codes.

    python benchmarks/expansion.py [--validation]

The run has no PheCodes. The whole-number PheCodes, each with those below it, are dealt by
turns to validation and to test, and only validation may guide a choice.
"""

import random
import sys
from collections import defaultdict
from statistics import fmean

from graphs import real_graph
from scratch import print_table, run

from kg.query.expand import NEIGHBOURS, expand
from kg.query.lookup import find
from kg.store.connection import Graph

SYSTEM, SEEDS, FEWEST = "ICD10CM", 3, 6


def code_sets(graph: Graph, validation: bool) -> list[list[str]]:
    ids = [row["id"] for row in run(graph, "MATCH (p:PHECODE) RETURN p.id AS id ORDER BY id")]
    half = sorted({key.partition(".")[0] for key in ids})[not validation :: 2]
    chosen = (key for key in ids if key.partition(".")[0] in half)
    members = (graph.read("phecode_members", id=key, system=SYSTEM) for key in chosen)
    named = (
        [row["id"] for row in rows if row["name"] and not row["inferred_from"]] for rows in members
    )
    return [codes for codes in named if len(codes) >= FEWEST]


def proposals(graph: Graph, seeds: list[str]) -> dict[str, set[str]]:
    def expanded(ids: list[str], k: int) -> set[str]:
        return {member.id for member in expand(graph, find(graph, ids), k, [SYSTEM])}

    above = graph.read("internal/ancestry", ids=seeds)
    parents = [row["end"] for row in above if row["type"] == "IS_A" and row["start"] in seeds]
    categories = [seed.partition(".")[0] for seed in seeds]
    return {
        "Descendants alone (`-k 0`)": expanded(seeds, 0),
        **{f"With neighbours, `-k {k}`": expanded(seeds, k) for k in (3, NEIGHBOURS, 30)},
        "Rule: all under the seeds' parents": expanded(seeds + parents, 0),
        "Rule: all in the seeds' categories": expanded(categories, 0),
    }


def main() -> None:
    figures, chance = defaultdict(list), random.Random(0)
    with real_graph("benchmark", "no-phecodes") as graph:
        sets = code_sets(graph, "--validation" in sys.argv)
        for members in sets:
            print(".", end="", file=sys.stderr, flush=True)
            seeds = chance.sample(members, SEEDS)
            others = set(members) - set(seeds)
            stems = {seed.partition(".")[0] for seed in seeds}
            far = {code for code in others if code.partition(".")[0] not in stems}
            for way, found in proposals(graph, seeds).items():
                found -= set(seeds)
                shares = [len(found & part) / len(part) if part else None for part in (others, far)]
                precision = len(found & others) / len(found) if found else None
                figures[way].append((len(found), shares[0], precision, shares[1]))
    rows = []
    for way, cases in figures.items():
        size, *shares = (
            fmean(x for x in column if x is not None) for column in zip(*cases, strict=True)
        )
        rows.append((way, f"{size:.0f}", *(f"{100 * share:.1f}" for share in shares)))
    headers = "Codes proposed", "Recall", "Precision", "Recall outside the seeds' categories"
    print_table((f"Means over {len(sets):,} PheCodes", *headers), rows)


if __name__ == "__main__":
    main()
