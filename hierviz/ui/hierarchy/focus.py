"""What the page is about: a run, a metric and a node."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import streamlit as st

from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.kept import recent
from hierviz.inspection import worst_subtrees
from hierviz.inspection.subtrees import SIDES, SubtreeTotals, subtree_totals
from hierviz.ui import controls
from hierviz.ui.hierarchy.moving import fork_at
from hierviz.ui.links import NODE, SIDE
from hierviz.ui.pickers import choose_metric, choose_node, choose_other_run, choose_run
from hierviz.ui.selection import Selection, ShownRun

MINUS = f"{NODE}.minus"
_totals, _worst = recent(4)(subtree_totals), recent(2)(worst_subtrees)


@dataclass(frozen=True)
class Focus:
    run: ShownRun
    metric: str
    minus: ShownRun | None
    by: str
    position: int

    @property
    def evaluation(self) -> Evaluation:
        return self.run.evaluation

    @property
    def threshold(self) -> float:
        return self.run.threshold

    @property
    def node(self) -> str:
        return self.evaluation.tree.ids[self.position]

    @property
    def fork(self) -> int:
        return fork_at(self.evaluation.tree, self.position)

    @cached_property
    def examples(self) -> int:
        return int(self.totals("correct").examples[self.position])

    def totals(self, metric: str) -> SubtreeTotals:
        return _totals(self.evaluation, self.threshold, metric, by=self.by)

    def filter_for(self, node: str) -> dict[str, str]:
        """Finds a node's examples on the Examples page."""
        is_root = node == self.evaluation.tree.ids[0]
        return {} if is_root else {"label" if self.by == "label" else "prediction": node}

    def worst(self, min_examples: int) -> pd.DataFrame:
        return _worst(
            self.evaluation,
            self.run.point,
            self.metric,
            within=self.evaluation.tree.ids[self.fork],
            min_examples=min_examples,
            minus=self.minus.evaluation if self.minus else None,
            by=self.by,
        )


def choose_focus(selection: Selection) -> Focus:
    sides = "A node's examples are those whose label is at or below it, or else those whose answer is."
    difference = "Colours the tree by the first run's mean less this one's, on the examples that both have."
    with st.container(horizontal=True, gap="xsmall"):
        run = choose_run(selection, swaps_with=MINUS)
        by = controls.select("Examples", SIDE, SIDES, help=sides, width=120)
        metric = choose_metric("Colour by", "colour", width=150)
        minus = choose_other_run(selection, run, "Difference from", MINUS, help=difference, width=130)
        position = choose_node("Subtree", NODE, run.evaluation.tree, width=150)
    for shown in filter(None, (run, minus)):
        shown.check_has_answers()
    return Focus(run, metric, minus, by, position or 0)
