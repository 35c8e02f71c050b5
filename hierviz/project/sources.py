"""A project's files, opened. What is read is kept until its file or its entry changes."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import pandas as pd

from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.readout import ClassOrder
from hierviz.errors import InputError
from hierviz.io.examples import load_examples
from hierviz.io.features import load_features
from hierviz.io.hierarchies import load_hierarchy
from hierviz.io.records import Scores
from hierviz.io.scores import load_scores
from hierviz.matching.columns import class_nodes
from hierviz.matching.rows import Rows, ids_serve, table_for
from hierviz.project.folder import Folder, Stamp
from hierviz.project.heads import head_scores
from hierviz.project.manifest import HierarchyEntry


def hierarchy_key(folder: Folder, entry: HierarchyEntry) -> Hashable:
    return repr(entry), folder.stamp([entry.path, entry.names, entry.class_set])


def load_taxonomy(folder: Folder, entry: HierarchyEntry) -> Hierarchy:
    """The whole hierarchy, before any cut."""

    def load() -> Hierarchy:
        return load_hierarchy(
            folder.locate(entry.path),
            format=entry.format,
            columns=entry.columns,
            separator=entry.separator,
            names=folder.locate_if_set(entry.names),
            several_parents=entry.several_parents,
        )

    return folder.memory.inputs.get(
        Hierarchy, hierarchy_key(folder, replace(entry, class_set=None)), load, keep=4
    )


def load_class_set(folder: Folder, entry: HierarchyEntry) -> ClassSet:
    """All of the hierarchy, if the project states none."""

    def load() -> ClassSet:
        taxonomy, path = load_taxonomy(folder, entry), folder.locate_if_set(entry.class_set)
        return ClassSet(taxonomy, None if path is None else class_nodes(taxonomy, path))

    return folder.memory.inputs.get(ClassSet, hierarchy_key(folder, entry), load, keep=4)


def stated_class_set(folder: Folder, entry: HierarchyEntry) -> ClassSet | None:
    """Without one, each run cuts the hierarchy down to its own classes."""
    return None if entry.class_set is None else load_class_set(folder, entry)


def load_order(folder: Folder, hierarchy: HierarchyEntry, entry: str) -> ClassOrder:
    taxonomy = load_taxonomy(folder, hierarchy)
    return ClassOrder(ids_of(taxonomy, class_nodes(taxonomy, folder.locate(entry))))


def open_features(folder: Folder, entry: str, taxonomy: Hierarchy) -> Scores:
    key = taxonomy, entry, folder.stamp([entry])
    return folder.memory.inputs.get(
        "features", key, lambda: load_features(folder.locate(entry), taxonomy), keep=3
    )


@dataclass(frozen=True)
class ScoreFile:
    folder: Folder
    hierarchy: HierarchyEntry
    entry: str

    def entries(self) -> list[str]:
        return [self.entry]

    def open(self) -> Scores:
        folder, taxonomy = self.folder, load_taxonomy(self.folder, self.hierarchy)
        key = taxonomy, self.entry, folder.stamp([self.entry])
        # Only the latest is kept, as some formats are held whole in memory.
        return folder.memory.inputs.get(Scores, key, lambda: load_scores(folder.locate(self.entry), taxonomy))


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
    stamp: Stamp
    """Of the file when the run was evaluated."""
    may_count_rows: bool
    """Whether ids may be no more than row numbers, as those of a saved run may."""

    def table_for(self, rows: Rows) -> pd.DataFrame:
        folder, taxonomy = self.folder, load_taxonomy(self.folder, self.hierarchy)
        if folder.stamp([self.entry]) != self.stamp:
            raise InputError("The project's files have changed since this was evaluated. Evaluate again.")
        examples = folder.memory.inputs.get(
            "examples",
            (taxonomy, self.entry, self.stamp),
            lambda: load_examples(folder.locate(self.entry), taxonomy),
        )
        if self.may_count_rows and not ids_serve(rows, examples.ids):
            rows = replace(rows, ids=None)
        return table_for(rows, examples)
