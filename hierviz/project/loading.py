"""Finding a project's run on a split, with the one meaning that the split's labels have."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hierviz.core.readout import ClassOrder
from hierviz.errors import InputError, quoted
from hierviz.evaluation.order_checks import NEAR_CHANCE
from hierviz.project.combined import CombinedRun
from hierviz.project.folder import Folder
from hierviz.project.manifest import Manifest
from hierviz.project.runs import RunOnSplit
from hierviz.project.saved import SavedRun
from hierviz.project.scored import ScoredRun
from hierviz.project.sources import (
    HeadOnFeatures,
    ScoreFile,
    features_have_labels,
    has_own_labels,
    hierarchy_key,
    load_order,
    load_taxonomy,
    open_examples,
    open_labels,
)


def run_on_split(folder: Folder, manifest: Manifest, run: str, split: str | None = None) -> RunOnSplit:
    """Without a split, it is the first that the run has scores for, and by preference one with labels."""
    if not split:
        entry = manifest.run(run)
        if not (splits := manifest.splits_of(run) or [*entry.scores, *entry.fronts]):
            if entry.members:
                raise InputError("The run's members have no split in common. Add their scores for one.")
            raise InputError("The run has a head, but no split has features. Add `features` to one.")
        split = first_labelled(folder, manifest, splits)
    if members := manifest.run(run).members:
        if run not in manifest.runs_on(split):
            lacking = next(name for name in members if name not in manifest.scored_on(split))
            raise InputError(
                f"The member {quoted(manifest.runs[lacking].title)} has no scores for the split "
                f"{quoted(split)}. Add them first."
            )
        sources = [run_on_split(folder, manifest, member, split) for member in members]
        return CombinedRun.of(sources, **_placed(folder, manifest, run, split))
    source = as_listed(folder, manifest, run, split)
    if not isinstance(source, ScoredRun) or (order := _shared_order(folder, manifest, split)) is None:
        return source
    # Columns in an assumed order keep the labels in step with them, and the result is marked.
    with suppress(InputError):
        if source.readout().order_assumed:
            return source
    return replace(source, label_order=order)


def _placed(folder: Folder, manifest: Manifest, name: str, split_name: str) -> dict[str, Any]:
    """What every kind of `RunOnSplit` is made with."""
    return {
        "folder": folder,
        "hierarchy": manifest.hierarchy,
        "split_name": split_name,
        "run": manifest.run(name),
        "split": manifest.split(split_name),
        "is_training_data": manifest.is_training_data(name, split_name),
    }


def as_listed(folder: Folder, manifest: Manifest, name: str, split_name: str) -> RunOnSplit:
    """From the run's and the split's own entries alone. `run_on_split` minds other runs too."""
    run, split, tree = manifest.run(name), manifest.split(split_name), manifest.hierarchy
    shared = _placed(folder, manifest, name, split_name)
    if split_name in run.scores:
        return ScoredRun(
            scores=ScoreFile(folder, tree, run.scores[split_name], run.classes is not None), **shared
        )
    if split_name in run.fronts:
        return SavedRun(**shared)
    if run.head is None or split.features is None:
        raise InputError(f"The run has no scores for the split {split_name!r}. Add them first.")
    return ScoredRun(scores=HeadOnFeatures(folder, tree, run.head, split.features), **shared)


def lacks_labels(folder: Folder, manifest: Manifest, name: str) -> bool:
    """Whether the split is known to have none. One whose files can't be read is broken instead."""
    found = []
    with suppress(InputError):
        split = manifest.split(name)
        if has_own_labels(folder, manifest.hierarchy, split):
            return False
        if split.features is not None:
            found.append(features_have_labels(folder, manifest.hierarchy, split))
        for run in manifest.own_runs_on(name):
            if any(found):
                break
            with suppress(InputError):
                found.append(as_listed(folder, manifest, run, name).has_labels())
    return bool(found) and not any(found)


def first_labelled(folder: Folder, manifest: Manifest, splits: Sequence[str]) -> str:
    """The default where labels are needed. If none of these splits has any, it is the first."""
    if len(splits) == 1:
        return splits[0]
    return next((split for split in splits if not lacks_labels(folder, manifest, split)), splits[0])


def unlike_runs(manifest: Manifest, split: str) -> list[str]:
    """The split's runs, less any that is sure to have an earlier one's order of classes."""
    kinds: dict[Hashable, str] = {}
    for name in manifest.own_runs_on(split):
        run = manifest.runs[name]
        scores = run.scores.get(split) or run.fronts.get(split, "")
        # Only a .npy file is sure to have no header.
        columns = run.classes or scores.endswith(".npy") or scores
        kinds.setdefault((columns, run.order, run.parametrisation, split in run.fronts), name)
    return list(kinds.values())


def scored_runs(
    folder: Folder, manifest: Manifest, split: str, names: list[str] | None = None
) -> Iterator[tuple[str, ScoredRun]]:
    """The split's runs, or these of them, whose scores can be opened and matched."""
    for name in manifest.own_runs_on(split) if names is None else names:
        with suppress(InputError):
            if isinstance(source := run_on_split(folder, manifest, name, split), ScoredRun):
                source.readout()
                yield name, source


def stated_order(folder: Folder, manifest: Manifest, split: str) -> ClassOrder | None:
    """What the split's labels are known to be positions in."""
    if (listed := manifest.splits[split].classes) is not None:
        return load_order(folder, manifest.hierarchy, listed)
    for _, source in scored_runs(folder, manifest, split, unlike_runs(manifest, split)):
        with suppress(InputError):
            if (order := source.labels().order) is None or not order.assumed:
                return order
    return None


def is_near_chance(source: RunOnSplit) -> bool:
    return any(note.code == NEAR_CHANCE for note in source.evaluation(on_disk=False).warnings)


def _shared_order(folder: Folder, manifest: Manifest, split: str) -> ClassOrder | None:
    """For whole-number labels with no class list, whose runs differ in their order. Otherwise None.

    The labels then follow the first run that names its columns and does better than chance with them, or
    else the first run. A project stores that list as soon as it is known, so this is rarely needed.
    """
    entry, memo = manifest.splits[split], folder.memory.inputs
    labels = entry.labels or entry.examples
    if entry.classes is not None or labels is None:
        return None
    if len(names := unlike_runs(manifest, split)) < 2:
        return None

    def are_numbers() -> bool:
        taxonomy = load_taxonomy(folder, manifest.hierarchy)
        given = (
            open_labels(folder, labels, taxonomy)
            if entry.labels
            else open_examples(folder, labels, taxonomy).labels
        )
        return given is not None and (given.values.dtype != object or entry.labels_as == "positions")

    with suppress(InputError):
        key = hierarchy_key(folder, manifest.hierarchy), labels, entry.labels_as, folder.state([labels])
        if not memo.get("numbers", key, are_numbers, keep=16):
            return None
    orders = []
    for source in (as_listed(folder, manifest, name, split) for name in names):
        with suppress(InputError):
            if isinstance(source, ScoredRun) and (order := source.readout().label_order):
                orders.append((order, source))
    if len({order.ids for order, _ in orders}) < 2:
        return None
    for order, source in orders:
        with suppress(InputError):
            if not order.assumed and not is_near_chance(source):
                return order
    return orders[0][0]
