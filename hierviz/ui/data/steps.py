"""The steps of an import. Each has its inputs on the left, and what was understood on the right."""

from contextlib import suppress
from dataclasses import replace
from typing import get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.core.columns import siblings_together
from hierviz.core.graph import SeveralParents
from hierviz.core.kinds import parametrisation_named
from hierviz.core.reading import Reading
from hierviz.errors import InputError, counted
from hierviz.evaluation.suggestions import Suggestion, suggest
from hierviz.io.class_lists import load_classes
from hierviz.io.hierarchies import FORMATS
from hierviz.matching.integers import LabelsAs
from hierviz.project import requests
from hierviz.project.folder import Folder
from hierviz.project.loading import lacks_labels
from hierviz.project.manifest import FileKind, HierarchyEntry, Manifest, Run, Split
from hierviz.project.requests import Addition
from hierviz.project.sources import ScoreFile, load_class_set, load_taxonomy, stated_class_set
from hierviz.ui.data.files import file_input, files_input, staging
from hierviz.ui.data.reading import File, show_reading
from hierviz.ui.data.views import show_content, show_nodes, show_tree
from hierviz.ui.messages import plain, show_warnings, showing_errors

LABEL_READINGS: dict[str, LabelsAs | None] = {
    "Whichever fits": None,
    "Positions among the classes": "positions",
    "Ids of nodes": "ids",
}
STEP_HELP = "For a checkpoint: its step or epoch. The runs of a group are then a series along the step."


def _step() -> tuple[DeltaGenerator, DeltaGenerator]:
    inputs, understood = st.container(border=True).columns([3, 2], gap="medium")
    return inputs, understood


def hierarchy_step(folder: Folder) -> HierarchyEntry | None:
    inputs, understood = _step()
    with inputs:
        path = file_input(
            "Hierarchy",
            "hierarchy",
            "\n".join(f"- **{known.title}**: {plain(known.help)}" for known in FORMATS.values()),
            paste="animal > bird > owl\nanimal > bird > jay\nanimal > cat",
        )
        rows = st.container()
        with st.expander("Display names, and several parents"):
            names = file_input(
                "Display names", "names", "Optional: an id and its name on each line, or JSON."
            )
            several = st.radio(
                "A node with several parents keeps",
                get_args(SeveralParents),
                format_func=lambda rule: "none: stop" if rule == "error" else f"the {rule}",
                horizontal=True,
            )
    if path is None:
        understood.caption(
            "The tree of classes: edges, paths, a column for each rank, codes, JSON, YAML, Newick, indented "
            "text and more. It may have more classes than the model."
        )
        return None
    entry = HierarchyEntry(path=path, names=names, several_parents=several)
    with rows:
        show_staged_reading(File(folder, entry, "hierarchy", path), [path])
    with understood, showing_errors():
        show_tree(load_taxonomy(folder, entry))
        return entry
    return None


def show_staged_reading(file: File, entries: list[str]) -> None:
    """What the user states of the one file holds for all of the `entries`."""

    def state(reading: Reading) -> None:
        staging().readings |= {file.folder.key_of(file.kind, entry): reading for entry in entries}

    show_reading(file, state)


def _read_beside(
    folder: Folder,
    hierarchy: HierarchyEntry | None,
    kind: FileKind,
    entry: str | None,
    rows: DeltaGenerator,
    understood: DeltaGenerator,
) -> None:
    if hierarchy is not None and entry is not None:
        file = File(folder, hierarchy, kind, entry)
        with rows:
            show_staged_reading(file, [entry])
        # Whatever is wrong with it is shown when the runs are checked.
        with understood, suppress(InputError):
            show_content(file.content(), load_taxonomy(folder, hierarchy))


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
        rows = st.container()
        classes = file_input(
            "Class list",
            "classes",
            "The node of each column, in order: text, JSON or a table. A header with class names serves too.",
            paste="owl\njay\ncat",
        )
        class_rows = st.container()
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
        has_class_list, listed = by_parent or classes is not None, classes
        if by_parent:
            classes = staging().classes(siblings_together(load_class_set(folder, hierarchy).tree))
        if shards and len(sources) > 1:
            sources = [staging().shards(sources)]
        found = requests.score_entries(sources, folder, shards=shards)
        with rows:
            show_staged_reading(File(folder, hierarchy, "scores", found[0], has_class_list), found)
        if listed is not None:
            with class_rows:
                show_staged_reading(File(folder, hierarchy, "classes", listed), [listed])
        scores = ScoreFile(folder, hierarchy, found[0], has_class_list).open()
        size = f"{counted(len(scores), 'row')} and {counted(scores.shape[1], 'column')}"
        if len(found) > 1:
            size = f"the first has {size}"
        st.markdown(f"**{counted(len(found), 'run')}**: {size}")
        class_list = None if classes is None else load_classes(folder.source("classes", classes), taxonomy)
        show_nodes("Class", scores.classes or (class_list.names if class_list else ()), taxonomy)
        show_warnings([*scores.warnings, *(class_list.warnings if class_list else ())])
        labels_as = LABEL_READINGS.get(st.session_state.get("labels as", ""))
        suggestion = suggest(taxonomy, scores, class_list, stated_class_set(folder, hierarchy), labels_as)
        if (shared := _model(suggestion)) is not None:
            return requests.runs_in_files(found, replace(shared, classes=classes), staging())
    return []


def _model(suggestion: Suggestion) -> Run | None:
    sure = suggestion.likely[0] if len(suggestion.likely) == 1 else None
    name = st.selectbox(
        "Parametrisation",
        suggestion.fitting,
        index=suggestion.fitting.index(sure) if sure else None,
        format_func=lambda name: parametrisation_named(name).title,
        placeholder="Choose the one that the model was trained with",
        help="How the scores become a confidence for each node.",
    )
    advice = f"That suggests **{parametrisation_named(sure).title}**: check that it is right." if sure else ""
    st.caption(f"{suggestion.reason} {advice}")
    if name is None:
        return None
    st.caption(plain(parametrisation_named(name).help))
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
        help="A set of examples, with labels or without. Type a name to start a new one.",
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


def labels_step(folder: Folder, hierarchy: HierarchyEntry | None, manifest: Manifest | None) -> Split:
    inputs, details = _step()
    with details:
        title = _split_input(manifest)
        if manifest and (name := manifest.split_named(title)) in manifest.splits:
            has = "no labels yet" if lacks_labels(folder, manifest, name) else "its labels already"
            st.caption(f"This split has {has}. For scores on other examples, type a new name.")
        labels_as = LABEL_READINGS[st.selectbox("Whole numbers are", LABEL_READINGS, key="labels as")]
        unseen = st.checkbox(
            "The true classes are not in the tree",
            help="Each label is the nearest ancestor of an unseen class, so an answer below it is wrong.",
        )
    with inputs:
        labels = file_input(
            "Labels",
            "labels",
            "Positions, ids, names, paths or one-hot rows. A label column beside the scores serves too. "
            "With none, the pages show what is answered, and not whether that is right.",
            paste="owl\ncat\nowl",
        )
        _read_beside(folder, hierarchy, "labels", labels, st.container(), details)
        with st.expander("Table of examples"):
            examples = file_input("Examples", "examples", "Optional: ids, text, image paths and groups.")
            _read_beside(folder, hierarchy, "examples", examples, st.container(), details)
    return Split(title=title, labels=labels, labels_as=labels_as, examples=examples, unseen=unseen)
