"""Calibrates the probabilities of a text's parents on held-out codes."""

import torch
from torch import Generator, Tensor
from torch_geometric.data import HeteroData

from hcoe.common.settings import MASKED
from hcoe.data.hierarchy import CONCEPT, numbered, of_system, removable
from hcoe.recipes.default.ancestry import Ancestry
from hcoe.recipes.default.layers import SHARPNESS
from hcoe.recipes.parents import Calibration

MIN_GROUPS = 30
"""With fewer held-out variant groups than this, a level is not calibrated."""

_SHARE = 0.1
_MAX_GROUPS = 500
_MAX_TEXTS = 2000
_SHORTLIST = 2000


def set_aside(data: HeteroData, generator: Generator) -> Tensor:
    """Draw a mask of the concepts to calibrate on: some whole variant groups of each system."""
    concepts = data[CONCEPT]
    family, system = numbered(concepts.family), numbered(concepts.system)
    free = removable(data) & concepts.named
    chosen = [family[:0]]
    for number in system[free].unique():
        families = family[free & (system == number)].unique()
        count = min(_MAX_GROUPS, int(_SHARE * len(families)))
        if count >= MIN_GROUPS:
            chosen.append(families[torch.randperm(len(families), generator=generator)[:count]])
    return torch.isin(family, torch.cat(chosen))


def calibrate(
    data: HeteroData,
    ancestries: list[Ancestry],
    aside: Tensor,
    hierarchy: Tensor,
    parents: Tensor,
    generator: Generator,
) -> list[Calibration]:
    """Calibrate each system and level. The model behind `hierarchy` must not have seen `aside`."""
    concepts = data[CONCEPT]
    family, text = numbered(concepts.family), numbered(concepts.name)
    pairs = [torch.zeros(2, 0, dtype=torch.long)]
    for ancestry in ancestries:
        rows = aside[ancestry.owner] & ~ancestry.mapped & (ancestry.name == ancestry.owner)
        pairs += [
            torch.stack([ancestry.owner[rows], column]) for column in ancestry.targets[rows].T
        ]
    child, parent = (found := torch.cat(pairs, dim=1))[:, found[1] != MASKED]
    level = concepts.level * concepts.fixed_levels
    calibrations = []
    for system, number in sorted({(concepts.system[row], int(level[row])) for row in parent}):
        among = of_system(data, system) & (level == number) & concepts.named & ~aside
        mine = among[parent]
        # Codes that share a name, as a drug's routes do, are one text with several parents.
        texts, position = text[child[mine]].unique(return_inverse=True)
        queries = torch.zeros_like(texts).scatter(0, position, child[mine])
        chosen = torch.randperm(len(queries), generator=generator)[:_MAX_TEXTS]
        _, group, sizes = family[queries[chosen]].unique(return_inverse=True, return_counts=True)
        if len(sizes) < MIN_GROUPS:
            continue
        (candidates,) = torch.where(among)
        truth = torch.zeros(len(queries), len(candidates), dtype=torch.bool)
        truth[position, torch.searchsorted(candidates, parent[mine])] = True
        cosines = hierarchy[queries[chosen]] @ hierarchy[candidates].T
        weights = _fit(cosines, ~parents[candidates], truth[chosen], 1 / sizes[group])
        calibrations.append(Calibration(system, number or None, *weights, families=len(sizes)))
    return calibrations


def _fit(cosines: Tensor, childless: Tensor, truth: Tensor, weight: Tensor) -> tuple[float, float]:
    """Maximise the likelihood. A weak prior keeps the weights finite if a level has no error."""
    shortlist = (cosines + 2 * truth).topk(min(_SHORTLIST, cosines.size(1))).indices
    cosines, truth = cosines.gather(1, shortlist), truth.gather(1, shortlist)
    childless = childless[shortlist]
    change = torch.zeros(2, requires_grad=True)
    optimiser = torch.optim.LBFGS([change], max_iter=12, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = SHARPNESS * change[0].exp() * cosines - change[1] * childless
        right = logits.masked_fill(~truth, -torch.inf).logsumexp(1)
        total = (weight @ (logits.logsumexp(1) - right) + change.square().sum()) / weight.sum()
        torch.autograd.backward(total)
        return total.detach()

    optimiser.step(loss)
    return SHARPNESS * change[0].exp().item(), change[1].item()
