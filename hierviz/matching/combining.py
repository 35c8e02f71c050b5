"""Which list of allowed classes each row has, and which rows are pooled."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hierviz.core.allowed import Allowed
from hierviz.core.ancestors import nearest_among
from hierviz.core.arrays import Flags, Indices
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of, named_nodes
from hierviz.core.readout import Readout
from hierviz.errors import InputError, counted, expect, quoted, some_of
from hierviz.io.allowed import load_allowed
from hierviz.io.examples import column_of, load_examples
from hierviz.matching.columns import about_file
from hierviz.matching.rows import Rows, with_table
from hierviz.notes import Note, as_notes


@dataclass(frozen=True, eq=False)
class Combination:
    """How rows of scores make the rows of a combined run, whose confidences are their means."""

    rows: Rows
    """Of the scores, or of an ensemble's first member. Those that failed are in no mean."""
    groups: Indices | None = None
    """Where they are pooled, each one's row in the result."""
    sites: Indices | None = None
    """Where there are several lists of allowed classes, the number of each one's."""
    others: tuple[Indices, ...] = ()
    """Each one's row in the scores of every further member."""
    names: tuple[str, ...] = ()
    """Each group's value in the column that it was pooled by."""

    @property
    def is_scored(self) -> Flags:
        return self.rows.is_scored

    @property
    def targets(self) -> Indices:
        """Each one's row in the result."""
        return self.rows.numbers if self.groups is None else self.groups

    @property
    def total(self) -> int:
        """The rows of the result."""
        return self.rows.total if self.groups is None else int(self.groups.max()) + 1

    def result_rows(self) -> Rows:
        """A group has failed if all its rows have."""
        if self.groups is None:
            return self.rows
        failed = np.bincount(self.groups[self.is_scored], minlength=self.total) == 0
        return Rows(np.arange(self.total), self.total, self.names, failed if failed.any() else None)

    def firsts(self) -> Indices:
        """The place among `rows` of each group's first."""
        return np.unique(self.targets, return_index=True)[1]


def combination_for(
    readout: Readout,
    rows: Rows,
    examples: object,
    allowed: object = None,
    allowed_by: str | None = None,
    pool_by: str | None = None,
) -> tuple[Readout, Combination | None, list[Note]]:
    """The readout with these settings, and what they mean for all rows of its scores.

    `examples` and `allowed` are whatever their readers take.
    """
    for column in (allowed_by, pool_by):
        if column is not None:
            expect(column, str, "the name of one column of the examples. To go by two, add one that has both")
    if allowed is None and allowed_by is not None:
        raise InputError(
            f"Classes are allowed by {quoted(allowed_by)}, but there are no lists. Give them as `allowed`."
        )
    if allowed is None and pool_by is None:
        return readout, None, []
    lists, notes = (None, []) if allowed is None else _match_lists(readout.class_set, allowed, allowed_by)
    readout = replace(readout, allowed=lists, pool_by=pool_by)
    combination, of_rows = combination_of(readout, rows, examples)
    return readout, combination, [*notes, *of_rows]


def combination_of(readout: Readout, rows: Rows, examples: object) -> tuple[Combination, list[Note]]:
    """For a readout that has its settings already, as a policy's does."""
    if not readout.needed_columns:
        return Combination(rows), []
    if examples is None:
        raise InputError(
            f"This needs each row's {quoted(readout.needed_columns[0])}. Give a table of examples with that "
            "column (`examples`, or --examples on the command line)."
        )
    rows, table, notes = with_table(rows, load_examples(examples, readout.class_set.taxonomy))
    sites = None
    if readout.allowed is not None and readout.allowed.by is not None:
        sites = _sites(readout.allowed, rows, column_of(table, readout.allowed.by))
    if readout.pool_by is None:
        return Combination(rows, sites=sites), notes
    values = column_of(table, readout.pool_by)
    is_alone = (values == "").to_numpy()
    if is_alone.all():
        raise InputError(f"No row has a {quoted(readout.pool_by)} to pool by. Fill that column in.")
    keys = pd.factorize(values)[0]
    groups = pd.factorize(np.where(is_alone, -1 - np.arange(len(rows)), keys))[0].astype(np.int64)
    combination = Combination(rows, groups, sites, names=_group_names(rows, values, groups))
    notes += _groups_across_sites(readout, combination)
    if is_alone.any():
        text = (
            f"{counted(int(is_alone.sum()), 'row has', 'rows have')} no {quoted(readout.pool_by)}, so each "
            f"is a group by itself: {rows.some_of(is_alone)}."
        )
        notes.append(Note("not_pooled", text))
    return combination, notes


def _match_lists(class_set: ClassSet, source: object, by: str | None) -> tuple[Allowed, list[Note]]:
    taxonomy, tree = class_set.taxonomy, class_set.tree
    lists, notes, beyond = {}, [], set()
    for site, listed in sorted(load_allowed(source, taxonomy, by).items()):
        title = "The list of allowed classes" + ("" if by is None else f" for {quoted(site)}")
        try:
            named = named_nodes(taxonomy, listed.names, None)
        except InputError as error:
            raise InputError(f"{title}: {error} Correct such names, or take them off the list.") from None
        beyond.update(named[~class_set.is_kept[named]].tolist())
        nodes = class_set.nearest[named[class_set.is_kept[named]]]
        if len(nodes) == 0:
            raise InputError(
                f"{title} has none of the model's classes, so nothing could be answered. Name at least one."
            )
        # A node that is no class, such as "bird", stands for the classes below it.
        is_allowed = nearest_among(tree, nodes[~tree.is_class[nodes]]) >= 0
        is_allowed[nodes] = True
        lists[site] = ids_of(tree, np.flatnonzero(is_allowed & tree.is_class))
        notes += about_file("allowed classes", listed.warnings)
    if beyond:
        text = (
            f"{counted(len(beyond), 'allowed class is', 'allowed classes are')} not among the model's, and "
            f"so never an answer: {some_of((taxonomy.names[node] for node in sorted(beyond)), 3)}."
        )
        notes.append(Note("allowed_outside", text))
    return Allowed(by, lists), as_notes(notes)


def _sites(allowed: Allowed, rows: Rows, values: pd.Series) -> Indices:
    if rows.failed is not None:
        values = values.mask(rows.failed, allowed.sites[0])
    if (is_blank := (values == "").to_numpy()).any() and "" not in allowed.lists:
        raise InputError(
            f"The table of examples gives no {quoted(allowed.by)} for {rows.some_of(is_blank)}, so the list "
            "of allowed classes is not known. Give every row one."
        )
    return allowed.numbers_of(values.tolist())


def _group_names(rows: Rows, values: pd.Series, groups: Indices) -> tuple[str, ...]:
    firsts = np.unique(groups, return_index=True)[1]
    return tuple(
        value or f"row {rows.ids[place] if rows.ids else rows.numbers[place]}"
        for place, value in zip(firsts.tolist(), values.iloc[firsts], strict=True)
    )


def _groups_across_sites(readout: Readout, combination: Combination) -> list[Note]:
    if combination.sites is None or readout.allowed is None:
        return []
    groups, sites = combination.targets[combination.is_scored], combination.sites[combination.is_scored]
    counts = pd.Series(sites).groupby(groups).nunique()
    if not len(spread := counts.index[counts > 1]):
        return []
    text = (
        f"{counted(len(spread), 'group has', 'groups have')} rows of more than one "
        f"{quoted(readout.allowed.by)}: {some_of((combination.names[group] for group in spread), 3)}. If the "
        f"values of {quoted(readout.pool_by)} start again at each, pool by a column that tells them apart."
    )
    return [Note("pooled_across_sites", text)]
