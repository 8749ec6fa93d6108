from itertools import combinations

import pytest
import torch
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from hcoe.data.hierarchy import CONCEPT
from hcoe.evaluation.cases import Cases
from hcoe.evaluation.factorisation import Factorisation
from hcoe.evaluation.gold import Gold, comorbidity, relatedness, treatments
from hcoe.evaluation.methods import Method
from hcoe.evaluation.rules import Classmates
from hcoe.evaluation.split import TEST, split
from hcoe.evaluation.tasks import UnavailableError
from tests.graphs import clinic, encode, exported, names_of

CODES = [f"{letter}{number}" for letter in "EIJ" for number in range(10, 22)]
PAIRS = [(a, b) for a, b in combinations(CODES, 2) if int(a[1:]) % 3 == int(b[1:]) % 3]
GOLD = Gold(PAIRS, {code: ord(code[0]) for code in CODES})


class Drawn(Method):
    def answer(self, question):
        return {"": self.relate(question)}

    def relate(self, pairs):
        return torch.rand(len(pairs.left), generator=torch.Generator().manual_seed(0))


@pytest.fixture(scope="module")
def cases():
    edge = {"type": "CATEGORY_CO_OCCURS_WITH", "npmi": 0.3, "count": 20}
    others = [(f"ICD10CM:{a}", f"ICD10CM:{b}", edge) for a, b in PAIRS]
    return Cases(split(exported([], others=others), 0), TEST)


def test_comorbidity_is_the_auroc_of_one_half_of_the_pairs_across_chapters(cases):
    task, ids = comorbidity(GOLD, "ICD10CM", cases), cases.concepts.id
    ends = zip(task.question.left, task.question.right, strict=True)
    assert len(task.label) == 3 * 12 * 12
    assert all(ids[a][8] != ids[b][8] for a, b in ends)
    assert (task.items.shown ^ task.items.tuning).all()
    shown, scores = task.items.shown, Drawn("").relate(task.question)
    expected = 100 * roc_auc_score(task.label[shown], scores[shown])
    assert task.measure(Drawn("")).figures["auroc"].value == pytest.approx(expected)
    plain = Factorisation(cases.split, names_of(cases.data), ("", "mean", "float32"))
    assert task.measure(plain).figures["matched_auroc"].value > 95


def test_a_graph_without_the_categories_is_named_as_the_cause():
    with pytest.raises(UnavailableError, match="too few of the gold set's categories"):
        comorbidity(GOLD, "ICD10CM", Cases(split(clinic(), 0), TEST))


def test_relatedness_is_spearmans_correlation(cases):
    ratings = [(f"one {n}", f"other {n % 7}", n % 4) for n in range(80)]
    task = relatedness(Gold(ratings=ratings, encode=lambda _, texts: encode(texts)), cases)
    shown, scores = task.items.shown, Drawn("").relate(task.pairs)
    expected = 100 * spearmanr(scores[shown], task.ratings[shown]).statistic
    assert task.measure(Drawn("")).figures["spearman"].value == pytest.approx(expected)


def test_only_drugs_with_no_link_in_training_are_asked_for_their_treatments():
    data = clinic()
    concepts, held = data[CONCEPT], split(data, 0)
    pairs = [
        (f"{concepts.name[drug].title()} sodium", concepts.id[concepts.path[code, 3]])
        for drug, code in data[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index.T.tolist()
    ]
    gold = Gold(treatments=pairs, diseases={key: [key] for _, key in pairs})
    task = treatments(gold, "ICD10CM", Cases(held, TEST))
    linked = held.training[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index[0]
    assert len(task.truth) > 40
    assert not torch.isin(task.codes[1], linked).any()
    assert task.measure(Classmates(held)).figures["auroc"].value > 95
    assert task.measure(Drawn("")).figures["auroc"].value < 75
