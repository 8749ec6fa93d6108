"""cypher/related.cypher on the paper recipe's path vectors, which lie near the rim."""

from exact import HEADERS, served
from graphs import real_graph
from scratch import print_table

DIRECTIONS = [
    ("ICD10CM", "ICD10CM"),
    ("ICD10CM", None),
    ("ATC", "ICD10CM"),
    ("ICD10CM", "ATC"),
    ("CCSDX", "ICD10CM"),
]

if __name__ == "__main__":
    with real_graph("benchmark", "paper") as graph:
        _, exact = served(graph)
        rows = [(a, b or "all", *exact.trial(graph, a, b, 300).cells()) for a, b in DIRECTIONS]
    print_table(("From", "Into", *HEADERS), rows)
