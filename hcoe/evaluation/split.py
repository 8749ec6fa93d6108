"""Holds data out for a seed, and gives the graph that is left to train on."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.common.settings import LEVELS, MASKED
from hcoe.data.hierarchy import CONCEPT, named_paths, numbered, of_system, removable, training_edges
from hcoe.data.names import Names, listed
from hcoe.data.pairs import PairSet

TRAINING, VALIDATION, TEST = range(3)

_VARIANT_GROUP_SHARE = 0.1
_INGREDIENT_SHARE = 0.15
_PAIR_SHARE = 0.05
_FULL_PAIR_SHARE = 40_000  # concepts. A larger system has as many pairs held out, not more.
_CATEGORY = 3  # the column of a path that has ICD's category. Its groups come before it.
_INDICATED_FOR, _GROUPED_IN = ((CONCEPT, kind, CONCEPT) for kind in ("INDICATED_FOR", "GROUPED_IN"))


def parts(keys: Iterable[str], share: float, seed: int) -> Tensor:
    """Assign TRAINING, VALIDATION or TEST to each key. The last two each get `share` of the keys.

    Validation does not depend on the seed, so what is tuned on it is no seed's test data.
    """
    keys = list(keys)
    part = {
        key: VALIDATION
        if _uniform(f"validation {key}") < share
        else TEST * (_uniform(f"{seed} {key}") < share / (1 - share))
        for key in set(keys)
    }
    return torch.tensor([part[key] for key in keys], dtype=torch.long)


def _uniform(key: str) -> float:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest()) / 2**64


@dataclass(frozen=True)
class Split:
    """A graph, and what one seed holds out of it.

    Attributes:
        training: `full` less PheCodes, held-out codes and the links of held-out ingredients.
        part: That of each concept of `full`.
        position: The row in `training` of each concept of `full`, or MASKED.
        link_part: The part of each INDICATED_FOR edge of `full`.
        ingredient: A number for the substance of each such edge.
        distant: The (descendant, ancestor) rows of `training` that are two or more steps apart.
        distant_part: The part of each of those.
    """

    seed: int
    full: HeteroData
    training: HeteroData
    part: Tensor
    position: Tensor
    link_part: Tensor
    ingredient: Tensor
    distant: Tensor
    distant_part: Tensor

    @property
    def withheld(self) -> Tensor:
        return self.distant[:, self.distant_part != TRAINING]

    def training_names(self, names: Names) -> Names:
        """Pick the training graph's names from those of `full`."""
        rows = {text: row for row, text in enumerate(names.text)}
        text, owner = listed(self.training)
        return Names(text, owner, names.features[[rows[item] for item in text]])


def split(data: HeteroData, seed: int) -> Split:
    concepts = data[CONCEPT]
    free = removable(data) & concepts.trainable
    part = parts(concepts.family, _VARIANT_GROUP_SHARE, seed) * free
    held = part != TRAINING
    spoken = _texts_of(data, held)
    # The same words in another vocabulary, or under a retired code, would give the answer away.
    echo = torch.tensor([_plain(name) in spoken for name in concepts.name])
    echo[data[CONCEPT, "IS_A", CONCEPT].edge_index[1]] = False
    echo &= ~concepts.fixed_levels | (concepts.level == LEVELS)
    kept = concepts.trainable & ~held & ~echo

    links = data[_INDICATED_FOR]
    drugs = links.edge_index[0]
    substances = [
        (name or concepts.name[row] or concepts.id[row]).casefold()
        for name, row in zip(links.ingredient, drugs.tolist(), strict=True)
    ]
    link_part = parts((f"ing {name}" for name in substances), _INGREDIENT_SHARE, seed)
    group = numbered(concepts.family)
    unlinked = torch.isin(group[drugs], group[drugs[link_part != TRAINING]])
    leaking = _inferred_from_held_out(data, kept)
    shown = {_INDICATED_FOR: ~unlinked, _GROUPED_IN: ~leaking}
    training = data.edge_subgraph(shown).subgraph({CONCEPT: kept})
    position = torch.where(kept, kept.cumsum(0) - 1, MASKED)

    code, category = data[_GROUPED_IN].edge_index[:, leaking]
    ungrouped = code[kept[code] & (concepts.path[code] == category[:, None]).any(1)]
    left = training[CONCEPT]
    left.path = left.path.clone()
    left.path[position[ungrouped], :_CATEGORY] = MASKED
    left.synonyms = [[t for t in terms if _plain(t) not in spoken] for terms in left.synonyms]

    distant = _distant_pairs(training)
    pair_part = _pair_parts(data, training, distant, seed)
    ingredient = numbered(substances)
    return Split(seed, data, training, part, position, link_part, ingredient, distant, pair_part)


def _pair_parts(full: HeteroData, training: HeteroData, pairs: Tensor, seed: int) -> Tensor:
    """Split pairs by variant group, or a variant of the code would teach the very pair."""
    ids, group, part = training[CONCEPT].id, training[CONCEPT].family, torch.zeros_like(pairs[0])
    for system, size in Counter(full[CONCEPT].system).items():
        mine = of_system(training, system)[pairs[0]]
        keys = (f"{group[below]} {ids[above]}" for below, above in pairs[:, mine].T.tolist())
        part[mine] = parts(keys, _PAIR_SHARE * min(1, _FULL_PAIR_SHARE / size), seed)
    return part


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _texts_of(data: HeteroData, mask: Tensor) -> set[str]:
    text, owner = listed(data)
    return set(map(_plain, compress(text, mask[owner].tolist()))) - {""}


def _inferred_from_held_out(data: HeteroData, kept: Tensor) -> Tensor:
    """Mark the GROUPED_IN edges of categories that were inferred from held-out codes alone."""
    concepts, edges = data[CONCEPT], data[_GROUPED_IN]
    code, group = edges.edge_index
    # Each grouper infers from its own edges, so the key is a category and a grouper.
    key = concepts.path[code, _CATEGORY] + numbered(concepts.system)[group] * (len(kept) + 1)
    listed_keys, kept_keys = key[~edges.inferred], key[~edges.inferred & kept[code]]
    lost = torch.isin(key, listed_keys) & ~torch.isin(key, kept_keys)
    return torch.as_tensor(lost & edges.inferred & (concepts.path[code, _CATEGORY] == code))


def _distant_pairs(data: HeteroData) -> Tensor:
    concepts, paths = data[CONCEPT], named_paths(data)
    below, level = torch.where(
        (paths != MASKED) & (concepts.fixed_levels & concepts.named)[:, None]
    )
    above = paths[below, level]
    direct = PairSet(training_edges(data), concepts.num_nodes)
    return torch.stack([below, above])[:, (below != above) & ~direct.contains(below, above)]
