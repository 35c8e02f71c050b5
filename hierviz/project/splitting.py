"""What an import does to a split. Given labels are never passed over in silence, and never change a run."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from hierviz.core.class_set import ClassSet
from hierviz.core.readout import ClassOrder
from hierviz.errors import InputError, quoted
from hierviz.io.labels import load_labels
from hierviz.matching.labels import LabelMatch, match_labels
from hierviz.matching.rows import Rows
from hierviz.project.editing import Draft
from hierviz.project.features import split_features
from hierviz.project.fitting import check_still_fit, fitting_runs
from hierviz.project.label_order import follow_labels, store
from hierviz.project.loading import lacks_labels, run_on_split, scored_runs, stated_order
from hierviz.project.manifest import Split
from hierviz.project.saved import SavedRun
from hierviz.project.scored import ScoredRun
from hierviz.project.sources import has_own_labels, load_order, load_taxonomy, open_examples


def merge_split(draft: Draft, name: str, given: Split) -> None:
    """A split that nothing uses takes what is given. Any other only gains what it lacks."""
    before = draft.manifest
    if name not in before.splits | before.broken_splits:
        draft.manifest = before.with_split(name, given)
        return
    present, runs = before.split(name), [before.runs[run] for run in before.runs_on(name)]
    if lacks_labels(draft.folder, before, name):
        _check_same_features(draft, present, given)
        _check_same_table(draft, present, given)
        set_labels(draft, name, given)
        return
    if given.unseen and not present.unseen and (runs or present.features):
        raise InputError(f"The labels of the split {quoted(present.title)} are not unseen. Name a new split.")
    stated = {key: value for key, value in vars(given).items() if value and key != "title"}
    # Saved evaluations have their own labels. A broken run may need the split's once it is mended.
    is_used = not all(_brings_labels(draft, run, name) for run in before.runs_on(name))
    is_used |= bool(before.broken_runs and (present.labels or present.examples))
    is_used |= present.features is not None and given.features is None
    if not is_used:
        starts_over = not runs and given.features is None and (given.labels or given.examples)
        merged = replace(
            Split(title=present.title, images=present.images) if starts_over else present, **stated
        )
        draft.manifest = before.with_split(name, merged)
        return

    _check_same_features(draft, present, given)
    # Scores find their labels as the split's other runs do. Features may need them given.
    wanted = ("features", "examples", "labels", "labels_as") if given.features else ("examples",)
    merged = replace(
        present, **{key: stated[key] for key in wanted if key in stated and getattr(present, key) is None}
    )
    if given.classes and not (present.classes and _is_same_list(draft, present.classes, given.classes)):
        merged = replace(merged, classes=given.classes)
    if merged != present:
        draft.manifest = before.with_split(name, merged)
        for run, source in scored_runs(draft.folder, before, name):
            _check_unchanged(source, run_on_split(draft.folder, draft.manifest, run, name))
        follow_labels(draft, name)


def _brings_labels(draft: Draft, run: str, split: str) -> bool:
    with suppress(InputError):
        source = run_on_split(draft.folder, draft.manifest, run, split)
        return isinstance(source, SavedRun) and source.brings_labels()
    return split in draft.manifest.runs[run].fronts


def _check_same_features(draft: Draft, present: Split, given: Split) -> None:
    if (
        present.features
        and given.features
        and not draft.folder.is_same_content(present.features, given.features)
    ):
        raise InputError(
            f"The split {quoted(present.title)} has other features, and runs that use it. "
            "Name a new split, or start a new project."
        )


def _check_same_table(draft: Draft, present: Split, given: Split) -> None:
    """With no labels to compare, only the tables show that these are other examples."""
    if present.examples and given.examples:
        taxonomy = load_taxonomy(draft.folder, draft.manifest.hierarchy)
        old, new = (open_examples(draft.folder, str(one.examples), taxonomy) for one in (present, given))
        if not old.table.equals(new.table):
            raise InputError(
                f"The split {quoted(present.title)} already has another table of examples. Name a new split. "
                "To replace the table, use the Data page's Project tab or `Project.update_split`."
            )


def set_labels(draft: Draft, name: str, given: Split) -> None:
    """The split takes the labels and the table of examples that are given. Its runs must fit them."""
    folder, before = draft.folder, draft.manifest
    stated = {key: value for key, value in vars(given).items() if value and key != "title"}
    merged = replace(before.splits[name], **stated)
    if given.labels is not None:
        merged = replace(merged, labels_as=given.labels_as)
    elif given.examples is not None and not has_own_labels(folder, before.hierarchy, merged):
        # A file of blanks would hide the labels of the new table.
        merged = replace(merged, labels=None)
    if merged == before.splits[name]:
        return
    working = fitting_runs(draft, [name])
    draft.manifest = before.with_split(name, merged)
    follow_labels(draft, name)
    if order := stated_order(folder, draft.manifest, name):
        store(draft, name, order)
    check_still_fit(draft, working, f"what is given for the split {quoted(merged.title)}")
    if merged.features is not None:
        split_features(folder, draft.manifest, name)


def _is_same_list(draft: Draft, first: str, second: str) -> bool:
    one, other = (load_order(draft.folder, draft.manifest.hierarchy, entry) for entry in (first, second))
    return one == other


def _check_unchanged(before: ScoredRun, after: object) -> None:
    """Labels whose order was only assumed may be given one."""
    assert isinstance(after, ScoredRun)
    try:
        old = before.labels()
    except InputError:
        return
    new = after.labels()
    if not (_are_same(old, new) or (old.order_assumed and _are_same_positions(old, new))):
        raise InputError(
            f"The split {quoted(before.split.title)} already has other labels, classes or examples, and "
            f"these would change {quoted(before.run.title)}. Leave them out, or name a new split. To correct "
            "the split's class list, use the Data page's Project tab or `Project.update_split`."
        )


def check_given_labels(
    draft: Draft,
    name: str,
    given: Split,
    rows: Rows,
    class_set: ClassSet,
    own: ClassOrder | None,
    used: LabelMatch,
) -> None:
    """`used` is the split's labels for some new rows. Given positions may be in their `own` order too."""
    folder, split = draft.folder, draft.manifest.splits[name]
    entries = given.labels or split.labels, given.examples or split.examples
    if entries == (split.labels, split.examples):
        return
    path, examples = folder.source("labels", entries[0]), folder.source("examples", entries[1])
    labels = None if path is None else load_labels(path, class_set.taxonomy)
    # What the split says of its own numbers doesn't hold for a file of names.
    is_text = given.labels is not None and labels is not None and labels.values.dtype == object
    labels_as = given.labels_as or (None if is_text else split.labels_as)
    for order in dict.fromkeys([used.order or own, own]):
        if _are_same(
            used, match_labels(rows, class_set, order, labels, examples=examples, labels_as=labels_as)
        ):
            return
    cure = "Leave the labels out to use those, or name a new split (--split)."
    if used.order_assumed:
        cure = f"They are numbers in an assumed order, so first give its runs their class lists. {cure}"
    raise InputError(f"The split {quoted(split.title)} already has other labels. {cure}")


def _are_same(first: LabelMatch, second: LabelMatch) -> bool:
    return np.array_equal(first.places, second.places) and np.array_equal(first.nodes, second.nodes)


def _are_same_positions(first: LabelMatch, second: LabelMatch) -> bool:
    return np.array_equal(first.places, second.places) and np.array_equal(first.given, second.given)
