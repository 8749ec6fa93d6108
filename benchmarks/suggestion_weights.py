"""Fits the weights of `kg suggest` on the four fifths of each corpus that are not held out.

Those of all corpora together, to one decimal, are WEIGHTS in kg/suggestions/scoring.py.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from graphs import real_graph
from scipy import optimize, special
from scratch import print_table
from suggestions import CORPORA, prepared

from hcoe.common.arrays import Floats, Integers
from kg.cooccurrence.notes import Notes
from kg.suggestions.scoring import WEIGHTS
from kg.suggestions.trial import MAX_HIDDEN, Background, drawn, held_out

FOLDS = 10
MAX_NOTES = 400
"""Of a fold. If it has more, it is the only one."""

Cases = tuple[Floats, Integers]
"""Terms × hidden concepts × candidates, NaN for one that is ruled out; and each right candidate."""


def training_cases(notes: Notes, background: Background) -> Iterator[Cases]:
    """Hide each concept of each fold's notes in turn, and score it from the other folds.

    A hidden concept that is no candidate says nothing of the weights, and is left out.
    """
    training, fold = ~held_out(notes), notes.documents["patient"].to_numpy() % FOLDS
    for number in range(FOLDS):
        scorer = background.scorer(notes, training & (fold != number))
        terms, truths = [], []
        for row in drawn(rows := np.flatnonzero(training & (fold == number)), MAX_NOTES):
            if len(note := notes.concepts_of(int(row))) < 2 or not scorer.notes[note].any():
                continue
            hidden = drawn(note, MAX_HIDDEN)
            given = (note != hidden[:, None]).astype(np.float32)
            excluded = scorer.excluded(note, given)
            case, truth = np.nonzero((scorer.candidates == hidden[:, None]) & ~excluded)
            terms.append(np.where(excluded, np.nan, scorer.terms(note, given))[:, case])
            truths.append(truth)
        if truths:
            yield np.concatenate(terms, axis=1), np.concatenate(truths)
        if len(rows) > MAX_NOTES:
            return


def fitted(corpora: Sequence[Sequence[Cases]]) -> Floats:
    """Find the weights under which a softmax over the candidates best predicts what is hidden.

    Each corpus counts the same, however many cases it has. The loss is convex.
    """

    def loss(weights: Floats) -> tuple[float, Floats]:
        value, slope = 0.0, np.zeros(len(weights))
        for corpus in corpora:
            size = sum(len(truth) for _, truth in corpus)
            for terms, truth in corpus:
                scores = np.nan_to_num(np.tensordot(weights, terms, 1), nan=-np.inf)
                chances, right = special.log_softmax(scores, axis=1), (np.arange(len(truth)), truth)
                value -= chances[right].sum() / size
                error = np.exp(chances)
                error[right] -= 1
                slope += np.nansum(terms * error, axis=(1, 2)) / size
        return value, slope

    return np.asarray(optimize.minimize(loss, np.zeros(len(WEIGHTS)), jac=True).x)


def main() -> None:
    with real_graph("icd") as graph:
        cases = {
            name: list(training_cases(*prepared(graph, *given))) for name, given in CORPORA.items()
        }
    fits = {name: [own] for name, own in cases.items()} | {"All five": list(cases.values())}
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
