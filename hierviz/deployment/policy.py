"""A policy as a torch module: the engine's own steps, and then a decision."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Floats, Indices
from hierviz.core.columns import ids_of, nodes_with_ids
from hierviz.core.devices import in_float64, index_buffer, working_dtype
from hierviz.core.fronts import checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import PLAIN, Kernels
from hierviz.core.parametrisations import Parametrisation
from hierviz.core.readout import Readout
from hierviz.core.score_checks import unusable_rows
from hierviz.core.tiers import Tier, tier_nodes
from hierviz.deployment.decisions import decision_for
from hierviz.deployment.onnx_export import checked_onnx
from hierviz.deployment.policy_file import Decision, from_document, threshold_and_tiers
from hierviz.errors import InputError, counted, some_of, warn_of
from hierviz.io.output import replacing
from hierviz.io.text import FilePath, naming, read_json
from hierviz.matching.columns import Classes, class_nodes, places_among
from hierviz.notes import Note


class Policy(nn.Module):
    """Scores of shape (..., columns) to a node and its confidence, each of shape (...). See `load_policy`.

    The node is a position in `tree.ids`: the most informative candidate with p > `threshold`, unless `tiers`
    or another `rule` choose it. No answer is the root, which is 0. The confidence is the node's p. It is
    float64, so on an MPS device the results come back on the CPU. A row that can't be scores of this kind,
    such as one with NaN, gets the root and a confidence of NaN: raising would wait for the GPU, and could
    not be exported.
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
    rule: str
    """The rule of inference: `threshold`, `expected_recall` or `expected_value`."""
    threshold: float | None
    """For `expected_recall` it is the dial t. None with tiers, and for `expected_value`."""
    tiers: tuple[Tier, ...] | None
    """In the order in which they may answer, each with its `name` and `branches`."""
    evidence: dict[str, Any]
    """What was promised, on which examples, and how it did on others."""

    def __init__(
        self,
        readout: Readout,
        threshold: Decision,
        evidence: dict[str, Any],
        given: tuple[str, ...] | None = None,
        kernels: Kernels = PLAIN,
    ) -> None:
        """`given` has the id of each column of the scores, if they are not the readout's own."""
        super().__init__()
        own, top_k = readout.known_columns(), readout.top_k
        self.tree = readout.tree
        self.columns = given or (own if top_k is None or top_k.ordered else None)
        self.parametrisation = readout.parametrisation
        self.temperature = readout.temperature
        self.top_k = top_k.k if top_k else None
        self.rule = readout.rule
        self.threshold, self.tiers = threshold_and_tiers(readout, threshold)
        self.candidates = readout.candidates or ()
        if self.tiers:
            self.candidates = ids_of(self.tree, np.sort(np.concatenate(tier_nodes(self.tree, self.tiers))))
        self.evidence = evidence

        self._readout, self._width = readout, len(own)
        self._places = None if given is None or given == own else index_buffer(_places_of(given, readout))
        self._reading = _for_every_column(readout, kernels)
        self._decide = decision_for(readout, self.tiers, self._reading)
        self._first_threshold = self.threshold

    def extra_repr(self) -> str:
        if self.tiers:
            decision = f"tiers {some_of(tier.name for tier in self.tiers)}"
        else:
            decision = self.rule if self.threshold is None else f"{self.rule} {self.threshold!r}"
        return f"{self.parametrisation}, {counted(self._width, 'column')}, {decision}"

    def forward(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        scores = scores.detach() if isinstance(scores, Tensor) else _as_tensor(scores)
        self._check_shape(scores)
        shape = scores.shape[:-1]
        if scores.numel() == 0:
            return scores.new_zeros(shape, dtype=torch.int64), in_float64(scores.new_zeros(shape))
        batch, threshold = scores.reshape(-1, scores.shape[-1]), self._checked_threshold()
        theta = self._arranged(batch)
        table = self._reading(self._cut(theta))
        unusable = unusable_rows(theta, self._reading)
        dial: Tensor | float | None = threshold
        if torch.compiler.is_exporting():
            # In ONNX a maximum may pass over NaN, and a plain number is rounded to float32.
            unusable = unusable | ~(batch < torch.inf).all(1) | table.isnan().any(0)
            dial = None if threshold is None else torch.tensor(threshold, dtype=torch.float64, device="cpu")
        nodes, confidence = self._decide(table, dial)
        unusable = unusable.to(confidence.device) | confidence.isnan()
        nodes, confidence = nodes.masked_fill(unusable, 0), confidence.masked_fill(unusable, torch.nan)
        return nodes.reshape(shape), confidence.reshape(shape)

    def onnx_bytes(self) -> bytes:
        """An ONNX model from float32 `scores` of shape (batch, columns) to `node` and `confidence`.

        It needs the "onnx" extra. The model is tried in onnxruntime first, and wrong answers are an error.
        Its thresholds are moved very slightly to the safe side, as other rounding could flip the examples
        that lie on one. Its metadata has the columns, the nodes' ids and names, and the promise.
        """
        return checked_onnx(self)

    def save_onnx(self, path: FilePath) -> None:
        """Writes `onnx_bytes`. A file that is there is replaced only by a whole new one."""
        with replacing(path) as file:
            file.write(self.onnx_bytes())

    def _remade(self, decision: Decision, given: tuple[str, ...] | None, kernels: Kernels) -> "Policy":
        return Policy(self._readout, decision, self.evidence, given, kernels)

    def _confidences_of(self, nodes: Indices, batch: Tensor) -> Floats:
        """The p of any nodes, which have a column for each example."""
        table = self._reading(self._cut(self._arranged(batch.detach())))
        # Some tables have no row for the root.
        rows = torch.from_numpy(np.where(nodes == 0, 0, self._reading.rows[nodes])).to(table.device)
        p = in_float64(self._reading.confidences(table.gather(0, rows), table))
        return np.where(nodes == 0, 1, p.cpu().numpy())

    def _checked_threshold(self) -> float | None:
        """A user may set it, and it must not then be passed over."""
        if self._first_threshold is not None:
            return checked_threshold(self.threshold, "policy's threshold")
        if self.threshold is not None:
            raise InputError(
                f"This policy goes by its {'tiers' if self.tiers else 'costs'}, and takes no single "
                "threshold. Leave `threshold` as None, or export a policy for a single target."
            )
        return None

    def _decision(self) -> Decision:
        threshold = self._checked_threshold()
        return self.tiers or threshold or 0.0

    def _known_columns(self) -> tuple[str, ...]:
        if self.columns is None:
            raise InputError(
                "This policy was calibrated on top-k lists, which don't tell the order of the model's "
                "columns. Name them with load_policy(path, classes=…), or --classes on the command line."
            )
        return self.columns

    def _check_shape(self, scores: Tensor) -> None:
        columns, width = self._known_columns(), scores.shape[-1] if scores.ndim else 0
        if width != len(columns):
            raise InputError(
                f"The scores have {counted(width, 'column')}, but the policy takes {len(columns):,}: "
                f"{some_of(columns, 3)}. Give it the output of the model that it was calibrated for, "
                "with a row for each example."
            )

    def _arranged(self, batch: Tensor) -> Tensor:
        # Top-k lists are always read as float64.
        theta = batch.to(torch.float64 if self.top_k and not batch.is_mps else working_dtype(batch.dtype))
        if self._places is None:
            return theta
        return theta.new_zeros(theta.shape[0], self._width).index_copy(1, self._places, theta)

    def _cut(self, theta: Tensor) -> Tensor:
        if not self.top_k:
            return theta
        kept, places = theta.topk(self.top_k, dim=1)
        return torch.zeros_like(theta).scatter(1, places, kept)


def load_policy(path: FilePath, *, classes: Classes | None = None) -> Policy:
    """The policy in a file that `hierviz threshold`, the Deploy page or `Deployment.save_policy` wrote.

    It is on the CPU until moved with `.to(device)`. `classes` names the node of each column of the scores
    that it will be given, as a list or a file, where they are not in the order of `columns`.
    """
    with naming(path):
        readout, decision, evidence = from_document(read_json(path))
    taxonomy = readout.class_set.taxonomy
    given = None if classes is None else ids_of(taxonomy, class_nodes(taxonomy, classes))
    with naming(path):
        policy = Policy(readout, decision, evidence, given)
    if not policy.evidence:
        text = "The policy has no checksum or no evidence, so its threshold carries no guarantee."
        warn_of([Note("no_evidence", text)])
    return policy


def _for_every_column(readout: Readout, kernels: Kernels) -> Parametrisation:
    """Unlike `Readout.module`, also for the classes that no row of top-k output has listed so far."""
    columns = readout.columns_for(readout.known_columns())
    if readout.top_k:
        columns = replace(columns, listed=np.array(readout.top_k.listed, dtype=np.int64))
    return readout.kind(readout.tree, columns, readout.temperature, kernels)


def _as_tensor(scores: object) -> Tensor:
    try:
        # A copy, as torch takes no array that is reversed or read-only.
        return torch.from_numpy(np.array(scores))
    except (TypeError, ValueError):
        raise InputError(
            f"The scores are a {type(scores).__name__}, and not a matrix of numbers. Give a tensor with a "
            "row for each example, such as a model's `.logits`."
        ) from None


def _places_of(given: Sequence[str], readout: Readout) -> Indices:
    """The policy's column for each given one. Only top-k output may leave some out."""
    taxonomy = readout.class_set.taxonomy
    theirs, ours = (nodes_with_ids(taxonomy, ids) for ids in (given, readout.known_columns()))
    places = places_among(theirs, ours)
    cure = "Give the output of the model that it was calibrated for, with each class named once."
    if len(extra := theirs[places < 0]):
        raise InputError(f"The policy has no further column for {some_of(ids_of(taxonomy, extra))}. {cure}")
    if readout.top_k is None and len(missing := np.delete(ours, places)):
        raise InputError(
            f"The scores lack {len(missing):,} of the policy's {len(ours):,} columns: "
            f"{some_of(ids_of(taxonomy, missing))}. {cure}"
        )
    return places
