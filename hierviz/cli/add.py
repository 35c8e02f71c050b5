"""`hierviz add`: runs into a project."""

import sys
from argparse import Namespace
from typing import Any

from hierviz.cli.flags import as_stated, hierarchy_settings, model_settings, refuse_flags
from hierviz.cli.terminal import progress_bar
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted
from hierviz.io.hierarchies import load_hierarchy
from hierviz.project.importing import are_saved_runs
from hierviz.project.locations import MANIFEST
from hierviz.project.project import Project
from hierviz.project.requests import NO_HIERARCHY, score_entries
from hierviz.project.run_names import step_words

_FOR_ANY_RUN = "split", "group", "seed", "step", "step_after"
_FOR_SCORES = [
    "parametrisation",
    "labels",
    "labels_as",
    "unseen",
    "classes",
    "siblings_together",
    "examples",
    "temperature",
    "allowed",
    "allowed_by",
    "pool_by",
    "shards",
    *(f"read_{kind}" for kind in ("scores", "labels", "classes", "examples", "allowed")),
]


def run(options: Namespace) -> None:
    project, hierarchy = Project(options.project), hierarchy_settings(options)
    entries = score_entries(options.scores, project._folder, shards=options.shards)
    if options.title is not None and len(entries) > 1:
        raise InputError(f"--title is for one run, but there are {len(entries)}. For shards, give --shards.")
    given = (
        as_stated(options, "scores", options.scores)
        if options.title is None
        else {options.title: as_stated(options, "scores", entries[0])}
    )
    shared: dict[str, Any] = {"hierarchy": hierarchy} | {
        name: getattr(options, name) for name in _FOR_ANY_RUN
    }
    present = project.runs if (project.folder / MANIFEST).exists() else {}
    if are_saved_runs(project._folder, entries):
        refuse_flags(
            options, ["add", "", ""], _FOR_SCORES, "is for scores. A saved run has its own settings."
        )
        added = project.add_evaluations(given, **shared)
    else:
        tree = _tree(project, hierarchy)
        settings = model_settings(options, tree, as_stated(options, "scores", entries[0]))
        with progress_bar("Checking") as progress:
            added = project.add_runs(given, shards=options.shards, progress=progress, **shared, **settings)

    titles = project.runs
    print(f"Added {counted(len(added), 'run')} to {options.project}" + (":" if added else "."))
    for name in added:
        print(f"  {titles[name]}" + (" (to the run of that title)" if name in present else ""))
    stepless = [titles[name] for name in added if project._manifest.runs[name].step is None]
    if stepless and (words := step_words(stepless)):
        print(
            f"If these are checkpoints, repeat this with --step-after {words[0]} to make them a series.",
            file=sys.stderr,
        )


def _tree(project: Project, hierarchy: dict[str, Any] | None) -> Hierarchy:
    if (project.folder / MANIFEST).exists():
        return project.tree
    if hierarchy is None:
        raise InputError(NO_HIERARCHY)
    return load_hierarchy(**hierarchy)
