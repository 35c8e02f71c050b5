"""Made-up field data: bursts of frames at three sites, scored by any parametrisation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

import hierviz
from benchmarks.literal import Literal
from hierviz.core.parametrisations import PARAMETRISATIONS, Values

_EDGES = (
    "life bird, life mammal, life fern, bird owl, bird crow, owl barn, owl tawny, crow jay, crow rook, "
    "crow raven, mammal cat, mammal dog, cat lynx, dog fox, dog wolf"
)
TREE = hierviz.Hierarchy.from_edges(edge.split() for edge in _EDGES.split(","))
LITERAL = Literal(TREE.parents.tolist())
LISTS = {
    "north": ["barn", "raven", "lynx", "wolf", "fox"],
    "south": ["barn", "tawny", "jay", "rook", "fern"],
    "coast": ["fox", "jay"],
}
BY_SITE = {"allowed": LISTS, "allowed_by": "site"}


@dataclass
class Field:
    """The frames of a sequence lie scattered over the rows."""

    table: Any
    labels: list

    @classmethod
    def of(cls, sequences, seed=0):
        random = np.random.default_rng(seed)
        sites = random.choice(list(LISTS), sequences)
        truth = np.array([random.choice(LISTS[site]) for site in sites])
        of_frame = random.permutation(np.repeat(np.arange(sequences), random.integers(1, 5, sequences)))
        table = pd.DataFrame(
            {
                "id": [f"frame {row}" for row in range(len(of_frame))],
                "site": sites[of_frame],
                "sequence": [f"s{number}" for number in of_frame],
            }
        )
        return cls(table, truth[of_frame].tolist())

    def scores(self, name, seed=0, dtype=torch.float64):
        kind, random = PARAMETRISATIONS[name], np.random.default_rng([seed, len(name)])
        on_path = LITERAL.is_ancestor[:, [TREE.index(label) for label in self.labels]].T[:, nodes_of(name)]
        logits = torch.from_numpy(3 * on_path - 1.5 + random.normal(0, 1.2, on_path.shape))
        if kind.takes is not Values.LOGITS:
            logits = logits.softmax(1) if kind.takes is Values.DISTRIBUTION else logits.sigmoid()
        return logits.to(dtype)

    def evaluate(self, name="flat_softmax", scores=None, labels=None, **options):
        scores = self.scores(name) if scores is None else scores
        return hierviz.evaluate(TREE, scores, labels or self.labels, **self._options(name, options))

    def infer(self, name="flat_softmax", scores=None, **options):
        scores = self.scores(name) if scores is None else scores
        return hierviz.infer(TREE, scores, **self._options(name, options))

    def _options(self, name, options):
        return {"parametrisation": name, "classes": classes_of(name), "examples": self.table} | options


def nodes_of(name):
    return PARAMETRISATIONS[name].spans[0].nodes(TREE).tolist()


def classes_of(name):
    return [TREE.ids[node] for node in nodes_of(name)]
