"""The definitions and both algorithms, written as the paper states them and sharing no code with the engine.

It is the tests' reference and the benchmark's baseline: a dense ancestor matrix, and a sort for each example.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from math import log2
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Front = list[tuple[int, float]]
Point = dict[str, float]


class Literal:
    """Node 0 is the root, and nodes are numbered in the order of the hierarchy's file."""

    def __init__(
        self, parents: Sequence[int], inner_classes: Sequence[int] = (), dtype: torch.dtype = torch.float64
    ) -> None:
        self.parents = list(parents)
        self.dtype = dtype
        self.ancestors = [self._path_to(node) for node in range(len(parents))]
        self.children: list[list[int]] = [[] for _ in parents]
        self.is_ancestor = np.zeros((len(parents), len(parents)), dtype=bool)
        for node, path in enumerate(self.ancestors):
            self.is_ancestor[path, node] = True
            if node:
                self.children[parents[node]].append(node)
        self.leaves = [node for node, children in enumerate(self.children) if not children]
        sizes = self.is_ancestor[:, [*self.leaves, *inner_classes]].sum(1)
        self.information = np.array([log2(sizes[0] / size) for size in sizes])
        self.candidates = [
            node for node, children in enumerate(self.children) if len(children) != 1 or node in inner_classes
        ]

    def _path_to(self, node: int) -> list[int]:
        return [node] if node == 0 else [*self._path_to(self.parents[node]), node]

    @cached_property
    def _matrix(self) -> Tensor:
        return torch.from_numpy(self.is_ancestor).to(self.dtype)

    @cached_property
    def _leaf_matrix(self) -> Tensor:
        return torch.from_numpy(self.is_ancestor[:, self.leaves]).to(self.dtype)

    def _along_paths(self, values: Tensor) -> Tensor:
        # A matrix product would turn 0 × -inf into NaN, so a very low number stands in.
        totals = values.clamp(min=-1e30) @ self._matrix
        return totals.masked_fill(totals < -1e29, -torch.inf)

    def confidences(
        self, name: str, scores: Tensor, columns: Sequence[int], temperature: float = 1
    ) -> Tensor:
        """p for every node, from scores whose column j belongs to node `columns[j]`."""
        scores = scores.to(self.dtype)
        theta = scores.new_zeros(len(scores), len(self.parents))
        if name in ("flat_softmax", "descendant_softmax", "leaf_probabilities"):
            masses = _softmax((scores.log() if name == "leaf_probabilities" else scores) / temperature)
            if list(columns) == self.leaves:
                p = masses @ self._leaf_matrix.T
            else:
                p = theta.index_add_(1, torch.tensor(columns), masses) @ self._matrix.T
        elif name == "independent_probabilities":
            # 1 − Π (1 − θ), in logarithms so that a tiny θ is not lost.
            p = -(scores.neg().log1p().clamp(min=-1e30) @ self._matrix[:, columns].T).expm1()
        else:
            theta[:, columns] = scores / temperature
            p = self._from_node_scores(name, theta)
        p[:, 0] = 1
        return p.clamp(max=1)

    def _from_node_scores(self, name: str, theta: Tensor) -> Tensor:
        if name == "node_probabilities":
            return theta
        if name == "multilabel":
            return theta.double().sigmoid()
        if name == "deep_rtc":
            return self._along_paths(theta).double().sigmoid()
        if name == "ps_softmax":
            return _softmax(self._along_paths(theta)[:, self.leaves]) @ self._leaf_matrix.T
        given_parent = theta.sigmoid()
        if name == "conditional_softmax":
            for siblings in filter(None, self.children):
                given_parent[:, siblings] = _softmax(theta[:, siblings])
        given_parent[:, 0] = 1
        return self._along_paths(given_parent.log()).exp()

    def expected_recall(self, p: Sequence[float] | NDArray[Any], node: int) -> float:
        steps = (self.information[u] - self.information[self.parents[u]] for u in self.ancestors[node][1:])
        terms = (step * p[u] for step, u in zip(steps, self.ancestors[node][1:], strict=True))
        return float(sum(terms) / self.information.max())

    def front(
        self, p: NDArray[Any], min_threshold: float = 0, candidates: Iterable[int] | None = None
    ) -> Front:
        """Algorithm 1: two stable sorts, and a running maximum of information."""
        nodes = np.array(
            self.candidates if candidates is None else self._without_tied_ancestors(p, candidates)
        )
        nodes = nodes[(p[nodes] > min_threshold) & (self.information[nodes] > 0)]
        nodes = nodes[np.argsort(-self.information[nodes], kind="stable")]
        nodes = nodes[np.argsort(-p[nodes], kind="stable")]
        information = self.information[nodes]
        before = np.maximum.accumulate(np.append(0, information))[:-1]
        return [(0, 1.0), *((int(node), float(p[node])) for node in nodes[information > before])]

    def _without_tied_ancestors(self, p: NDArray[Any], candidates: Iterable[int]) -> list[int]:
        nodes = sorted(set(candidates))
        return [
            u
            for u in nodes
            if not any(
                v != u
                and self.is_ancestor[u, v]
                and (p[u], self.information[u]) == (p[v], self.information[v])
                for v in nodes
            )
        ]

    def metrics(self, label: int, answer: int, unseen: bool = False) -> Point:
        common = [node for node in self.ancestors[label] if node in self.ancestors[answer]][-1]
        counted = label if common == label and not unseen else answer
        m, y, guess = (len(self.ancestors[node]) - 1 for node in (common, label, counted))
        info = self.information
        recall, precision = _ratio(info[common], info[label]), _ratio(info[common], info[counted])
        return {
            "correct": counted in self.ancestors[label],
            "exact": counted == label,
            "recall": recall,
            "precision": precision,
            "f1": _harmonic(recall, precision),
            "depth_recall": _ratio(m, y),
            "depth_precision": _ratio(m, guess),
            "depth_f1": _harmonic(_ratio(m, y), _ratio(m, guess)),
            "distance": (y - m) + (guess - m),
            "specificity": info[answer] / info[self.leaves[0]],
            "leaf_rate": not self.children[answer],
            "root_rate": answer == 0,
            "answer_rate": answer != 0,
            # `curve` divides this by the share answered.
            "answered_correct": answer != 0 and counted in self.ancestors[label],
            # `curve` divides these too. The root is in neither set.
            "shared_nodes": len(set(self.ancestors[label][1:]) & set(self.ancestors[answer][1:])),
            "label_nodes": len(self.ancestors[label][1:]),
            "answer_nodes": len(self.ancestors[answer][1:]),
        }

    def curve(self, fronts: Sequence[Front], labels: Sequence[int], unseen: Sequence[bool]) -> list[Point]:
        """Algorithm 2. Each point holds every metric's mean, and the score of the steps that led to it."""
        names = list(self.metrics(0, 0))
        totals = np.zeros(len(names))
        steps = []
        for front, label, is_unseen in zip(fronts, labels, unseen, strict=True):
            values = np.array(
                [list(self.metrics(label, node, is_unseen).values()) for node, _ in front], float
            )
            totals += values[0]
            steps += [(front[i][1], values[i] - values[i - 1]) for i in range(1, len(front))]
        steps.sort(key=lambda step: -step[0])
        points = [{"score": 1.0, **dict(zip(names, totals / len(labels), strict=True))}]
        for score, tied in groupby(steps, key=lambda step: step[0]):
            totals += sum(change for _, change in tied)
            points.append({"score": score, **dict(zip(names, totals / len(labels), strict=True))})
        for point in points:
            shared, true, said = (point[f"{kind}_nodes"] for kind in ("shared", "label", "answer"))
            ratios = {
                "answered_correct": (point["answered_correct"], point["answer_rate"]),
                "micro_recall": (shared, true),
                "micro_precision": (shared, said),
                "micro_f1": (2 * shared, true + said),
            }
            point |= {name: above / below if below else np.nan for name, (above, below) in ratios.items()}
        return points


def area(points: Sequence[Point], y: str) -> float:
    """Under the envelope of y against recall."""
    total = highest = 0.0
    ordered = sorted(points, key=lambda point: -point["recall"])
    for point, next_recall in zip(ordered, [*(p["recall"] for p in ordered[1:]), 0], strict=True):
        highest = max(highest, point[y])
        total += highest * (point["recall"] - next_recall)
    return total


def _softmax(logits: Tensor) -> Tensor:
    return logits.softmax(1).nan_to_num(0)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 1


def _harmonic(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a and b else 0
