"""`hierviz add`: runs into a project."""

from argparse import Namespace

from hierviz.cli.flags import hierarchy_settings, model_settings
from hierviz.cli.terminal import no_parametrisation, progress_bar
from hierviz.errors import InputError, counted
from hierviz.io.hierarchies import load_hierarchy
from hierviz.project.folder import Folder
from hierviz.project.importing import NO_HIERARCHY
from hierviz.project.locations import MANIFEST
from hierviz.project.project import Project
from hierviz.project.requests import score_entries


def run(options: Namespace) -> None:
    project, hierarchy = Project(options.project), hierarchy_settings(options)
    if (project.folder / MANIFEST).exists():
        tree = project.tree
    elif hierarchy is not None:
        tree = load_hierarchy(**hierarchy)
    else:
        raise InputError(NO_HIERARCHY)
    settings = model_settings(options, tree)
    entries = score_entries(options.scores, Folder(project.folder), shards=options.shards)
    if options.parametrisation is None:
        raise no_parametrisation(tree, entries[0], settings)
    if options.title is not None and len(entries) > 1:
        raise InputError(f"--title is for one run, but there are {len(entries)}. For shards, give --shards.")

    with progress_bar("Checking", "runs") as progress:
        added = project.add_runs(
            options.scores if options.title is None else {options.title: entries[0]},
            hierarchy=hierarchy,
            split=options.split,
            group=options.group,
            seed=options.seed,
            shards=options.shards,
            progress=progress,
            **settings,
        )
    titles = project.runs
    print(f"Added {counted(len(added), 'run')} to {options.project}" + (":" if added else "."))
    for name in added:
        print(f"  {titles[name]}")
