"""Fits the weights of `kg suggest` on the four fifths of each corpus that are not held out.

Those of all corpora together, to one decimal, are WEIGHTS in kg/suggestions/scoring.py.
"""

from graphs import files, real_graph
from scratch import print_table
from suggestions import CORPORA

from kg.analysis.setting import read_setting
from kg.cooccurrence.corpus import Corpus
from kg.readers.inputs import read_inputs
from kg.store.connection import Graph
from kg.suggestions.fitting import Cases, fitted, training_cases
from kg.suggestions.meaning import name_vectors
from kg.suggestions.scoring import WEIGHTS
from kg.suggestions.trial import Background


def cases_of(graph: Graph, patterns: list[str], options: list[str]) -> list[Cases]:
    """With the notes, names and hierarchy that `kg analyze` has under these `options`."""
    chosen = dict(zip(options[::2], options[1::2], strict=True))
    corpus = Corpus("notes", name_column=chosen.get("--name-column"))
    setting = read_setting(graph, read_inputs(files(*patterns), notes=corpus))
    concepts = setting.concepts
    names, encoder = concepts["fsn"].fill_null(concepts["name"]), chosen.get("--encoder", "minilm")
    vectors = name_vectors(list(names), encoder, private=list(concepts["from_notes"]))
    from_notes, unlisted = concepts.select("from_notes", "unlisted").to_numpy().T
    return list(
        training_cases(setting.notes, Background(vectors, from_notes, unlisted, setting.hierarchy))
    )


def main() -> None:
    with real_graph("icd") as graph:
        cases = {name: cases_of(graph, *reading) for name, reading in CORPORA.items()}
    fits = {name: [own] for name, own in cases.items()} | {"All four": list(cases.values())}
    rows = [
        (
            name,
            sum(len(truth) for corpus in corpora for _, truth in corpus),
            *(f"{weight:.2f}" for weight in fitted(corpora)),
        )
        for name, corpora in fits.items()
    ]
    rows.append(("What `kg suggest` uses", "", *WEIGHTS.values()))
    print_table(("Fitted on", "Hidden concepts", *WEIGHTS), rows)


if __name__ == "__main__":
    main()
