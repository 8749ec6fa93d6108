"""The default recipe's scores for a search and a placement. This imports no torch."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from hcoe.common.arrays import Floats, softmax, unit_rows
from hcoe.recipes.default.layers import SHARPNESS, Layers
from hcoe.recipes.default.ngrams import Bags, hashed
from hcoe.recipes.parents import Calibration, Parents
from hcoe.recipes.scorer import Scorer

_HIERARCHY_WEIGHT = 0.2  # in a search, beside the encoder's own cosine
_BALL_WEIGHT = 0.4  # that of the whole point, in runs before format version 5
_NGRAM_WEIGHT = 0.2

_erf = np.vectorize(math.erf, otypes=[np.float32])  # scipy's would take longer to import


class TextScorer(Scorer):
    """A name's score is a mean of three cosines: the encoder's, the model's and the n-grams'."""

    def meaning_scores(self, text: str, features: Floats, node: Floats, cosines: Floats) -> Floats:
        layers = self._layers
        own = self._hierarchy([text], layers.standardised(features[None]))
        if layers.has_landmarks:  # what a code occurs with would only tell it from its own name
            weight, node = _HIERARCHY_WEIGHT, node[:, : layers.hierarchy_size]
        else:
            weight, own = _BALL_WEIGHT, layers.directions(features[None], own)
        learned = np.vecdot(node, own) / np.sqrt(np.vecdot(node, node))
        return np.asarray((1 - weight - _NGRAM_WEIGHT) * cosines + weight * learned)

    def wording_scores(self, text: str, names: Sequence[str]) -> Floats:
        bags, asked = self._bags([text, *names]), np.zeros_like(self.weights["spelling.idf"])
        asked[bags.columns[bags.rows == 0]] = bags.weights[bags.rows == 0]
        cosines = np.bincount(bags.rows, bags.weights * asked[bags.columns], 1 + len(names))
        return _NGRAM_WEIGHT * cosines[1:]

    def parent_scores(
        self, texts: Sequence[str], features: Floats, parents: Parents, fitted: Calibration | None
    ) -> Floats:
        """Compare the hierarchy blocks. With no calibration, the logits only rank."""
        sharpness, childless = (fitted.sharpness, fitted.childless) if fitted else (SHARPNESS, 0.0)
        own = self._hierarchy(texts, self._layers.standardised(features))
        theirs = unit_rows(parents.node[:, : self._layers.hierarchy_size])
        logits: Floats = (sharpness * own) @ theirs.T
        return logits - np.float32(childless) * ~parents.have_children

    def _hierarchy(self, texts: Sequence[str], inputs: Floats) -> Floats:
        bags, table = self._bags(texts), self.weights["spelling.table"]
        weights = bags.weights
        if "spelling.scale" in self.weights:
            weights = weights * self.weights["spelling.scale"][bags.columns]
        spans = pairwise(np.searchsorted(bags.rows, np.arange(len(texts) + 1)))
        ngrams = np.stack([weights[a:b] @ table[bags.columns[a:b]] for a, b in spans])
        return np.asarray(self._layers.hierarchy(inputs, ngrams))

    def _bags(self, texts: Sequence[str]) -> Bags:
        return hashed(texts).bags(self.weights["spelling.keys"], self.weights["spelling.idf"])

    @cached_property
    def _layers(self) -> Layers[Any]:
        return Layers(
            self.weights,
            linear=lambda x, weight, bias: x @ weight.T + bias,
            gelu=lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2,
            unit=unit_rows,
            softmax=softmax,
            hstack=np.hstack,
        )
