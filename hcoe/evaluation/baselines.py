"""Embeddings of the graph alone. They read no names, and so cannot place an unseen code.

Each trains on the same parent-child edges as the paper recipe.
"""

import importlib.util
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch_geometric.data import HeteroData
from torch_geometric.nn import RotatE

from hcoe.common.methods import Kind, checked
from hcoe.common.progress import progress
from hcoe.common.settings import Baseline
from hcoe.data.hierarchy import CONCEPT, training_edges
from hcoe.errors import HcoeError
from hcoe.evaluation.methods import Method, Question
from hcoe.evaluation.spaces import distance_scores, in_chunks, nearness

DIMENSION = 64
EPOCHS = 30

_BATCH = 1024
_NEGATIVES = 10
_IS_A, _INDICATED_FOR = range(2)


def check_installed(baseline: Baseline) -> None:
    if baseline == "poincare" and importlib.util.find_spec("gensim") is None:
        raise HcoeError(
            "The poincare baseline needs gensim. Install it: pip install 'clinical-kg[baselines]'."
        )


class GraphEmbedding(Method):
    """A baseline with `vectors` for the concepts, which by default lie in the unit ball."""

    kind: Kind = "baseline"
    vectors: Tensor

    def answer(self, question: Question) -> dict[str, Tensor]:
        return distance_scores(self.vectors, 1.0, question)


def train_baseline(baseline: Baseline, data: HeteroData, seed: int, epochs: int) -> GraphEmbedding:
    kinds: dict[Baseline, Callable[[HeteroData, int], GraphEmbedding]] = {
        "poincare": partial(Poincare, seed=seed),
        "cones": Cones,
        "rotate": Rotations,
    }
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        method = kinds[baseline](data, epochs)
    checked(method.vectors, f"The vectors of {method.name}")
    return method


def _descend(
    label: str,
    rows: Tensor,
    loss: Callable[[Tensor], Tensor],
    model: nn.Module,
    rate: float,
    epochs: int,
) -> None:
    optimiser = torch.optim.SparseAdam(model.parameters(), lr=rate)
    with progress(f"Training {label}", epochs) as advance:
        for _ in range(epochs):
            for batch in rows[torch.randperm(len(rows))].split(_BATCH):
                optimiser.zero_grad()
                torch.autograd.backward(loss(batch))
                optimiser.step()
            advance(1)


class Poincare(GraphEmbedding):
    """Nickel and Kiela's embeddings, as gensim trains them."""

    def __init__(self, data: HeteroData, epochs: int, seed: int) -> None:
        from gensim.models.poincare import PoincareModel

        super().__init__("Poincaré embeddings", f"gensim, {DIMENSION} dimensions")
        edges = training_edges(data)
        keys = [tuple(map(str, edge)) for edge in edges.T.tolist()]
        spare = len(edges.unique()) - int(torch.bincount(edges[0]).max()) - 1
        negatives = max(1, min(_NEGATIVES, spare))
        model = PoincareModel(keys, DIMENSION, negative=negatives, burn_in=1, seed=seed)
        with progress("Training Poincaré embeddings", epochs) as advance:
            for _ in range(epochs):
                model.train(epochs=1, batch_size=50)
                advance(1)
        self.vectors = torch.zeros(data[CONCEPT].num_nodes, DIMENSION, dtype=torch.float64)
        self.vectors[list(map(int, model.kv.index_to_key))] = torch.from_numpy(model.kv.vectors)


class Cones(GraphEmbedding):
    """Ganea's hyperbolic entailment cones: a descendant lies in the cone of its ancestor."""

    _K, _INNER, _OUTER, _MARGIN = 0.1, 0.1, 0.99, 0.5

    def __init__(self, data: HeteroData, epochs: int) -> None:
        super().__init__("entailment cones", f"{DIMENSION} dimensions")
        concepts, edges = data[CONCEPT], training_edges(data)
        # The first column sets the radius, which starts from the level, and the rest the direction.
        self.table = nn.Embedding(concepts.num_nodes, 1 + DIMENSION, sparse=True)
        self.table.weight.data *= 0.1
        self.table.weight.data[:, 0] = concepts.level - 4.0
        parents = edges[1].unique()

        def loss(batch: Tensor) -> Tensor:
            wrong = parents[torch.randint(len(parents), (len(batch), _NEGATIVES))]
            above = torch.cat([batch[:, 1:], wrong], dim=1)
            energy = self.outside(self._points(batch[:, :1]), self._points(above)).relu()
            apart = (self._MARGIN - energy[:, 1:]).relu() * (wrong != batch[:, 1:])
            return torch.mean(energy[:, 0] + apart.mean(1))

        _descend("entailment cones", edges.T, loss, self.table, 0.02, epochs)
        self.vectors = self._points(torch.arange(concepts.num_nodes)).detach().double()

    def _points(self, rows: Tensor) -> Tensor:
        values = self.table(rows)
        radius = self._INNER + (self._OUTER - self._INNER) * values[..., :1].sigmoid()
        points: Tensor = radius * normalize(values[..., 1:], dim=-1)
        return points

    @classmethod
    def outside(cls, below: Tensor, above: Tensor) -> Tensor:
        """Return the angle by which `below` lies outside the cone at `above`: negative inside."""
        dot, x, y = (above * below).sum(-1), above.square().sum(-1), below.square().sum(-1)
        spread = x * (x + y - 2 * dot) * (1 + x * y - 2 * dot)
        cosine = (dot * (1 + x) - x * (1 + y)) / spread.clamp(min=1e-12).sqrt()
        aperture = (cls._K * (1 - x) / x.sqrt()).clamp(max=1 - 1e-6).asin()
        return cosine.clamp(-1 + 1e-6, 1 - 1e-6).acos() - aperture

    def answer(self, question: Question) -> dict[str, Tensor]:
        answers = super().answer(question)
        if question.relation == "ancestor":
            points = self.vectors
            answers["cone"] = -in_chunks(lambda a, b: self.outside(points[a], points[b]), question)
        return answers


class Rotations(GraphEmbedding):
    """RotatE from PyG, with one relation for the hierarchy and one for the training links."""

    def __init__(self, data: HeteroData, epochs: int) -> None:
        links = data[CONCEPT, "INDICATED_FOR", CONCEPT].edge_index.unique(dim=1)
        remark = f"PyG, {DIMENSION} complex dimensions"
        super().__init__("RotatE", remark, learned_links=links.numel() > 0)
        edges = {_IS_A: training_edges(data), _INDICATED_FOR: links}
        triples = torch.cat(
            [torch.stack([a, torch.full_like(a, kind), b], dim=1) for kind, (a, b) in edges.items()]
        )
        size = data[CONCEPT].num_nodes
        self.model = model = RotatE(size, len(edges), DIMENSION, margin=3.0, sparse=True)
        _descend("RotatE", triples, lambda batch: model.loss(*batch.T), model, 0.02, epochs)
        self.vectors = torch.cat([model.node_emb.weight, model.node_emb_im.weight], dim=1).detach()

    @torch.no_grad()
    def answer(self, question: Question) -> dict[str, Tensor]:
        near = {"distance": nearness(self.vectors, 0, question)}
        if question.relation in ("similar", "comorbid"):
            return near
        kind = _INDICATED_FOR if question.relation == "indication" else _IS_A
        turned = in_chunks(lambda a, b: self.model(a, torch.full_like(a, kind), b), question)
        return {"rotation": turned} | near
