"""Which examples fit the temperature, which calibrate the threshold, and which are left to check it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hierviz.core.ancestors import nearest_among
from hierviz.core.arrays import Indices
from hierviz.core.columns import named_nodes
from hierviz.core.costs import Costs
from hierviz.core.progress import Progress
from hierviz.deployment import temperature
from hierviz.errors import InputError, check_whole, counted, expect, quoted
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.guarantee import checked_share
from hierviz.evaluation.rescoring import at_temperature
from hierviz.evaluation.rules import RuleLike
from hierviz.io.examples import column_of
from hierviz.notes import Note

DEFAULT_SHARE = 0.5
# One number needs few examples to fit it, and each is lost to the guarantee.
_FITTING_SHARE = 1 / 3
_MOST_FITTING = 2000
_SEARCH_SHARE = 1 / 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Partition:
    """Examples in parts, as `partition` returns them. No example is in two of the first three.

    Attributes:
        calibration: The `Evaluation` of those that choose the threshold.
        held_out: That of those that check it.
        fitting: That of those that fitted a temperature, or None. The parts above are at that temperature.
        temperature: The fitted one, or None.
        held_out_before: The held-out examples at the temperature that they came with.
        share: The share that calibrates. None where the held-out examples were given apart.
        seed, group_by, one_per_group: As they were given.
        within, without: The ids of the nodes that were given.
        warnings: About the division. A deployment repeats them.

    >>> parts = hierviz.deployment.partition(ev, fit_temperature=True)
    >>> len(parts.fitting), len(parts.calibration), len(parts.held_out)
    (50, 100, 150)
    """

    calibration: Evaluation
    held_out: Evaluation
    fitting: Evaluation | None
    temperature: float | None
    held_out_before: Evaluation
    share: float | None
    seed: int
    group_by: str | None
    one_per_group: bool
    within: tuple[str, ...]
    without: tuple[str, ...]
    warnings: tuple[Note, ...]

    def with_rule(
        self, rule: RuleLike, *, costs: Costs | None = None, progress: Progress | None = None
    ) -> "Partition":
        """The same parts under another rule of inference.

        Args:
            rule, costs, progress: As for `Evaluation.with_rule`.

        Returns:
            A new `Partition`. Its `held_out_before` stays as it came.

        >>> parts = hierviz.deployment.partition(ev).with_rule("expected_recall")
        >>> hierviz.deployment.deploy(parts, 0.9).policy().rule
        'expected_recall'
        """

        def ruled(part: Evaluation) -> Evaluation:
            return part.with_rule(rule, costs=costs, progress=progress)

        fitting = None if self.fitting is None else ruled(self.fitting)
        return replace(
            self, calibration=ruled(self.calibration), held_out=ruled(self.held_out), fitting=fitting
        )

    @cached_property
    def _search_and_test(self) -> tuple[Evaluation, Evaluation]:
        """For a promise about the answers given: the examples that say where to start, and the others."""
        if self.fitting is not None and self.temperature is not None:
            return at_temperature(self.fitting, self.temperature), self.calibration
        # A stream of its own, since the seed's first has already chosen the calibration examples.
        random = np.random.default_rng([self.seed, 1])
        return _in_two(self.calibration, _SEARCH_SHARE * len(self.calibration), self.group_by, random)

    @cached_property
    def _held_out_groups(self) -> Indices:
        return kept_together(self.held_out, self.group_by)


def partition(
    evaluation: Evaluation,
    held_out: Evaluation | None = None,
    *,
    share: float | None = None,
    seed: int = 0,
    group_by: str | None = None,
    one_per_group: bool = False,
    within: Iterable[object] = (),
    without: Iterable[object] = (),
    fit_temperature: bool = False,
    progress: Progress | None = None,
) -> Partition:
    """Divides examples at random into those that calibrate a threshold and those that check it.

    Args:
        evaluation: The examples to calibrate on.
        held_out: The same model on other examples, to report on. All of `evaluation` then calibrates.
        share: Without `held_out`, the share that calibrates: a half unless given. The rest is held out.
        seed: A whole number, 0 or more. One seed always gives the same parts.
        group_by: A column of the table of examples. Examples with one value in it stay together.
        one_per_group: Use one example of each group, so that alike examples don't count as independent.
        within: Use only the examples whose label is at or below one of these nodes.
        without: Leave out the examples whose label is at or below one of these nodes.
        fit_temperature: Take a third of the calibration examples, at most 2,000, to fit a temperature.
        progress: Called with the steps of fitting that are done and their total, then with the rows reread.

    Returns:
        A `Partition`, for `deploy`, `deploy_for_costs` and `target_costs`.

    >>> parts = hierviz.deployment.partition(ev, share=0.8)
    >>> len(parts.calibration), len(parts.held_out)
    (240, 60)
    """
    tree = checked(evaluation).tree
    evaluation.predictions.readout.check_has_confidences()
    check_whole(seed, 0, "The seed")
    if one_per_group and group_by is None:
        raise InputError("To use one example of each group, say which column to group by.")
    inside, outside = (named_nodes(tree, nodes, None) for nodes in (within, without))
    wanted = (nearest_among(tree, inside) >= 0 if len(inside) else True) & (nearest_among(tree, outside) < 0)
    random = np.random.default_rng(seed)

    def chosen_from(source: Evaluation) -> Evaluation:
        flags = wanted[source._labelled.labels.numpy()]
        if not flags.any():
            raise InputError(
                "No example has a label among the chosen classes. Choose more, or leave out fewer."
            )
        source = source if flags.all() else source.subset(flags)
        return _one_of_each(source, kept_together(source, group_by), random) if one_per_group else source

    calibration, warnings = chosen_from(evaluation), []
    if held_out is None:
        share = checked_share(DEFAULT_SHARE if share is None else share, "share to calibrate on")
        calibration, held_out = _in_two(calibration, share * len(calibration), group_by, random)
    else:
        if share is not None:
            raise InputError("Give either a share to calibrate on or other examples to report on, not both.")
        _check_same_model(evaluation, held_out)
        held_out = chosen_from(held_out)
        warnings += _overlap(calibration, held_out)

    before, fitting, fitted = held_out, None, None
    if fit_temperature:
        count = min(_FITTING_SHARE * len(calibration), _MOST_FITTING)
        fitting, calibration = _in_two(calibration, count, group_by, random)
        fitted = temperature.fit_temperature(fitting, progress=progress)
        calibration, held_out = (at_temperature(part, fitted, progress) for part in (calibration, held_out))
        if fitted in (temperature.LOWEST, temperature.HIGHEST):
            text = (
                f"The fitted temperature, {fitted:g}, is at the end of its range. The examples may be too "
                "few or too easy to fit one, or the scores may not be of this parametrisation."
            )
            warnings.append(Note("extreme_temperature", text))
    return Partition(
        calibration=calibration,
        held_out=held_out,
        fitting=fitting,
        temperature=fitted,
        held_out_before=before,
        share=share,
        seed=int(seed),
        group_by=group_by,
        one_per_group=bool(one_per_group),
        within=tuple(tree.ids[node] for node in inside),
        without=tuple(tree.ids[node] for node in outside),
        warnings=tuple(warnings),
    )


def checked_parts(parts: object) -> Partition:
    return expect(parts, Partition, "what `partition(evaluation)` returns")


def kept_together(evaluation: Evaluation, column: str | None) -> Indices:
    """Each example's group, numbered from 0. One with no value in the column is a group by itself.

    The numbers follow values and ids, so runs that list the same examples in another order agree.
    """
    keys = evaluation.rows if evaluation.ids is None else np.array(evaluation.ids, dtype=object)
    groups = pd.factorize(keys, sort=True)[0]
    if column is not None:
        if evaluation.examples is None:
            raise InputError(f"Grouping by {quoted(column)} needs a table of examples with that column.")
        values = column_of(evaluation.examples, column)
        groups = np.where(values == "", -1 - groups, pd.factorize(values, sort=True)[0])
    return np.unique(groups, return_inverse=True)[1].astype(np.int64)


def _in_two(
    evaluation: Evaluation, count: float, group_by: str | None, random: np.random.Generator
) -> tuple[Evaluation, Evaluation]:
    """Whole groups with about `count` examples in all, and the rest. Neither is empty."""
    groups = kept_together(evaluation, group_by)
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        what = "example" if group_by is None else f"value of {quoted(group_by)}"
        raise InputError(f"A part has only one {what}, so it can't be divided. Use more.")
    order = random.permutation(len(sizes))
    taken = 1 + np.abs(sizes[order].cumsum()[:-1] - count).argmin()
    is_first = np.isin(groups, order[:taken])
    return evaluation.subset(is_first), evaluation.subset(~is_first)


def _one_of_each(evaluation: Evaluation, groups: Indices, random: np.random.Generator) -> Evaluation:
    order = np.argsort(kept_together(evaluation, None), kind="stable")[random.permutation(len(groups))]
    return evaluation.subset(np.sort(order[np.unique(groups[order], return_index=True)[1]]))


def _check_same_model(evaluation: Evaluation, held_out: Evaluation) -> None:
    if name := checked(held_out).predictions.readout.difference_from(evaluation.predictions.readout):
        raise InputError(f"The held-out examples have another {name}. Evaluate both in the same way.")
    if held_out is evaluation:
        raise InputError("The examples to report on are those that calibrate. Give others, or a share.")


def _overlap(calibration: Evaluation, held_out: Evaluation) -> list[Note]:
    shared = set(calibration.ids or ()).intersection(held_out.ids or ())
    text = (
        f"The calibration and held-out examples share {counted(len(shared), 'id')}. If those are the same "
        "examples, the report is too hopeful."
    )
    return [Note("shared_examples", text)] if shared else []
