"""Bringing in features: everything is read and shown before anything is saved."""

import streamlit as st

from hierviz.errors import counted
from hierviz.project.folder import Folder
from hierviz.project.importing import commit, plan_import
from hierviz.project.manifest import Manifest, Split
from hierviz.project.plans import Plan
from hierviz.project.requests import Addition, Request
from hierviz.training.examples import trainable_splits
from hierviz.ui import choices
from hierviz.ui.data.destination import choose_new_title
from hierviz.ui.data.files import discard_uploads, file_input, staging
from hierviz.ui.data.steps import LABEL_READINGS, hierarchy_step
from hierviz.ui.headings import bold
from hierviz.ui.messages import redraw_with_notice, show_warnings, showing_errors
from hierviz.ui.projects import name_of, new_project
from hierviz.ui.train.views import TRAIN_ON, VIEW


def show_features(current: Folder, manifest: Manifest) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = choose_new_title(current)
    folder = current if title is None else new_project(title)
    hierarchy = None if title is None else hierarchy_step(folder.with_staging(staging()))

    present = [split.title for split in manifest.splits.values()] if title is None else []
    trained = list(trainable_splits(current, manifest).values())[:1] if title is None else []
    left, right = st.container(border=True).columns(2, gap="medium")
    with left:
        training = _split_step("Training", list(dict.fromkeys([*trained, "Training", *present])))
    with right:
        test = _split_step("Test", [name for name in present if name not in trained] or ["Test"])
    left, right = st.container(border=True).columns(2, gap="medium")
    with left:
        classes = file_input(
            "Class list",
            "feature classes",
            "Needed if the labels are positions: the class of each. A new project is cut down to these.",
            paste="owl\njay\ncat",
        )
    with right:
        labels_as = LABEL_READINGS[st.selectbox("Whole numbers in the labels are", LABEL_READINGS)]

    splits = [
        Split(title=name, features=features, labels=labels, classes=classes, labels_as=labels_as)
        for name, features, labels in (training, test)
        if features is not None
    ]
    if title is not None and hierarchy is None:
        st.caption("Give a hierarchy to go on.")
        return
    if not splits or any(labels and not features for _, features, labels in (training, test)):
        st.caption("Give the features to go on, for each split that you give labels for.")
        return
    request = Request(list(map(Addition, splits)), staging(), hierarchy, title)
    with showing_errors():
        with st.spinner("Reading the features"):
            _show_plan(plan_import(folder, request))
        if st.button("Add the features", type="primary"):
            _add(folder, request)


def _split_step(role: str, titles: list[str]) -> tuple[str, str | None, str | None]:
    features = file_input(
        f"{role} features",
        f"{role} features",
        "A row of numbers for each example: .npy, .npz, .pt, .safetensors, Parquet or CSV. "
        "Give a path for a file too big to upload, or for a folder of shards.",
    )
    labels = file_input(
        f"{role} labels",
        f"{role} labels",
        "Positions, ids, names or paths. Not needed if the split has labels, or the features' file does.",
        paste="owl\ncat\nowl",
    )
    split = st.selectbox(
        f"{role} split", titles, accept_new_options=True, help="Type a name to start a new one."
    )
    return split, features, labels


def _show_plan(plan: Plan) -> None:
    for name, found in plan.features.items():
        count, labels = len(found.features), "no labels"
        if found.labels is not None:
            count, labels = len(found.labels.nodes), counted(len(set(found.labels.nodes)), "different label")
        st.markdown(
            f"{bold(plan.manifest.splits[name].title)}: {counted(count, 'example')} "
            f"with {counted(found.features.shape[1], 'feature')} each, and {labels}."
        )
    show_warnings(plan.warnings())
    if any(found.order_assumed for found in plan.features.values()):
        show_warnings(
            ["The labels are numbers with no class list, so their order is assumed. Give the list."]
        )


def _add(folder: Folder, request: Request) -> None:
    with st.spinner("Checking and saving"):
        plan = commit(folder, request)
    discard_uploads()
    if request.title:
        choices.open_project(name_of(folder))
    choices.forget(TRAIN_ON)
    choices.choose(VIEW, "heads")
    redraw_with_notice(f"Added the features of {counted(len(plan.features), 'split')}.")
