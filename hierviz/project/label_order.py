"""Keeping one meaning for a split's whole-number labels, as runs come and their class lists are corrected.

Such labels are positions in a class list, which the split takes from the run that they came with. When a run
then states another order, either its columns are simply in another order or the split's list was wrong. The
scores nearly always show which: a model is right far more often with its labels in the right order.
"""

from contextlib import suppress
from dataclasses import replace

from hierviz.core.figures import leaf_is_correct
from hierviz.core.readout import ClassOrder
from hierviz.errors import InputError, quoted
from hierviz.notes import Note
from hierviz.project.editing import Draft
from hierviz.project.loading import is_near_chance, run_on_split, scored_runs, stated_order, unlike_runs
from hierviz.project.manifest import Manifest
from hierviz.project.scored import ScoredRun
from hierviz.project.sources import load_order

# A lead of three standard deviations in a sign test is no luck.
_CLEAR_LEAD = 3


def settle(draft: Draft, before: Manifest, name: str, split: str) -> None:
    """After this run has come to the split, or got a class list. It raises if the run doesn't fit."""
    source = run_on_split(draft.folder, draft.manifest, name, split)
    if not isinstance(source, ScoredRun) or (used := source.order_of_labels()) is None:
        return
    present, own = stated_order(draft.folder, before, split), source.readout().label_order
    assert own is not None
    if present is None:
        if not used.assumed:
            store(draft, split, used, source)
    elif own.assumed or own == present or not _labels_follow(draft, before, name, source, present):
        store(draft, split, present, source)
    else:
        store(draft, split, own, source, replacing=present)
        text = f"The labels of the split {quoted(source.split.title)} now follow this run's class list."
        draft.notes.append(Note("labels_follow", text).about(source.run.title))


def store(
    draft: Draft,
    split: str,
    order: ClassOrder,
    source: ScoredRun | None = None,
    replacing: ClassOrder | None = None,
) -> None:
    """Writes the order down for the split: in the run's own file if it can, so an edit corrects both."""
    entry = draft.manifest.splits[split]
    if entry.classes is not None and replacing is None:
        return
    listed = source.run.classes if source and source.readout().label_order == order else None
    if source and listed and load_order(draft.folder, source.hierarchy, listed) != order:
        # The list has inner nodes too. While all runs have one order, they can say it themselves.
        runs = scored_runs(draft.folder, draft.manifest, split, unlike_runs(draft.manifest, split))
        if entry.classes is None and all(run.readout().label_order == order for _, run in runs):
            return
        listed = None
    entry = replace(
        entry, classes=listed or draft.staging.classes(order.ids, order.first), labels_as="positions"
    )
    draft.manifest = draft.manifest.with_split(split, entry)
    follow_labels(draft, split, replacing)


def follow_labels(draft: Draft, split: str, replacing: ClassOrder | None = None) -> None:
    """Once a split has a class list or another, so have those of its runs whose order is only assumed."""
    if (order := stated_order(draft.folder, draft.manifest, split)) is not None:
        for name in draft.manifest.runs_on(split):
            with suppress(InputError):
                assume_order_of_labels(draft, name, split, order, replacing)


def assume_order_of_labels(
    draft: Draft, name: str, split: str, order: ClassOrder, replacing: ClassOrder | None = None
) -> None:
    """Unnamed columns more likely follow the labels' class list than the hierarchy's file."""
    source = run_on_split(draft.folder, draft.manifest, name, split)
    if not isinstance(source, ScoredRun) or not source._settings().kind.is_flat():
        return
    run = source.run
    if run.classes is None and run.order != "confirmed":
        scores, follows = source.scores.open(), True
        if scores.classes is not None or scores.shape[1] != len(order.ids):
            return
        with suppress(InputError):
            follows = source.readout().order_assumed
    else:
        follows = (
            run.order == "assumed" and replacing is not None and source.readout().columns == replacing.ids
        )
    if follows:
        listed = source.split.classes or draft.staging.classes(order.ids, order.first)
        draft.manifest = draft.manifest.with_run(name, replace(run, classes=listed, order="assumed"))


def _labels_follow(draft: Draft, before: Manifest, name: str, source: ScoredRun, present: ClassOrder) -> bool:
    earlier = dict(scored_runs(draft.folder, before, source.split_name))
    in_step = [
        other
        for other, run in earlier.items()
        if (order := run.readout().label_order) and order.ids == present.ids
    ]
    lead = _lead(source, present)
    if name in in_step:
        # Its list is being corrected. Where the scores can't tell, labels go with the run that brought them.
        return lead > 0 or (lead == 0 and name == in_step[0])
    # Another run overrules the split's list only if that suits none of the runs that have it.
    is_orphaned = not in_step and name not in earlier
    return lead > 0 and not is_orphaned and all(is_near_chance(earlier[other]) for other in in_step)


def _lead(source: ScoredRun, present: ClassOrder) -> int:
    """1 if the run is right clearly more often with the labels in its own order, −1 if less, else 0."""
    try:
        own, other = (
            leaf_is_correct(replace(source, label_order=order).evaluation(on_disk=False)._labelled)
            for order in (source.readout().label_order, present)
        )
    except InputError:
        # The labels count more classes than the run has.
        return -1
    gain, differing = float((own - other).sum()), float((own != other).sum())
    return 0 if abs(gain) <= _CLEAR_LEAD * differing**0.5 else 1 if gain > 0 else -1
