"""Giving a project's splits their features."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, warn_of
from hierviz.io.features import load_features
from hierviz.matching.integers import LabelsAs
from hierviz.project import requests
from hierviz.project.importing import commit
from hierviz.project.project import Project, checked_project
from hierviz.project.requests import Addition, Request
from hierviz.project.staging import Staging


def add_features(
    project: Project,
    features: Mapping[str, Any],
    labels: Mapping[str, Any] | None = None,
    *,
    hierarchy: Hierarchy | str | os.PathLike[str] | Mapping[str, Any] | None = None,
    classes: Any = None,
    labels_as: LabelsAs | None = None,
) -> list[str]:
    """Checks features and adds them to a project's splits. It starts the project if need be.

    Args:
        project: The project to add to.
        features: {split: array or path}, such as {"train": ..., "test": ...}, with a row for each example.
        labels: {split: labels or path}. A split needs none if it has them already, if they stand beside its
            features, or if heads are only to answer on it.
        hierarchy, labels_as: As in `Project.add_runs`.
        classes: The list that integer labels are positions in. A new project's hierarchy is cut down to it.

    Returns:
        The splits' names.

    >>> import numpy as np
    >>> features, labels = {"train": np.load("logits.npy")}, {"train": "labels.csv"}
    >>> hierviz.training.add_features(hierviz.Project("heads"), features, labels, hierarchy=tree)
    ['train']
    """
    labels = {} if labels is None else labels
    if not (isinstance(features, Mapping) and isinstance(labels, Mapping) and set(labels) <= set(features)):
        raise InputError('Give features and labels by split, each as in {"train": ..., "test": ...}.')
    with Staging() as staging:
        folder = checked_project(project)._folder.with_staging(staging)
        given = requests.hierarchy_entry(hierarchy, staging)
        tree = requests.taxonomy_for(folder, given)
        listed = requests.classes_entry(classes, staging, tree)
        splits = [
            replace(
                requests.split_entry(str(title), labels.get(title), labels_as, None, staging, tree),
                features=staging.entry(
                    "features", source, lambda one: staging.scores(load_features(one, tree), tree)
                ),
                classes=listed,
            )
            for title, source in features.items()
        ]
        plan = commit(folder, Request(list(map(Addition, splits)), staging, given))
    warn_of(plan.warnings())
    return [plan.manifest.split_named(split.title) for split in splits]
