"""A policy as a torch module: the engine's own steps, stopped at one threshold."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.analysis.deployment.document import from_document
from hierviz.analysis.deployment.rules import Rules, places_among
from hierviz.core.arrays import Indices
from hierviz.core.columns import Columns, named_nodes
from hierviz.core.devices import in_float64, working_dtype
from hierviz.core.engine import candidate_groups, equal_ancestors
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.maxima import GroupMax
from hierviz.core.parametrisations import LeafProbabilities, Parametrisation, parametrisation_named
from hierviz.core.reductions import Sums, index_buffer
from hierviz.core.score_checks import unusable_rows
from hierviz.errors import InputError, counted, some_of, warn_of
from hierviz.io.text import FilePath, naming, read_json


class Policy(nn.Module):
    """Scores of shape (..., columns) to a node and its confidence, each of shape (...). See `load_policy`.

    The node is a position in `tree.ids`: the most informative candidate with p > `threshold`, or else the
    root, which is 0 and has confidence 1. Confidences are float64, so on an MPS device the results come
    back on the CPU. A row that can't be scores of this kind, such as one with NaN, gets the root and a
    confidence of NaN: raising would wait for the GPU, and could not be exported.
    """

    tree: Hierarchy
    columns: tuple[str, ...] | None
    """The id of each column's class, in the order that the scores must have. None where it is not known."""
    parametrisation: str
    temperature: float
    candidates: tuple[str, ...]
    """The ids of the nodes that can be the answer, besides the root."""
    top_k: int | None
    """How many of a row's probabilities are kept, if the threshold was found on top-k output."""
    threshold: float
    evidence: dict[str, Any]
    """What was promised, on which examples, and how it did on others."""

    def __init__(self, rules: Rules, given: Indices | None = None) -> None:
        """`given` is the taxonomy's node for each column of the scores, if not as in the rules."""
        super().__init__()
        ids, class_set = rules.taxonomy.ids, rules.class_set
        self.tree = class_set.tree
        knows_order = given is not None or rules.top_k is None or rules.top_k.is_ordered
        order = rules.columns if given is None else given
        self.columns = tuple(ids[node] for node in order) if knows_order else None
        self.parametrisation = rules.parametrisation
        self.temperature = rules.temperature
        self.candidates = tuple(ids[node] for node in rules.candidates)
        self.top_k = rules.top_k.k if rules.top_k else None
        self.threshold = rules.threshold
        self.evidence = rules.evidence

        self._rules = rules
        self._width = len(rules.columns)
        self._places = (
            None if np.array_equal(order, rules.columns) else index_buffer(_places_of(order, rules))
        )
        self._reading = reading_of(rules)
        groups = candidate_groups(self.tree, class_set.nearest[rules.candidates])
        self._best = GroupMax(groups, self._reading.rows, equal_ancestors(self.tree, np.concatenate(groups)))

    def extra_repr(self) -> str:
        return f"{self.parametrisation}, {counted(self._width, 'column')}, threshold {self.threshold!r}"

    def forward(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        scores = scores.detach() if isinstance(scores, Tensor) else _as_tensor(scores)
        self._check_shape(scores)
        shape = scores.shape[:-1]
        if scores.numel() == 0:
            return scores.new_zeros(shape, dtype=torch.int64), in_float64(scores.new_zeros(shape))
        theta = self._arranged(scores.reshape(-1, scores.shape[-1]))
        unusable = unusable_rows(theta, self._reading)
        if self.top_k:
            kept, places = theta.topk(self.top_k, dim=1)
            theta = torch.zeros_like(theta).scatter(1, places, kept)

        table = self._reading(theta)
        values, winners = self._best(table)
        # In float32 the threshold itself would be rounded, perhaps to below a confidence that equals it.
        confidences = in_float64(self._reading.confidences(values, table))
        unusable = unusable.to(confidences.device) | confidences.isnan().any(0)
        # The groups come most informative first, and the first of equal maxima is taken.
        any_passes, first = (confidences > self.threshold).to(torch.uint8).max(0, keepdim=True)
        answers = any_passes[0].bool() & ~unusable
        nodes = winners.to(confidences.device).gather(0, first)[0].where(answers, 0)
        confidence = confidences.gather(0, first)[0].where(answers, 1).masked_fill(unusable, torch.nan)
        return nodes.reshape(shape), confidence.reshape(shape)

    def _check_shape(self, scores: Tensor) -> None:
        if self.columns is None:
            raise InputError(
                "This policy was calibrated on top-k lists, which don't tell the order of the model's "
                "columns. Name them with load_policy(path, classes=…), or --classes on the command line."
            )
        if (width := scores.shape[-1] if scores.ndim else 0) != len(self.columns):
            raise InputError(
                f"The scores have {counted(width, 'column')}, but the policy takes {len(self.columns):,}: "
                f"{some_of(self.columns, 3)}. Give it the output of the model that it was calibrated for, "
                "with a row for each example."
            )

    def _arranged(self, batch: Tensor) -> Tensor:
        # Top-k lists are always read as float64.
        theta = batch.to(torch.float64 if self.top_k and not batch.is_mps else working_dtype(batch.dtype))
        if self._places is None:
            return theta
        return theta.new_zeros(theta.shape[0], self._width).index_copy(1, self._places, theta)


def load_policy(path: FilePath, *, classes: Iterable[object] | None = None) -> Policy:
    """The policy in a file that `hierviz threshold`, the Deploy page or `Deployment.save_policy` wrote.

    It is on the CPU until moved with `.to(device)`. `classes` names the node of each column of the scores
    that it will be given, where they are not in the order of `columns`.
    """
    with naming(path):
        rules = from_document(read_json(path))
        if isinstance(classes, str):
            raise InputError("`classes` is a list with a name for each column, and not one text or a path.")
        policy = Policy(rules, None if classes is None else named_nodes(rules.taxonomy, classes))
    if not policy.evidence:
        warn_of(["The policy has no checksum or no evidence, so its threshold carries no guarantee."])
    return policy


def rules_in(policy: Policy) -> Rules:
    if not isinstance(policy, Policy):
        raise InputError(f"That is a {type(policy).__name__}. Give what `load_policy` returns.")
    return policy._rules


def reading_of(rules: Rules) -> Parametrisation:
    kind, tree = parametrisation_named(rules.parametrisation), rules.class_set.tree
    columns = Columns(rules.class_set.nearest[rules.columns], top_k=rules.top_k is not None)
    if rules.top_k and kind is LeafProbabilities:
        return _ListedFirst(tree, columns, rules.temperature, rules.top_k.listed)
    return kind(tree, columns, rules.temperature)


class _ListedFirst(LeafProbabilities):
    """Adds up the columns that the calibration rows listed as the engine did, and the others apart.

    Columns of zeros among them would regroup the terms of a sum, and could change its last bit.
    """

    def __init__(self, tree: Hierarchy, columns: Columns, temperature: float, listed: Indices) -> None:
        self._parts = listed, np.setdiff1d(np.arange(len(columns.nodes)), listed)
        super().__init__(tree, columns, temperature)

    def _plan(self, tree: Hierarchy) -> None:
        listed, others = (self.columns.nodes[part] for part in self._parts)
        self.order = index_buffer(np.concatenate(self._parts))
        self.sums = Sums(len(self.columns.nodes))
        totals = self.sums.plan_subtrees(tree, listed), self.sums.plan_subtrees(tree, others, len(listed))
        _, self.rows = self.sums.plan(np.tile(np.arange(len(tree)), 2), np.concatenate(totals))
        self._root_row = int(self.rows[0])

    def forward(self, theta: Tensor) -> Tensor:
        return self.sums.forward(theta.index_select(1, self.order).T)


def _as_tensor(scores: object) -> Tensor:
    try:
        # A copy, as torch takes no array that is reversed or read-only.
        return torch.from_numpy(np.array(scores))
    except (TypeError, ValueError):
        raise InputError(
            f"The scores are a {type(scores).__name__}, and not a matrix of numbers. Give a tensor with a "
            "row for each example, such as a model's `.logits`."
        ) from None


def _places_of(given: Indices, rules: Rules) -> Indices:
    """The policy's column for each given one. Only top-k output may leave some out."""
    ids, places = rules.taxonomy.ids, places_among(given, rules.columns)
    cure = "Give the output of the model that it was calibrated for, with each class named once."
    if len(extra := given[places < 0]):
        raise InputError(
            f"The policy has no further column for {some_of(ids[node] for node in extra)}. {cure}"
        )
    if rules.top_k is None and len(missing := np.delete(rules.columns, places)):
        raise InputError(
            f"The scores lack {len(missing):,} of the policy's {len(rules.columns):,} columns: "
            f"{some_of(ids[node] for node in missing)}. {cure}"
        )
    return places
