"""What the user asks to be promised, and on which examples."""

from dataclasses import asdict, dataclass, replace
from functools import partial

import streamlit as st

from hierviz.core.columns import named_nodes
from hierviz.core.readout import BY_RECALL
from hierviz.deployment import Partition, partition
from hierviz.deployment.costing import costed_deployment
from hierviz.deployment.deploying import AnyDeployment, deployment_of
from hierviz.deployment.partitioning import DEFAULT_SHARE
from hierviz.deployment.temperature import why_no_temperature
from hierviz.errors import InputError
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.rules import RULES, obstacle_to
from hierviz.project.loading import lacks_labels
from hierviz.ui import controls
from hierviz.ui.deploy.wishes import COSTS, RANKS, REVIEW, Wish, choose_wish, completed
from hierviz.ui.messages import plain, progress_bar
from hierviz.ui.pickers import choose_run
from hierviz.ui.selection import Selection, ShownRun

FIT_TEMPERATURE, BY_RULE = "deploy.temperature", "deploy.rule"
_OPTIONS = "More options"


@dataclass(frozen=True, kw_only=True)
class Division:
    """The arguments of `partition`."""

    share: float | None
    seed: int
    group_by: str | None
    one_per_group: bool
    within: tuple[str, ...]
    without: tuple[str, ...]
    fit_temperature: bool


@dataclass(frozen=True)
class Goal:
    selection: Selection
    run: ShownRun
    wish: Wish
    confidence_level: float
    report_on: str | None
    division: Division
    by_rule: bool
    """Whether to answer by expected recall."""

    def parts_of(self, run: ShownRun) -> Partition:
        """Another run than the one being deployed goes without a temperature if it can't take one."""
        division, held_out = self.division, None
        if division.fit_temperature and run is not self.run and why_no_temperature(run.evaluation):
            division = replace(division, fit_temperature=False)
        if self.report_on is not None:
            held_out = self.selection.evaluation_on(run, self.report_on)
        with progress_bar(f"Fitting the temperature of {run.title}") as progress:
            divide = partial(partition, run.evaluation, held_out, progress=progress, **asdict(division))
            return run.evaluation._memo.get(partition, (held_out, division), divide, keep=2)

    def ruled_parts_of(self, run: ShownRun) -> Partition:
        """Likewise, another run goes without the rule if it can't serve it."""
        parts = self.parts_of(run)
        if not self.by_rule or why_no_rule(run.evaluation, self.wish):
            return parts
        with progress_bar(f"Applying the rule to {run.title}") as progress:
            return parts.calibration._memo.get(
                BY_RECALL, parts, partial(parts.with_rule, BY_RECALL, progress=progress)
            )

    def deployment(self) -> AnyDeployment:
        parts, wish, level = self.ruled_parts_of(self.run), self.wish, self.confidence_level

        def found() -> AnyDeployment:
            with progress_bar("Reading the scores again") as progress:
                if wish.costs is not None:
                    return costed_deployment(parts, wish.costs, level, wish.way, progress)
                if wish.kind == RANKS:
                    return deployment_of(
                        parts, confidence_level=level, targets=wish.targets, progress=progress
                    )
                if wish.kind == REVIEW:
                    return deployment_of(parts, confidence_level=level, review=wish.share)
                return deployment_of(parts, wish.share, level, among=wish.kind)

        return parts.calibration._memo.get(Goal, (parts, repr(replace(wish, today={})), level), found)


def why_no_rule(evaluation: Evaluation, wish: Wish) -> str | None:
    if wish.kind in (RANKS, COSTS):
        return "The rule of expected recall has one dial, so it serves only a single target or a budget."
    if obstacle_to(evaluation.predictions, RULES[BY_RECALL]):
        return "The rule of expected recall needs the scores, and this run has only its fronts."
    return None


def other_splits(selection: Selection, run: ShownRun) -> dict[str, str]:
    """The titles of those that the run is on."""
    manifest = selection.manifest
    return {
        name: split.title
        for name, split in manifest.splits.items()
        if name != selection.split and run.name in manifest.runs_on(name)
    }


def choose_goal(selection: Selection) -> Goal:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = choose_run(selection)
        wish = choose_wish()
        others = {
            name: title
            for name, title in other_splits(selection, run).items()
            if not lacks_labels(run.source.folder, selection.manifest, name)
        }
        report_on = controls.select(
            "Report on",
            "split.report",
            {"": "The rest of this split", **others},
            width=200,
            help="The sidebar's split calibrates: part of it, or all of it if you report on another. "
            "Don't calibrate on examples that the model was trained on.",
        )
        with st.popover(_OPTIONS, icon=":material/tune:"):
            level = controls.percent(
                "Confidence, %",
                "deploy.confidence",
                95.0,
                50.0,
                99.99,
                width=130,
                help="How sure the promise is: the share of calibration sets for which it would hold.",
            )
            division = _choose_division(run, is_divided=not report_on)
            reason = why_no_rule(run.evaluation, wish)
            by_rule = controls.switch(
                "Answer by expected recall",
                BY_RULE,
                disabled=reason is not None,
                help=reason or RULES[BY_RECALL].help,
            )
    wish = completed(wish, run.evaluation.tree)
    try:
        named_nodes(run.evaluation.tree, division.within + division.without, None)
    except InputError as error:
        raise InputError(f"{error} Correct that under “{_OPTIONS}”.") from None
    return Goal(selection, run, wish, level, report_on or None, division, by_rule and reason is None)


def _choose_division(run: ShownRun, is_divided: bool) -> Division:
    with st.container(horizontal=True):
        share = controls.percent(
            "Calibrate on, %", "deploy.share", 100 * DEFAULT_SHARE, 1.0, 99.0, disabled=not is_divided
        )
        seed = controls.number(
            "Seed", "deploy.seed", 0, 0, 2**31 - 1, help="Each seed divides the examples in its own way."
        )
        table = run.evaluation.examples
        columns = {"": "No groups", **{column: column for column in ([] if table is None else table.columns)}}
        group_by = controls.select(
            "Keep together",
            "example.group",
            columns,
            help="A column of the table of examples, such as the camera or the burst. No group is divided.",
        )
    one_per_group = controls.switch(
        "Use one example of each group",
        "example.one",
        disabled=not group_by,
        help="The guarantee counts examples as independent, which those of one group may not be.",
    )
    with st.container(horizontal=True):
        within = controls.node_names(
            "Only labels within", "node.within", help="Calibrate and report on these subtrees alone."
        )
        without = controls.node_names(
            "Leave out labels within", "node.without", help="Many easy examples can meet a target alone."
        )
    reason = why_no_temperature(run.evaluation)
    fits = controls.switch(
        "Fit a temperature",
        FIT_TEMPERATURE,
        disabled=reason is not None,
        help=plain(
            reason or "By likelihood, on a third of the calibration examples, which then calibrate nothing."
        ),
    )
    return Division(
        share=share if is_divided else None,
        seed=seed,
        group_by=group_by or None,
        one_per_group=one_per_group and bool(group_by),
        within=within,
        without=without,
        fit_temperature=fits and reason is None,
    )
