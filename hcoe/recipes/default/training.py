"""The default recipe's stages in order: hierarchy, calibration, refinement and relations."""

from collections.abc import Iterator

import torch
from torch import Generator, Tensor

from hcoe.data.hierarchy import depths, parent_mask, training_edges
from hcoe.recipes.default import links
from hcoe.recipes.default.ancestry import Ancestry, ancestries
from hcoe.recipes.default.hierarchy_block import HierarchyTrainer, batches
from hcoe.recipes.default.layers import hierarchy_size
from hcoe.recipes.default.model import TextModel, points
from hcoe.recipes.default.ngram_embedding import NgramEmbedding
from hcoe.recipes.default.ngrams import hashed
from hcoe.recipes.default.placement import calibrate, set_aside
from hcoe.recipes.default.refinement import refine, smoothed
from hcoe.recipes.default.relation_block import RelationTrainer
from hcoe.recipes.default.stages import Stages
from hcoe.recipes.model import Fit, Training
from hcoe.recipes.parents import Calibration

_MIN_STEPS_PER_EPOCH = 4
_CALIBRATION_POINT = 0.7
"""The share of the steps that do without the codes set aside. The rest learn those too."""
_RELATION_STEPS, _STEPS_PER_SHARE = 0.6, 0.1
"""The relation block's steps for each of the other's: at most, and for each unit of `share`."""
_MIN_RELATION_STEPS_PER_EPOCH = 10


def fit(training: Training) -> Fit:
    """Train the hierarchy block and refine it, and then train the relation block."""
    data, settings, withheld = training.data, training.settings, training.withheld
    generator = Generator().manual_seed(settings.seed)
    stages = Stages(training.checkpoints, generator, settings.epochs)
    examples = ancestries(data, training.names.owner, withheld)
    groups = sum(float(ancestry.weight.sum()) for ancestry in examples)
    steps = settings.epochs * max(_MIN_STEPS_PER_EPOCH, round(groups / settings.batch_size))
    model, hierarchy, calibrations, loss = _fit_hierarchy(training, examples, steps, stages)
    refine(hierarchy, examples, ~parent_mask(data), generator)
    hierarchy = smoothed(hierarchy, data, training_edges(data))

    relations = links.relations(data, withheld)
    features, depth = training.features, depths(data)
    shares = torch.tensor([relation.share for relation in relations])
    share = min(_RELATION_STEPS, _STEPS_PER_SHARE * float(shares.sum()))
    count = max(round(share * steps), _MIN_RELATION_STEPS_PER_EPOCH * settings.epochs)
    turns = torch.multinomial(shares, count, replacement=True, generator=generator).tolist()
    trainer = RelationTrainer(model, training, hierarchy, depth, count)

    def link_steps(start: int) -> Iterator[float]:
        return (trainer.step(relations[turn], generator) for turn in turns[start:])

    stages.run("Training links", link_steps, count, trainer.optimiser)
    directions = model.directions(features, trainer.hierarchy, trainer.offsets).cpu()
    learned = sorted({relation.name for relation in relations})
    account = {"steps": steps + count, "loss": loss, "learned_from": learned}
    return Fit(model, points(directions, depth, model.geometry), account, calibrations)


def _fit_hierarchy(
    training: Training, examples: list[Ancestry], steps: int, stages: Stages
) -> tuple[TextModel, Tensor, list[Calibration], float]:
    data, names, settings = training.data, training.names, training.settings
    texts, parents, generator = hashed(names.text), parent_mask(data), stages.generator
    used = torch.cat([ancestry.name for ancestry in examples]).unique()
    ngrams = NgramEmbedding.of(texts, used.numpy(), hierarchy_size(settings.dimension))
    model = TextModel(names.features.size(1), settings, ngrams)
    spread, mean = torch.std_mean(names.features[used], dim=0, correction=0)
    model.mean, model.spread = mean, spread.clamp(min=1e-6)
    bags = ngrams.bags(texts, len(names.text))
    del texts
    trainer = HierarchyTrainer(model.to(training.device), training, bags, steps)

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
    hierarchy = smoothed(trainer.vectors(known), data, edges)
    calibrations = calibrate(data, examples, aside, hierarchy, known, generator)
    del hierarchy
    loss = train("Training on all codes", torch.ones_like(aside), steps - first)
    return model, trainer.vectors(parents), calibrations, loss
