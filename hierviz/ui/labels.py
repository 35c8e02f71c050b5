"""A split with no labels, or with labels for only some of its rows."""

from collections.abc import Sequence

import streamlit as st

from hierviz.errors import counted, listed
from hierviz.evaluation.evaluation import Evaluation
from hierviz.inspection.naming import example_noun
from hierviz.matching.rows import UNLABELLED_ROWS
from hierviz.project.manifest import Manifest
from hierviz.project.unlabelled import split_needs_labels
from hierviz.ui import choices, controls
from hierviz.ui.links import open_split
from hierviz.ui.messages import plain
from hierviz.ui.shell import page_named

_FEW_LABELS = 100
_ROWS = {"labelled": "Labelled rows", "all": "All rows, without labels"}
_NEEDING_NONE = {
    "Curves": "How many are answered",
    "Examples": "Each example's answers",
    "Hierarchy": "Where the answers fall",
}


def show_need(manifest: Manifest, split: str, what: str) -> None:
    """That `what` needs labels, how to add them, and which pages need none."""
    st.info(plain(split_needs_labels(manifest.splits[split], what)), icon=":material/label_off:")
    with st.container(horizontal=True, vertical_alignment="center"):
        offer_labels(split)
        st.caption("These need none:", width="content")
        for page, label in _NEEDING_NONE.items():
            st.page_link(page_named(page), label=label)


def offer_labels(split: str) -> None:
    st.button("Add labels", icon=":material/label:", on_click=open_split, args=[split])


def show_coverage(evaluations: Sequence[Evaluation]) -> None:
    """For a page that shows only the labelled rows."""
    if partial := _partly_labelled(evaluations):
        st.caption(_resting_on(partial))


def choose_all_rows(evaluations: Sequence[Evaluation], *, some_lack_labels: bool) -> bool:
    """Whether to show every row and no label. By default so, where the labels are too few to tell much.

    `evaluations` are of the runs that have labels, and another may have none at all.
    """
    partial = _partly_labelled(evaluations)
    if not (partial or some_lack_labels):
        return False
    are_few = all(len(one) < min(_FEW_LABELS, one.row_count / 2) for one in evaluations)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="rows"):
        wants_all = controls.buttons("Rows", choices.ROWS, _ROWS, "all" if are_few else "labelled") == "all"
        if not partial:
            st.caption("Only some of these runs have labels.")
        elif wants_all:
            st.caption(f"Only {_counts(partial)} can be scored, and no label is used here.")
        else:
            st.caption(_resting_on(partial))
    return wants_all


def _partly_labelled(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    return [one for one in evaluations if any(note.code == UNLABELLED_ROWS for note in one.warnings)]


def _resting_on(evaluations: Sequence[Evaluation]) -> str:
    return f"These figures rest on {_counts(evaluations)}. The others lack a label, or can't be scored."


def _counts(evaluations: Sequence[Evaluation]) -> str:
    """Runs differ where one is pooled, or failed on some rows."""
    spans: dict[str, list[int]] = {}
    for one in evaluations:
        spans.setdefault(counted(one.row_count, example_noun(one, "row")), []).append(len(one))
    return listed(
        [
            f"{' to '.join(f'{end:,}' for end in sorted({min(sizes), max(sizes)}))} of {total}"
            for total, sizes in spans.items()
        ]
    )
