"""A policy as a torch module: the engine's own steps, and then a decision."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Floats, Indices
from hierviz.core.columns import ids_of
from hierviz.core.combining import Combined
from hierviz.core.devices import in_float64
from hierviz.core.fronts import checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import PLAIN, Kernels
from hierviz.core.parametrisations import TwoSteps
from hierviz.core.readout import Readout
from hierviz.core.score_checks import unusable_rows
from hierviz.core.tiers import Tier, tier_nodes
from hierviz.deployment.decisions import decision_for
from hierviz.deployment.intake import ColumnIds, Intake, for_each_source, site_numbers
from hierviz.deployment.onnx_export import checked_onnx
from hierviz.deployment.policy_file import Decision, from_document, threshold_and_tiers
from hierviz.errors import InputError, counted, expect, quoted, some_of, warn_of
from hierviz.io.output import replacing
from hierviz.io.text import FilePath, naming_file, read_json
from hierviz.matching.columns import Classes, class_nodes
from hierviz.notes import Note


class Policy(nn.Module):
    """A torch module from scores to the answers that a deployment promised, as `load_policy` returns it.

    Attributes:
        tree: The hierarchy. An answer is a position in `tree.ids`.
        columns: The id of each column's class, in the order that the scores must have. None where that is not
            known, and for an ensemble.
        members: For an ensemble, the columns of each member.
        allowed_by: The column of the examples that says which list of allowed classes a row has, or None.
        sites: Its values that have a list.
        pool_by: The column of the examples whose groups the promise is about, or None.
        parametrisation, temperature: How scores become confidences.
        candidates: The ids of the nodes that can be the answer, besides the root.
        top_k: How many of a row's probabilities are kept, if the threshold was found on top-k output.
        rule: The rule of inference: "threshold", "expected_recall" or "expected_value".
        threshold: For "expected_recall" it is the dial t. None with tiers, and for "expected_value". Where it
            is a number you can set it, though the promise is about the calibrated one.
        tiers: In the order in which they may answer, each with its `name` and `branches`. None without any.
        evidence: What was promised, on which examples, and how it did on others.

    >>> policy = hierviz.deployment.deploy(hierviz.deployment.partition(ev)).policy()
    >>> policy.rule, round(policy.threshold, 2), policy.columns[:2]
    ('threshold', 0.85, ('animal > bird > owl > barn owl', 'animal > mammal > dog > fox'))
    """

    tree: Hierarchy
    columns: tuple[str, ...] | None
    members: tuple[tuple[str, ...] | None, ...]
    allowed_by: str | None
    sites: tuple[str, ...]
    pool_by: str | None
    parametrisation: str
    temperature: float
    candidates: tuple[str, ...]
    top_k: int | None
    rule: str
    threshold: float | None
    tiers: tuple[Tier, ...] | None
    evidence: dict[str, Any]

    def __init__(
        self,
        readout: Readout,
        threshold: Decision,
        evidence: dict[str, Any],
        given: ColumnIds | list[ColumnIds] = None,
        kernels: Kernels = PLAIN,
    ) -> None:
        """For an ensemble, `given` is a list."""
        super().__init__()
        sources = zip(readout.sources, given if isinstance(given, list) else repeat(given), strict=False)
        self._intakes = [Intake(source, columns) for source, columns in sources]
        # So that they follow the policy to its device.
        self._intake_modules = nn.ModuleList(self._intakes)
        self.tree = readout.tree
        self.members = tuple(intake.columns for intake in self._intakes) if readout.members else ()
        self.columns = None if readout.members else self._intakes[0].columns
        self.allowed_by = readout.allowed_by
        self.sites = readout.allowed.sites if readout.allowed and self.allowed_by is not None else ()
        self.pool_by = readout.pool_by
        self.parametrisation = readout.parametrisation
        self.temperature = readout.temperature
        self.top_k = readout.top_k.k if readout.top_k else None
        self.rule = readout.rule
        self.threshold, self.tiers = threshold_and_tiers(readout, threshold)
        self.candidates = readout.candidates or ()
        if self.tiers:
            self.candidates = ids_of(self.tree, np.sort(np.concatenate(tier_nodes(self.tree, self.tiers))))
        self.evidence = evidence

        self._readout, self._two_steps = readout, _for_every_column(readout.for_engine, kernels)
        self._combined = None
        if readout.is_combined:
            self._combined = Combined(readout, [_for_every_column(one, kernels) for one in readout.sources])
        self._decide = decision_for(readout, self.tiers, self._two_steps)
        self._first_threshold = self.threshold

    def extra_repr(self) -> str:
        if self.tiers:
            decision = f"tiers {some_of(tier.name for tier in self.tiers)}"
        else:
            decision = self.rule if self.threshold is None else f"{self.rule} {self.threshold!r}"
        models = (f"{one.readout.parametrisation}, {counted(one.width, 'column')}" for one in self._intakes)
        return f"{'; '.join(models)}, {decision}"

    def forward(
        self, scores: Tensor | Sequence[Tensor], site: Any = None, *, site_index: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Answers each row by itself, as in `policy(scores)`. Only `predict_batches` pools rows.

        The answer is the most informative candidate with p > `threshold`, unless `tiers` or another `rule`
        choose it.

        Args:
            scores: Of shape (..., columns), in the order of `columns`. For an ensemble, a list with each
                member's.
            site: Where classes are allowed by site: the site of all rows, or a list with that of each.
            site_index: In place of `site`, a tensor of positions in `sites`, which can be exported.

        Returns:
            The nodes and their confidences, each of shape (...). A node is a position in `tree.ids`, and no
            answer is the root, which is 0. Confidences are float64, so on an MPS device both come back on the
            CPU. A row that can't be scores of this kind, such as one with NaN, gets the root and a confidence
            of NaN: raising would wait for the GPU, and could not be exported.

        >>> import numpy as np, torch
        >>> policy = hierviz.deployment.deploy(hierviz.deployment.partition(ev)).policy()
        >>> nodes, confidences = policy(torch.from_numpy(np.load("logits.npy")[:3]))
        >>> [policy.tree.names[node] for node in nodes], confidences.numpy().round(2).tolist()
        (['mammal', 'bird', 'crow'], [0.96, 0.9, 0.95])
        """
        given = for_each_source(self._readout, scores, "scores")
        first, *others = (intake.checked(one) for intake, one in zip(self._intakes, given, strict=True))
        shape = first.shape[:-1]
        if any(other.shape[:-1] != shape for other in others):
            raise InputError(
                "The members' scores have different numbers of rows. Give each the same examples."
            )
        sites = site_numbers(self._readout.allowed, site, site_index, first[..., 0])
        if self.pool_by is not None and not torch.compiler.is_compiling():
            warn_of([_not_pooling(self.pool_by)])
        if first.numel() == 0:
            return first.new_zeros(shape, dtype=torch.int64), in_float64(first.new_zeros(shape))
        table, unusable = self._table([one.reshape(-1, one.shape[-1]) for one in (first, *others)], sites)
        threshold = self._checked_threshold()
        dial: Tensor | float | None = threshold
        if torch.compiler.is_exporting():
            # As in `_unusable`. And in ONNX a plain number is rounded to float32.
            unusable = unusable | table.isnan().any(0)
            dial = None if threshold is None else torch.tensor(threshold, dtype=torch.float64, device="cpu")
        nodes, confidence = self._decide(table, dial)
        unusable = unusable.to(confidence.device) | confidence.isnan()
        nodes, confidence = nodes.masked_fill(unusable, 0), confidence.masked_fill(unusable, torch.nan)
        return nodes.reshape(shape), confidence.reshape(shape)

    def onnx_bytes(self) -> bytes:
        """Exports the policy as an ONNX model, which takes some seconds and needs the "onnx" extra.

        The model is tried in onnxruntime first, and wrong answers are an error. Its thresholds are moved very
        slightly to the safe side, as other rounding could flip the examples that lie on one. A policy that
        pools, or has a user's own parametrisation, can't be exported.

        Returns:
            The model, from float32 `scores` of shape (batch, columns) to `node` and `confidence`. Its
            metadata has the columns, the nodes' ids and names, and the promise.

        >>> import numpy as np, onnxruntime
        >>> policy = hierviz.deployment.deploy(hierviz.deployment.partition(ev)).policy()
        >>> session = onnxruntime.InferenceSession(policy.onnx_bytes())
        >>> nodes, confidences = session.run(None, {"scores": np.load("logits.npy")[:3]})
        >>> [policy.tree.names[node] for node in nodes]
        ['mammal', 'bird', 'crow']
        """
        return checked_onnx(self)

    def save_onnx(self, path: FilePath) -> None:
        """Writes `onnx_bytes` to a file.

        Args:
            path: A file that is there is replaced only by a whole new one.

        >>> policy = hierviz.deployment.deploy(hierviz.deployment.partition(ev)).policy()
        >>> policy.save_onnx("policy.onnx")  # doctest: +SKIP
        """
        with replacing(path) as file:
            file.write(self.onnx_bytes())

    def _remade(self, decision: Decision, given: list[ColumnIds], kernels: Kernels) -> "Policy":
        return Policy(self._readout, decision, self.evidence, given, kernels)

    def _table(self, batches: Sequence[Tensor], sites: Tensor | None) -> tuple[Tensor, Tensor]:
        """What the decision reads, and flags for the unusable rows."""
        if self._combined is not None:
            p, unusable = self._node_confidences(batches, sites)
            return self._two_steps(p), unusable.any(0)
        theta = self._intakes[0].arranged(batches[0])
        return self._two_steps(self._intakes[0].cut(theta)), _unusable(theta, self._two_steps)

    def _node_confidences(self, batches: Sequence[Tensor], sites: Tensor | None) -> tuple[Tensor, Tensor]:
        """As `Combined`, from scores as they are given."""
        assert self._combined is not None
        thetas = [intake.arranged(batch) for intake, batch in zip(self._intakes, batches, strict=True)]
        known = None if sites is None else sites.clamp(0, len(self.sites) - 1)
        p, unusable = self._combined(
            [i.cut(theta) for i, theta in zip(self._intakes, thetas, strict=True)], known
        )
        # The top k alone may look usable.
        whole = torch.stack(list(map(_unusable, thetas, self._combined.parametrisations)))
        if sites is not None:
            whole = whole | (sites != known)
        return p, unusable | whole.to(p.device)

    def _confidences_of(
        self, nodes: Indices, batches: Sequence[Tensor], sites: Tensor | None = None
    ) -> Floats:
        """The p of any nodes, which have a column for each example."""
        table, _ = self._table([batch.detach() for batch in batches], sites)
        # Some tables have no row for the root.
        rows = torch.from_numpy(np.where(nodes == 0, 0, self._two_steps.rows[nodes])).to(table.device)
        p = in_float64(self._two_steps.confidences(table.gather(0, rows), table))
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


def load_policy(path: FilePath, *, classes: Classes | Sequence[Classes | None] | None = None) -> Policy:
    """Loads a policy that `hierviz threshold`, the Deploy page or `save_policy` wrote.

    Args:
        path: The policy's JSON file.
        classes: The node of each column of the scores that it will be given, as a list or a file, where they
            are not in the order of its `columns`. For an ensemble it is a list, with those or None for each
            member.

    Returns:
        A `Policy`, which is on the CPU until moved with `.to(device)`.

    >>> hierviz.deployment.deploy(hierviz.deployment.partition(ev), 0.9).save_policy("policy.json")
    >>> hierviz.load_policy("policy.json").evidence["target"]
    0.9
    """
    with naming_file(path):
        readout, decision, evidence = from_document(read_json(path))
    taxonomy = readout.class_set.taxonomy
    lists = for_each_source(readout, classes, "classes")
    given = [None if listed is None else ids_of(taxonomy, class_nodes(taxonomy, listed)) for listed in lists]
    with naming_file(path):
        policy = Policy(readout, decision, evidence, given)
    if not policy.evidence:
        text = "The policy has no checksum or no evidence, so its threshold carries no guarantee."
        warn_of([Note("no_evidence", text)])
    return policy


def checked_policy(policy: object) -> Policy:
    return expect(policy, Policy, "what `load_policy` returns")


def _for_every_column(readout: Readout, kernels: Kernels) -> TwoSteps:
    """Unlike `Readout.module`, also for the classes that no row of top-k output has listed so far."""
    columns = readout.columns_for(readout.known_columns())
    if readout.top_k:
        columns = replace(columns, listed=np.array(readout.top_k.listed, dtype=np.int64))
    return readout.kind(readout.tree, columns, readout.temperature, kernels)


def _unusable(theta: Tensor, two_steps: TwoSteps) -> Tensor:
    unusable = unusable_rows(theta, two_steps)
    # In ONNX a maximum may pass over NaN.
    return unusable | ~(theta < torch.inf).all(1) if torch.compiler.is_exporting() else unusable


def _not_pooling(column: str) -> Note:
    text = (
        f"The promise is about rows pooled by {quoted(column)}, and the module answers each row by itself. "
        "For the promised answers, use `hierviz predict` or `predict_batches`."
    )
    return Note("rows_not_pooled", text)
