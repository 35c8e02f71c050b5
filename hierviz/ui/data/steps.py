"""The steps of an import. Each has its inputs on the left, and what was understood on the right."""

from dataclasses import replace
from typing import get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.core.columns import siblings_together
from hierviz.core.graph import SeveralParents
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.errors import counted
from hierviz.evaluation.suggestions import Suggestion, suggest
from hierviz.io.hierarchies import FORMATS
from hierviz.matching.integers import LabelsAs
from hierviz.project import requests
from hierviz.project.folder import Folder
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, Split
from hierviz.project.requests import Addition
from hierviz.project.sources import ScoreFile, load_class_set, load_taxonomy, stated_class_set
from hierviz.ui.data.files import file_input, files_input, staging
from hierviz.ui.data.views import show_tree
from hierviz.ui.messages import plain, showing_errors

_BY_CONTENT = "By its content"
LABEL_READINGS: dict[str, LabelsAs | None] = {
    "Whichever fits": None,
    "Positions among the classes": "positions",
    "Ids of nodes": "ids",
}


def _step() -> tuple[DeltaGenerator, DeltaGenerator]:
    return st.container(border=True).columns(2, gap="medium")


def hierarchy_step(folder: Folder) -> HierarchyEntry | None:
    inputs, understood = _step()
    with inputs:
        path = file_input(
            "Hierarchy",
            "hierarchy",
            "\n".join(f"- **{known.title}**: {plain(known.help)}" for known in FORMATS.values()),
            paste="animal > bird > owl\nanimal > bird > jay\nanimal > cat",
        )
        with st.expander("Display names, and how the file is read"):
            names = file_input(
                "Display names", "names", "Optional: an id and its name on each line, or JSON."
            )
            formats = {_BY_CONTENT: None} | {known.title: name for name, known in FORMATS.items()}
            stated = formats[st.selectbox("Format", formats)]
            if stated:
                st.caption(plain(FORMATS[stated].help))
            columns = st.text_input(
                "Columns", placeholder="By name or by number from 1, such as: parent, child"
            )
            separator = st.text_input(
                "Separator", placeholder="Between cells, or between the steps of a path"
            )
            several = st.radio(
                "A node with several parents keeps",
                get_args(SeveralParents),
                format_func=lambda rule: "none: stop" if rule == "error" else f"the {rule}",
                horizontal=True,
            )
    with understood, showing_errors():
        if path is None:
            st.caption(
                "The tree of classes: edges, paths, a column for each rank, JSON, YAML, Newick, indented "
                "text and more. It may have more classes than the model."
            )
            return None
        entry = HierarchyEntry(
            path=path,
            names=names,
            format=stated,
            columns=[column.strip() for column in columns.split(",")] if columns.strip() else None,
            separator=separator or None,
            several_parents=several,
        )
        with st.spinner("Reading the hierarchy"):
            show_tree(load_taxonomy(folder, entry))
        return entry
    return None


def scores_step(folder: Folder, hierarchy: HierarchyEntry | None) -> list[tuple[Run, str]]:
    """Each run's settings and scores, once they are all there."""
    inputs, understood = _step()
    with inputs:
        sources = files_input(
            "Scores",
            "scores",
            "A row for each example: .npy, .npz, .pt, .safetensors, Parquet or CSV, or top-k output as a "
            "table or JSON. Give a path for files too big to upload.",
            several=True,
        )
        is_many = len(sources) > 1 or any("*" in source for source in sources)
        shards = is_many and st.checkbox("These files are shards of one run")
        classes = file_input(
            "Class list",
            "classes",
            "The node of each column, in order: text, JSON or a table. A header with class names serves too.",
            paste="owl\njay\ncat",
        )
        by_parent = classes is None and st.checkbox(
            "No list: columns go parent by parent",
            help="Siblings together, as the paper's code orders the columns of a conditional softmax.",
        )

    with understood, showing_errors():
        if not sources or hierarchy is None:
            st.caption(
                "The model's output: one file for each run, or several at once. With its class list, the "
                "order of the columns is known; without, it can only be assumed."
            )
            return []
        taxonomy = load_taxonomy(folder, hierarchy)
        if by_parent:
            classes = staging().classes(siblings_together(load_class_set(folder, hierarchy).tree))
        if shards and len(sources) > 1:
            sources = [staging().shards(sources)]
        found = requests.score_entries(sources, folder, shards=shards)
        with st.spinner("Reading the scores"):
            scores = ScoreFile(folder, hierarchy, found[0]).open()
        size = f"{counted(len(scores), 'row')} and {counted(scores.shape[1], 'column')}"
        if len(found) > 1:
            size = f"the first has {size}"
        st.markdown(f"**{counted(len(found), 'run')}**: {size}")
        reading = LABEL_READINGS.get(st.session_state.get("labels as", ""))
        suggestion = suggest(
            taxonomy, scores, folder.locate_if_set(classes), stated_class_set(folder, hierarchy), reading
        )
        if (shared := _model(suggestion)) is not None:
            return requests.runs_in_files(found, replace(shared, classes=classes), staging())
    return []


def _model(suggestion: Suggestion) -> Run | None:
    sure = suggestion.likely[0] if len(suggestion.likely) == 1 else None
    name = st.selectbox(
        "Parametrisation",
        suggestion.fitting,
        index=suggestion.fitting.index(sure) if sure else None,
        format_func=lambda name: PARAMETRISATIONS[name].title,
        placeholder="Choose the one that the model was trained with",
        help="How the scores become a confidence for each node.",
    )
    advice = f"That suggests **{PARAMETRISATIONS[sure].title}**: check that it is right." if sure else ""
    st.caption(f"{suggestion.reason} {advice}")
    if name is None:
        return None
    st.caption(PARAMETRISATIONS[name].help)
    return Run(title="", parametrisation=name, temperature=temperature_input(1.0, "temperature"))


def temperature_input(value: float, key: str) -> float:
    return st.number_input(
        "Temperature", value=float(value), step=0.5, format="%g", key=key, help="Divides the logits."
    )


def _split_input(manifest: Manifest | None) -> str:
    present = [split.title for split in manifest.splits.values()] if manifest else []
    title = st.selectbox(
        "Split",
        present or ["Test", "Validation"],
        accept_new_options=True,
        help="A set of labelled examples. Type a name to start a new one.",
    )
    return title or next(iter(present), "Test")


def saved_step(folder: Folder, manifest: Manifest | None) -> Addition:
    """For files that hold their own tree and labels."""
    inputs, details = _step()
    with inputs:
        about = "What `Evaluation.save` writes: the result of an Accumulator, with its tree and labels."
        sources = files_input("Saved runs", "saved runs", about, several=True)
        st.caption(about)
    with details:
        title = _split_input(manifest)
    entries = requests.score_entries(sources, folder, shards=False)
    runs = requests.runs_in_files(entries, Run(title="", parametrisation=""), staging())
    return Addition(Split(title=title), runs, are_saved=True)


def labels_step(manifest: Manifest | None) -> Split:
    inputs, details = _step()
    with details:
        title = _split_input(manifest)
        if manifest and manifest.split_named(title) in manifest.splits:
            st.caption("This split has its labels already. For scores on other examples, type a new name.")
        labels_as = LABEL_READINGS[st.selectbox("Whole numbers are", LABEL_READINGS, key="labels as")]
        unseen = st.checkbox(
            "The true classes are not in the tree",
            help="Each label is the nearest ancestor of an unseen class, so an answer below it is wrong.",
        )
    with inputs:
        labels = file_input(
            "Labels",
            "labels",
            "Positions, ids, names, paths or one-hot rows. A label column beside the scores serves too.",
            paste="owl\ncat\nowl",
        )
        with st.expander("Table of examples"):
            examples = file_input("Examples", "examples", "Optional: ids, text, image paths and groups.")
    return Split(title=title, labels=labels, labels_as=labels_as, examples=examples, unseen=unseen)
