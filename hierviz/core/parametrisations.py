"""From a model's scores θ to a confidence p for every node. To add a way, add a class to this file."""

from collections.abc import Callable
from enum import Enum
from math import isfinite
from numbers import Real
from typing import ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.columns import Columns, Span, check_one_column_each
from hierviz.core.devices import in_float64, index_buffer
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import PLAIN, Kernels
from hierviz.core.reductions import (
    FamilyPeaks,
    Paths,
    Sums,
    Unions,
    finite_peaks,
    peaks_by_owner,
    sums_of_stretches,
)
from hierviz.errors import InputError, quoted


class Values(Enum):
    """What a row of scores holds."""

    LOGITS = "logits"
    PROBABILITIES = "probabilities"
    DISTRIBUTION = "probabilities that sum to 1"


class TwoSteps(nn.Module):
    """One way to read scores, set up for a tree and its columns.

    It works in two steps. `forward` turns a batch into a table whose row `rows[y]` ranks node y against the
    others; `confidences` turns values from that table into p. The engine takes the second step for the
    few best nodes only.
    """

    name: str
    title: ClassVar[str]
    help: ClassVar[str]
    formula: ClassVar[str]
    """In LaTeX."""
    spans: ClassVar[tuple[Span, ...]]
    guarantees: str
    """The letters of the properties that hold for any scores."""
    takes: Values = Values.LOGITS
    ranks_by_logit: ClassVar[bool] = False
    spreads_nan: ClassVar[bool] = False
    """Whether NaN or +inf anywhere in a row of logits makes all its confidences NaN."""

    columns: Columns
    temperature: float
    kernels: Kernels
    rows: Indices

    def __init__(
        self, tree: Hierarchy, columns: Columns, temperature: float = 1.0, kernels: Kernels = PLAIN
    ) -> None:
        super().__init__()
        if not (isinstance(temperature, Real) and isfinite(temperature) and temperature > 0):
            raise InputError(f"The temperature is {quoted(temperature)}. Use a number above 0.")
        if columns.top_k and (self.takes is Values.LOGITS or temperature != 1):
            raise InputError(
                "Top-k output lacks the other classes' scores, so it can be read only as "
                "leaf_probabilities, independent_probabilities or node_probabilities, with no temperature."
            )
        if self.takes is Values.PROBABILITIES and temperature != 1:
            raise InputError(
                f"{self.name} are finished confidences, with no logits for a temperature to divide. "
                "Leave the temperature at 1, or load the model's logits."
            )
        self.check_columns(tree, columns)
        self.columns = columns
        self.temperature = float(temperature)
        self.kernels = kernels
        self._plan(tree)

    @classmethod
    def is_flat(cls) -> bool:
        """Whether the model has a column for each class, and not for each node."""
        return Span.LEAVES in cls.spans

    @classmethod
    def check_columns(cls, tree: Hierarchy, columns: Columns) -> None:
        if not cls.is_flat():
            check_one_column_each(tree, columns, cls.spans, cls.name)

    @classmethod
    def widths(cls, tree: Hierarchy) -> dict[int, Span]:
        """The widths that it takes when nothing names the columns."""
        return {len(span.nodes(tree)): span for span in cls.spans}

    @property
    def masked_score(self) -> float:
        """The score that gives a class no confidence."""
        return -torch.inf if self.takes is Values.LOGITS else 0.0

    def _plan(self, tree: Hierarchy) -> None:
        raise NotImplementedError

    def confidences(self, values: Tensor, table: Tensor) -> Tensor:
        return values

    def _tempered(self, logits: Tensor) -> Tensor:
        return logits if self.temperature == 1 else logits / self.temperature


class EveryNode(nn.Module):
    """Both steps of a parametrisation, for all nodes: (examples, width) to (examples, nodes)."""

    def __init__(self, parametrisation: TwoSteps) -> None:
        super().__init__()
        self.parametrisation = parametrisation
        self.rows = index_buffer(parametrisation.rows[1:])

    def forward(self, theta: Tensor) -> Tensor:
        table = self.parametrisation(theta)
        below_root = self.parametrisation.confidences(table.index_select(0, self.rows), table)
        return torch.cat([below_root.new_ones(theta.shape[0], 1), below_root.T], dim=1)


PARAMETRISATIONS: dict[str, type[TwoSteps]] = {}
_P = TypeVar("_P", bound=type[TwoSteps])


def _offered(parametrisation: _P) -> _P:
    PARAMETRISATIONS[parametrisation.name] = parametrisation
    return parametrisation


class _SubtreeShare(TwoSteps):
    """p(y) is the share of some total mass that lies at or below y."""

    spreads_nan = True

    def _plan(self, tree: Hierarchy) -> None:
        self._plan_sums(tree, self.columns.nodes)

    def _plan_sums(self, tree: Hierarchy, nodes: Indices) -> None:
        self.sums = Sums(len(nodes), self.kernels)
        self.rows = self.sums.plan_subtrees(tree, nodes, self.columns.listed)
        self._root_row = int(self.rows[0])

    def forward(self, theta: Tensor) -> Tensor:
        if self.temperature != 1:
            theta = self._tempered(theta - finite_peaks(theta.amax(1, keepdim=True)))
        shares, peaks = self.kernels.softmax(theta)
        # Naming the table as the batch was named frees that, while its memory is still in the cache.
        shares = self.kernels.table(shares)
        # The highest logits get a mass of exactly 1, so that sums of equal ones tie exactly.
        return self.sums.forward(shares, peaks)

    def confidences(self, values: Tensor, table: Tensor) -> Tensor:
        # Dividing by the root's own sum keeps every p at or below 1 despite rounding.
        least_total = 1.0 if self.columns.top_k else torch.finfo(table.dtype).tiny
        return values / table[self._root_row].clamp(min=least_total)


class _OwnColumn(TwoSteps):
    """p(y) depends on y's column alone."""

    def _plan(self, tree: Hierarchy) -> None:
        self.rows = np.full(len(tree), len(self.columns.nodes))
        self.rows[self.columns.nodes] = np.arange(len(self.columns.nodes))

    def forward(self, theta: Tensor) -> Tensor:
        return self.kernels.table(theta)


class _AlongPaths(TwoSteps):
    """p(y) depends on the columns of y and its ancestors."""

    def _plan(self, tree: Hierarchy) -> None:
        paths = Paths(tree, self.columns.nodes, self.kernels)
        self.paths: Callable[..., Tensor] = paths
        self.rows = paths.rows


class Conditional(_AlongPaths):
    """p(y) is its parent's p times a factor of at most 1, which the logits of y and its siblings decide."""

    spans = (Span.BELOW_ROOT,)

    def factors(self, logits: Tensor, places: Tensor) -> Tensor:
        """For a flat list of whole families, and each logit's place in its own. The bits are `forward`'s."""
        raise NotImplementedError


@_offered
class FlatSoftmax(_SubtreeShare):
    name = "flat_softmax"
    title = "Flat softmax"
    help = "An ordinary classifier's logits. A node's confidence is the sum over its leaves."
    formula = r"p(y) = \sum_{v \in L(y)} \mathrm{softmax}(\theta)_v"
    spans = (Span.LEAVES,)
    guarantees = "abcd"


@_offered
class Multilabel(_OwnColumn):
    name = "multilabel"
    title = "Multi-label sigmoid"
    help = "An independent yes-or-no logit for each node."
    formula = r"p(y) = \sigma(\theta_y)"
    spans = (Span.BELOW_ROOT,)
    guarantees = "a"
    ranks_by_logit = True

    def confidences(self, values: Tensor, table: Tensor) -> Tensor:
        return self.kernels.sigmoid(self._tempered(in_float64(values)))


@_offered
class ConditionalSoftmax(Conditional):
    name = "conditional_softmax"
    title = "Conditional softmax"
    help = "A softmax within each set of siblings, multiplied down the path."
    formula = r"p(y) = \prod_{u \in A(y) \setminus \{r\}} \mathrm{softmax}(\theta_{\mathrm{siblings}(u)})_u"
    guarantees = "abcd"

    def _plan(self, tree: Hierarchy) -> None:
        super()._plan(tree)
        _, families = np.unique(tree.parents[self.columns.nodes], return_inverse=True)
        self.sums = Sums(len(families), self.kernels)
        _, total_rows = self.sums.plan(families, np.arange(len(families)))
        self.peaks = FamilyPeaks(families)
        self.total_rows = index_buffer(total_rows[families])

    def forward(self, theta: Tensor) -> Tensor:
        logits = self.kernels.table(theta)
        masses = self._tempered(logits.sub_(self.peaks(logits.detach()))).exp_()
        totals = self.sums(masses).index_select(0, self.total_rows).clamp_(min=torch.finfo(masses.dtype).tiny)
        return self.paths(masses / totals, torch.mul, 1)

    def factors(self, logits: Tensor, places: Tensor) -> Tensor:
        families = (places == 0).cumsum(0) - 1
        peaks = finite_peaks(peaks_by_owner(logits, families, int(families[-1]) + 1))
        masses = self._tempered(logits - peaks[families]).exp_()
        totals = sums_of_stretches(masses, places, self.kernels).clamp(min=torch.finfo(masses.dtype).tiny)
        return masses / totals[families]


@_offered
class ConditionalSigmoid(Conditional):
    name = "conditional_sigmoid"
    title = "Conditional sigmoid"
    help = "A yes-or-no logit for each node given its parent, multiplied down the path."
    formula = r"p(y) = \prod_{u \in A(y) \setminus \{r\}} \sigma(\theta_u)"
    guarantees = "ab"

    def forward(self, theta: Tensor) -> Tensor:
        factors = self.kernels.sigmoid(self._tempered(self.kernels.table(theta)))
        return self.paths(factors.float().to(theta.device) if theta.is_mps else factors, torch.mul, 1)

    def factors(self, logits: Tensor, places: Tensor) -> Tensor:
        return self.kernels.sigmoid(self._tempered(logits))


@_offered
class DeepRTC(_AlongPaths):
    name = "deep_rtc"
    title = "Deep RTC"
    help = "The sigmoid of the logits summed along the path."
    formula = r"p(y) = \sigma(\beta_y), \quad \beta_y = \sum_{u \in A(y)} \theta_u"
    spans = (Span.ALL, Span.BELOW_ROOT)
    guarantees = "a"
    ranks_by_logit = True

    def forward(self, theta: Tensor) -> Tensor:
        return self.paths(self.kernels.table(theta), torch.add, 0)

    def confidences(self, values: Tensor, table: Tensor) -> Tensor:
        return self.kernels.sigmoid(self._tempered(in_float64(values)))


@_offered
class PSSoftmax(_SubtreeShare):
    name = "ps_softmax"
    title = "PS softmax"
    help = "Parameter sharing: a softmax over the leaves, of the logits summed along each path."
    formula = (
        r"p(y) = \sum_{v \in L(y)} \mathrm{softmax}(\beta_L)_v, \quad \beta_v = \sum_{u \in A(v)} \theta_u"
    )
    spans = (Span.ALL, Span.BELOW_ROOT)
    guarantees = "abcd"

    def _plan(self, tree: Hierarchy) -> None:
        self._plan_sums(tree, tree.leaves)
        self.paths = Paths(tree, self.columns.nodes, self.kernels)
        self.leaf_rows = index_buffer(self.paths.rows[tree.leaves])

    def forward(self, theta: Tensor) -> Tensor:
        beta = self.paths(self.kernels.table(theta), torch.add, 0).index_select(0, self.leaf_rows)
        return self.sums.forward(self._tempered(beta.sub_(finite_peaks(beta.detach().amax(0)))).exp_())


@_offered
class DescendantSoftmax(_SubtreeShare):
    name = "descendant_softmax"
    title = "Descendant softmax"
    help = "One softmax over all nodes. A node's confidence is the sum over it and its descendants."
    formula = r"p(y) = \sum_{v \in D(y)} \mathrm{softmax}(\theta)_v"
    spans = (Span.BELOW_ROOT, Span.ALL)
    guarantees = "abc"


@_offered
class LeafProbabilities(_SubtreeShare):
    name = "leaf_probabilities"
    title = "Leaf probabilities"
    help = (
        "An ordinary classifier's output after its softmax. A node's confidence is the sum over its leaves."
    )
    formula = r"p(y) = \sum_{v \in L(y)} \theta_v \Big/ \sum_{v \in L} \theta_v"
    spans = (Span.LEAVES,)
    guarantees = "abcd"
    takes = Values.DISTRIBUTION

    def forward(self, theta: Tensor) -> Tensor:
        return (
            self.sums.forward(self.kernels.table(theta))
            if self.temperature == 1
            else super().forward(theta.log())
        )


@_offered
class IndependentProbabilities(TwoSteps):
    name = "independent_probabilities"
    title = "Independent probabilities"
    help = (
        "A yes-or-no probability for each class, as from a one-against-all model. A node's confidence is "
        "the chance of at least one yes among its leaves."
    )
    formula = r"p(y) = 1 - \prod_{v \in L(y)} (1 - \theta_v)"
    spans = (Span.LEAVES,)
    guarantees = "ab"
    takes = Values.PROBABILITIES

    def _plan(self, tree: Hierarchy) -> None:
        self.unions = Unions(len(self.columns.nodes), self.kernels)
        self.rows = self.unions.plan_subtrees(tree, self.columns.nodes, self.columns.listed)

    def forward(self, theta: Tensor) -> Tensor:
        table = self.kernels.table(theta).clamp(max=1)
        # In float32, three classes at 0.999 would give their parent exactly 1, and such ties wreck the curve.
        return self.unions.forward(table if table.is_mps else table.double())


@_offered
class NodeProbabilities(_OwnColumn):
    name = "node_probabilities"
    title = "Node probabilities"
    help = "A finished confidence for each node, used as it is."
    formula = r"p(y) = \theta_y"
    spans = (Span.BELOW_ROOT, Span.ALL)
    guarantees = "a"
    takes = Values.PROBABILITIES

    def forward(self, theta: Tensor) -> Tensor:
        # Nodes that top-k output never lists share one more row, of zeros.
        return self.kernels.table(nn.functional.pad(theta, (0, 1)) if self.columns.top_k else theta).clamp_(
            max=1
        )


class NoScores(NodeProbabilities):
    """Stands in where the answers were given as they are. It is not offered, as it reads nothing."""

    name = "given_answers"
    title = "Given answers"
    help = "This run's answers were given as they are, so it has no scores or confidences."
    formula = ""
