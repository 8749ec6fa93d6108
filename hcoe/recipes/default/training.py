"""The default recipe's stages in order: lineage, calibration, settling and relations."""

from collections.abc import Iterator

import torch
from torch import Generator, Tensor
from torch_geometric.data import HeteroData

from hcoe.common.checkpoint import Checkpoints
from hcoe.common.settings import Settings
from hcoe.data.hierarchy import CONCEPT, depths, parent_mask, training_edges
from hcoe.data.names import Names
from hcoe.data.pairs import PairSet
from hcoe.recipes.default import links
from hcoe.recipes.default.ancestry import Ancestry, ancestries
from hcoe.recipes.default.hierarchy_block import LineageTrainer, batches
from hcoe.recipes.default.model import TextModel, lineage_of, lineage_size, points
from hcoe.recipes.default.ngram_embedding import NgramEmbedding
from hcoe.recipes.default.pieces import hashed
from hcoe.recipes.default.placement import Calibration, calibrate, set_aside
from hcoe.recipes.default.refinement import settle, smoothed
from hcoe.recipes.default.relation_block import RelationTrainer
from hcoe.recipes.default.stages import Stages

_MIN_STEPS_PER_EPOCH = 4
_CALIBRATION_POINT = 0.7
"""The share of the steps that do without the codes set aside. The rest learn those too."""
_RELATION_STEPS = 0.6
_MIN_RELATION_STEPS_PER_EPOCH = 10


def fit(
    data: HeteroData,
    names: Names,
    settings: Settings,
    device: torch.device | str,
    withheld: PairSet,
    checkpoints: Checkpoints,
) -> tuple[TextModel, Tensor, list[Calibration], dict[str, object]]:
    """The model on the CPU, each concept's node vector, the calibrations, and an account."""
    generator = Generator().manual_seed(settings.seed)
    stages = Stages(checkpoints, generator, settings.epochs)
    examples = ancestries(data, names.owner, withheld)
    families = sum(float(ancestry.weight.sum()) for ancestry in examples)
    steps = settings.epochs * max(_MIN_STEPS_PER_EPOCH, round(families / settings.batch_size))
    model, lineage, calibrations, loss = _fit_lineage(
        data, names, examples, settings, steps, device, stages
    )
    settle(lineage, examples, ~parent_mask(data), generator)
    lineage = smoothed(lineage, data, training_edges(data))

    relations = links.relations(data, withheld)
    features, depth = names.features[: len(lineage)], depths(data)
    shares = torch.tensor([relation.share for relation in relations])
    count = max(round(_RELATION_STEPS * steps), _MIN_RELATION_STEPS_PER_EPOCH * settings.epochs)
    turns = torch.multinomial(shares, count, replacement=True, generator=generator).tolist()
    trainer = RelationTrainer(model, features, lineage, depth, settings, count)

    def link_steps(start: int) -> Iterator[float]:
        return (trainer.step(relations[turn], generator) for turn in turns[start:])

    stages.run("Training links", link_steps, count, trainer.optimiser)
    directions = model.directions(features, trainer.lineage, trainer.offsets).cpu()
    learned = sorted({relation.name for relation in relations})
    account = {"steps": steps + count, "loss": loss, "learned_from": learned}
    return model.cpu(), points(directions, depth, settings.curvature), calibrations, account


def extend(
    model: TextModel, data: HeteroData, node: Tensor, rows: Tensor, features: Tensor
) -> Tensor:
    """Node vectors for the concepts `rows`, from their names and their ancestors in `node`."""
    size = len(node)
    lineage = lineage_of(node)
    lineage[rows] = model.read_texts([data[CONCEPT].name[row] for row in rows.tolist()], features)
    examples = ancestries(data, torch.arange(size), PairSet(rows.new_zeros(2, 0), size))
    new = torch.zeros(size, dtype=torch.bool).index_fill(0, rows, True)
    settle(lineage, examples, new, Generator().manual_seed(0))
    lineage = smoothed(lineage, data, training_edges(data))
    return points(model.directions(features, lineage[rows]), depths(data)[rows], model.curvature)


def _fit_lineage(
    data: HeteroData,
    names: Names,
    examples: list[Ancestry],
    settings: Settings,
    steps: int,
    device: torch.device | str,
    stages: Stages,
) -> tuple[TextModel, Tensor, list[Calibration], float]:
    texts, parents, generator = hashed(names.text), parent_mask(data), stages.generator
    used = torch.cat([ancestry.name for ancestry in examples]).unique()
    spelling = NgramEmbedding.of(texts[used.numpy()], lineage_size(settings.dimension))
    model = TextModel(names.features.size(1), spelling, settings.dimension)
    spread, mean = torch.std_mean(names.features[used], dim=0, correction=0)
    model.mean, model.spread = mean, spread.clamp(min=1e-6)
    bags = spelling.bags(texts)
    trainer = LineageTrainer(model.to(device), names.features, bags, len(parents), settings, steps)

    def train(label: str, allowed: Tensor, count: int) -> float:
        def losses(start: int) -> Iterator[float]:
            drawn = batches(examples, allowed, range(start, count), settings.batch_size, generator)
            return (trainer.step(*batch, generator) for batch in drawn)

        return stages.run(label, losses, count, trainer.optimiser)

    aside, first = set_aside(data, generator), int(_CALIBRATION_POINT * steps)
    train("Training the hierarchy", ~aside, first)
    edges = training_edges(data)
    edges = edges[:, ~aside[edges[0]]]
    known = parent_mask(data, edges)  # a new term may be the first child of what was a leaf
    lineage = smoothed(trainer.vectors(known), data, edges)
    calibrations = calibrate(data, examples, aside, lineage, known, generator)
    loss = train("Training on all codes", torch.ones_like(aside), steps - first)
    return model, trainer.vectors(parents), calibrations, loss
