"""Rules that learn nothing. A test that one of them passes says little about a model."""

import re

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn.functional import normalize

from hcoe.common.settings import LEVELS, MASKED
from hcoe.data.hierarchy import CONCEPT, named_paths, numbered
from hcoe.data.names import Names
from hcoe.data.pairs import matches
from hcoe.evaluation.methods import Method, Placing, Question, TermPairs
from hcoe.evaluation.split import Split
from hcoe.recipes.default.context import context_of

_FADING = 0.3


def rules(split: Split, names: Names, training_names: Names) -> list[Method]:
    return [
        NearestName(split, names, training_names, any_text=False),
        NearestName(split, names, training_names, any_text=True),
        Classmates(split),
        Popularity(split),
        Depth(split),
        SharedPath(split),
        AlwaysYes("always yes"),
        SharedWords("shared words", "the share of two terms' words that both have"),
    ]


def untied(scores: Tensor, seed: int) -> Tensor:
    """Break ties at random. They count against a method, and would make a rule easy to beat."""
    noise = torch.rand(scores.shape, generator=Generator().manual_seed(seed), dtype=torch.float64)
    return scores.double() + 1e-9 * noise


class AlwaysYes(Method):
    def answer(self, question: Question) -> dict[str, Tensor]:
        return {} if question.relation == "comorbid" else {"": torch.ones(len(question.left))}


class SharedWords(Method):
    def relate(self, pairs: TermPairs) -> Tensor:
        words = [set(re.findall(r"\w+", text.casefold())) for text in pairs.texts]
        both = ((words[a], words[b]) for a, b in zip(pairs.left, pairs.right, strict=True))
        return torch.tensor([len(a & b) / max(1, len(a | b)) for a, b in both])


class Depth(Method):
    def __init__(self, split: Split) -> None:
        super().__init__("depth", "the shallower concept is the ancestor")
        self.level = split.training[CONCEPT].level

    def answer(self, question: Question) -> dict[str, Tensor]:
        if question.relation not in ("ancestor", "parent"):
            return {}
        return {"": (self.level[question.left] - self.level[question.right]).double()}


class SharedPath(Method):
    def __init__(self, split: Split) -> None:
        super().__init__("shared path", "looks both paths up, and so reads ancestors off the graph")
        self.paths = named_paths(split.training)

    def answer(self, question: Question) -> dict[str, Tensor]:
        if question.relation in ("indication", "comorbid"):
            return {}
        left, right = self.paths[question.left], self.paths[question.right]
        shared = ((left == right) & (right != MASKED)).sum(1).double()
        return {"length": shared, "share": shared / (right != MASKED).sum(1)}


class _Links:
    """The training links as a table of drugs × diagnoses. The last column is of zeros."""

    def __init__(self, split: Split) -> None:
        drug, diagnosis = split.training[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index
        self.drugs, row = drug.unique(return_inverse=True)
        diagnoses, column = diagnosis.unique(return_inverse=True)
        self.table = torch.zeros(len(self.drugs), len(diagnoses) + 1)
        self.table[row, column] = 1
        self.column = torch.full((split.training[CONCEPT].num_nodes,), len(diagnoses))
        self.column[diagnoses] = torch.arange(len(diagnoses))


class Popularity(Method):
    def __init__(self, split: Split) -> None:
        remark = "the largest class, the diagnosis with the most drugs, or the commonest diseases"
        super().__init__("popularity", remark)
        self.seed, self.links, self.data = split.seed, _Links(split), split.training
        self.variant_group = numbered(split.training[CONCEPT].family)

    def answer(self, question: Question) -> dict[str, Tensor]:
        if question.relation == "comorbid" and (context := context_of(self.data, 1, self.seed)):
            notes = context.notes.log1p()
            return {"": untied(notes[question.left] + notes[question.right], self.seed)}
        if question.relation != "indication":
            return {}
        _, substance, codes = self.variant_group[self.links.drugs].unique(False, True, True)
        counts = (1 / codes[substance]) @ self.links.table
        return {"": untied(counts[self.links.column], self.seed)[question.right]}

    def place(self, placing: Placing) -> Tensor:
        sizes = torch.bincount(placing.known[1], minlength=len(self.variant_group))
        return untied(sizes[placing.candidates], self.seed).expand(len(placing.rows), -1)


class Classmates(Method):
    def __init__(self, split: Split) -> None:
        super().__init__("ATC classmates", "the share of a drug's class with the link, at 4 levels")
        self.seed, self.links, self.paths = split.seed, _Links(split), named_paths(split.training)

    def answer(self, question: Question) -> dict[str, Tensor]:
        if question.relation != "indication":
            return {}
        drugs, row = question.left.unique(return_inverse=True)
        votes = torch.zeros(len(drugs), len(self.links.drugs))
        for level in range(LEVELS - 1):
            own = self.paths[drugs, level].unsqueeze(1)
            mates = ((own == self.paths[self.links.drugs, level]) & (own != MASKED)).float()
            votes += _FADING ** (LEVELS - 2 - level) * normalize(mates, p=1)
        scores = (votes @ self.links.table)[row, self.links.column[question.right]]
        return {"": untied(scores, self.seed)}


class NearestName(Method):
    """A rule that copies from the known code whose name the frozen encoder finds nearest."""

    def __init__(self, split: Split, names: Names, training_names: Names, any_text: bool) -> None:
        remark = "copies the parent or the links of the most similar known code"
        if any_text:
            remark = "as nearest name, but it also knows synonyms and the parents' own names"
        super().__init__("nearest text" if any_text else "nearest name", remark)
        self.seed, self.features, self.any_text = split.seed, names.features, any_text
        count = len(training_names.text) if any_text else split.training[CONCEPT].num_nodes
        self.owner, self.known = training_names.owner[:count], training_names.features[:count]
        self.links = _Links(split)

    def answer(self, question: Question) -> dict[str, Tensor]:
        if question.relation != "indication" or self.any_text or len(self.links.drugs) == 0:
            return {}
        drugs, row = question.left.unique(return_inverse=True)
        similar = normalize(self.known[drugs]) @ normalize(self.known[self.links.drugs]).T
        best = torch.stack([((2 + s)[:, None] * self.links.table).amax(0) for s in similar])
        return {"": untied(best[row, self.links.column[question.right]], self.seed)}

    def place(self, placing: Placing) -> Tensor | None:
        known = placing.known
        if self.any_text:
            known = torch.cat([known, placing.candidates.expand(2, -1)], dim=1)
        concept, parent = known[:, known[1].argsort(stable=True)]
        pair, name = matches(concept, self.owner)
        if len(name) == 0:
            return None
        similar = normalize(self.features[placing.rows]) @ normalize(self.known[name]).T
        parents, starts = np.unique(parent[pair].numpy(), return_index=True)
        scores = torch.full((len(placing.rows), len(placing.candidates)), -2.0)
        columns = torch.searchsorted(placing.candidates, torch.from_numpy(parents))
        scores[:, columns] = torch.from_numpy(np.maximum.reduceat(similar.numpy(), starts, axis=1))
        return untied(scores, self.seed)
