"""A project's files, opened. What is read is kept until its file or its entry changes."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pandas as pd

from hierviz.core.allowed import EVERYWHERE
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of, named_nodes
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import Reading
from hierviz.core.readout import ClassOrder
from hierviz.errors import InputError
from hierviz.io.class_lists import load_classes
from hierviz.io.examples import column_names, load_examples
from hierviz.io.features import load_features
from hierviz.io.hierarchies import load_hierarchy
from hierviz.io.labels import load_labels
from hierviz.io.records import ClassList, Examples, Labels, Scores
from hierviz.io.scores import load_scores
from hierviz.io.stating import Stated
from hierviz.matching.rows import Rows, ids_serve, with_table
from hierviz.notes import as_notes
from hierviz.project import format_1
from hierviz.project.folder import Folder
from hierviz.project.heads import head_scores
from hierviz.project.locations import MANIFEST
from hierviz.project.manifest import FileKind, HierarchyEntry, Run, Split


def hierarchy_key(folder: Folder, entry: HierarchyEntry) -> Hashable:
    return repr(entry), folder.state([entry.path, entry.names, entry.class_set])


def load_taxonomy(folder: Folder, entry: HierarchyEntry) -> Hierarchy:
    """The whole hierarchy, before any cut."""

    def load() -> Hierarchy:
        path, reading = folder.locate(entry.path), folder.stated_reading("hierarchy", entry.path)
        # These three were stated by hand since a whole reading was stored, and so replace it.
        if reading.format and (entry.format or entry.columns or entry.separator):
            reading = Reading()
        with blaming_reading(folder, "hierarchy", entry.path):
            tree = load_hierarchy(
                Stated(path, reading),
                format=entry.format,
                columns=entry.columns,
                separator=entry.separator,
                names=folder.source("names", entry.names),
                several_parents=entry.several_parents,
            )
        return format_1.taxonomy(folder, entry, tree)

    return folder.memory.inputs.get(
        Hierarchy, hierarchy_key(folder, replace(entry, class_set=None)), load, keep=4
    )


@contextmanager
def blaming_reading(folder: Folder, kind: FileKind, entry: str) -> Iterator[None]:
    """A file that has been replaced may no longer fit the reading that was stored for it."""
    try:
        yield
    except InputError as error:
        if folder.key_of(kind, entry) in folder.stated or folder.stated_reading(kind, entry) == Reading():
            raise
        raise InputError(
            f"{error} If the file's layout has changed, so must its reading: use the Data page's Files tab, "
            f"or remove it from [readings] in {MANIFEST}."
        ) from None


def open_labels(folder: Folder, entry: str | None, taxonomy: Hierarchy) -> Labels | None:
    if entry is None:
        return None
    source = folder.source("labels", entry)
    with blaming_reading(folder, "labels", entry):
        return load_labels(source, taxonomy)


def open_examples(folder: Folder, entry: str, taxonomy: Hierarchy) -> Examples:
    key = taxonomy, entry, folder.state([entry])
    return folder.memory.inputs.get(
        "examples", key, lambda: load_examples(folder.source("examples", entry), taxonomy)
    )


def example_columns(folder: Folder, hierarchy: HierarchyEntry, entry: str) -> list[str]:
    """Those that rows can be grouped by."""
    taxonomy = load_taxonomy(folder, hierarchy)
    return folder.memory.inputs.get(
        example_columns,
        (taxonomy, entry, folder.state([entry])),
        lambda: column_names(open_examples(folder, entry, taxonomy).table),
        keep=64,
    )


def has_own_labels(folder: Folder, hierarchy: HierarchyEntry, split: Split) -> bool:
    """Whether its file of labels has any, or else its table of examples. Others may stand beside scores."""

    def find() -> bool:
        taxonomy = load_taxonomy(folder, hierarchy)
        if split.labels is None and split.examples is not None:
            return _has_any(open_examples(folder, split.examples, taxonomy).labels)
        return _has_any(open_labels(folder, split.labels, taxonomy))

    state = folder.state([split.labels or split.examples])
    key = hierarchy_key(folder, hierarchy), split.labels, split.examples, state
    return folder.memory.inputs.get(has_own_labels, key, find, keep=64)


def features_have_labels(folder: Folder, hierarchy: HierarchyEntry, split: Split) -> bool:
    if has_own_labels(folder, hierarchy, split):
        return True
    features = open_features(folder, str(split.features), load_taxonomy(folder, hierarchy))
    return split.labels is None and features.labels is not None


def allowed_source(folder: Folder, run: Run) -> object:
    """The run's allowed classes as their reader takes them."""
    lists = run.allowed_lists() | {
        site: folder.source("allowed", entry) for site, entry in run.allowed_files().items()
    }
    return lists if isinstance(run.allowed, dict) else lists.get(EVERYWHERE)


def _has_any(labels: Labels | None) -> bool:
    return labels is not None and (labels.missing is None or not labels.missing.all())


def _without_blank_labels(matrix: Scores) -> Scores:
    """A label column that is all blank must not stand in the way of labels from elsewhere."""
    return matrix if _has_any(matrix.labels) else replace(matrix, labels=None)


def _load_list(folder: Folder, entry: str, taxonomy: Hierarchy) -> ClassList:
    """The class set, or a split's class list."""
    listed = load_classes(folder.source("classes", entry), taxonomy)
    return format_1.whole_names(folder, entry, listed, taxonomy)


def load_class_set(folder: Folder, entry: HierarchyEntry) -> ClassSet:
    """All of the hierarchy, if the project states none."""

    def load() -> ClassSet:
        taxonomy = load_taxonomy(folder, entry)
        if entry.class_set is None:
            return ClassSet(taxonomy)
        names = _load_list(folder, entry.class_set, taxonomy).names
        # What a misreading took for a class may be no node at all.
        if any(note.code == format_1.READ_DIFFERENTLY for note in as_notes(taxonomy.warnings)):
            names = tuple(filter(taxonomy.lookup.all, names)) or ids_of(taxonomy, taxonomy.leaves)
        return ClassSet(taxonomy, named_nodes(taxonomy, names))

    return folder.memory.inputs.get(ClassSet, hierarchy_key(folder, entry), load, keep=4)


def stated_class_set(folder: Folder, entry: HierarchyEntry) -> ClassSet | None:
    """Without one, each run cuts the hierarchy down to its own classes."""
    return None if entry.class_set is None else load_class_set(folder, entry)


def load_order(folder: Folder, hierarchy: HierarchyEntry, entry: str) -> ClassOrder:
    taxonomy = load_taxonomy(folder, hierarchy)
    listed = _load_list(folder, entry, taxonomy)
    return ClassOrder(ids_of(taxonomy, named_nodes(taxonomy, listed.names)), first=listed.reading.first or 0)


def open_features(folder: Folder, entry: str, taxonomy: Hierarchy) -> Scores:
    def load() -> Scores:
        return _without_blank_labels(load_features(folder.source("features", entry), taxonomy))

    return folder.memory.inputs.get("features", (taxonomy, entry, folder.state([entry])), load, keep=3)


@dataclass(frozen=True)
class ScoreFile:
    folder: Folder
    hierarchy: HierarchyEntry
    entry: str
    has_class_list: bool = False

    def entries(self) -> list[str]:
        return [self.entry]

    def _key(self) -> Hashable:
        return (
            load_taxonomy(self.folder, self.hierarchy),
            self.entry,
            self.folder.state([self.entry]),
            self.has_class_list,
        )

    def reading(self) -> Reading:
        return self.folder.memory.inputs.get("reading", self._key(), lambda: self.open().reading, keep=1024)

    def open(self) -> Scores:
        folder = self.folder

        def load() -> Scores:
            source, taxonomy = folder.source("scores", self.entry), load_taxonomy(folder, self.hierarchy)
            with blaming_reading(folder, "scores", self.entry):
                scores = load_scores(source, taxonomy, has_class_list=self.has_class_list)
            notes = format_1.score_notes(scores) if folder.predates_readings("scores", self.entry) else []
            return replace(_without_blank_labels(scores), warnings=(*scores.warnings, *notes))

        # Only the latest is kept, as some formats are held whole in memory.
        return folder.memory.inputs.get(Scores, self._key(), load)


@dataclass(frozen=True)
class HeadOnFeatures:
    folder: Folder
    hierarchy: HierarchyEntry
    head: str
    features: str

    def entries(self) -> list[str]:
        return [self.head, self.features]

    def open(self) -> Scores:
        features = open_features(self.folder, self.features, load_taxonomy(self.folder, self.hierarchy))
        return head_scores(self.folder.locate(self.head), features)


@dataclass(frozen=True)
class ExampleFile:
    folder: Folder
    hierarchy: HierarchyEntry
    entry: str
    state: Hashable
    """Of the file when the run was evaluated."""
    may_count_rows: bool
    """Whether ids may be no more than row numbers, as those of a saved run may."""

    def table_for(self, rows: Rows) -> pd.DataFrame:
        folder, taxonomy = self.folder, load_taxonomy(self.folder, self.hierarchy)
        if folder.state([self.entry]) != self.state:
            raise InputError("The project's files have changed since this was evaluated. Evaluate again.")
        examples = open_examples(folder, self.entry, taxonomy)
        if self.may_count_rows and not ids_serve(rows, examples.ids):
            rows = replace(rows, ids=None)
        return with_table(rows, examples)[1]
