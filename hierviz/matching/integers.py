"""What whole numbers stand for: positions among the classes, or the ids of nodes."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted

LabelsAs = Literal["ids", "positions"]


def check_labels_as(labels_as: LabelsAs | None) -> None:
    if labels_as not in (None, *get_args(LabelsAs)):
        raise InputError(f'labels_as is {quoted(labels_as)}. Use "ids" or "positions".')


def read_integers(
    tree: Hierarchy,
    values: Indices,
    rows: Indices | None,
    order: Indices,
    labels_as: LabelsAs | None,
    what: str,
    first: int = 0,
) -> tuple[Indices, bool]:
    """The node of each value, and whether they were read as positions. It never guesses between the two.

    `order` is the node at each position, from `first`. `rows` and `what` ("label") are for errors.
    """
    inverse, numbers = pd.factorize(values, sort=True)
    in_range = (numbers >= first) & (numbers < first + len(order))
    as_positions = order[numbers - first] if in_range.all() and labels_as != "ids" else None
    as_ids = np.full(len(numbers), -1)
    if labels_as != "positions":
        as_ids[:] = [-1 if (node := tree.lookup.identify(str(n))) is None else node for n in numbers.tolist()]
    are_ids = bool((as_ids >= 0).all())

    if as_positions is not None:
        if are_ids and len(differing := np.flatnonzero(as_ids != as_positions)):
            at = differing[0]
            raise InputError(
                f"The {what}s could be node ids or positions among the classes, and the two differ: as a "
                f"position, {numbers[at]} is the node with id {quoted(tree.ids[as_positions[at]])}. "
                'Say which with labels_as="ids" or "positions" (--labels-as on the command line).'
            )
        return as_positions[inverse], not are_ids

    looks_one_based = labels_as != "ids" and not first and numbers[0] >= 1 and numbers[-1] == len(order)
    # The number just past the last position is often the id of an inner node, so ids must all be classes.
    if are_ids and (not looks_one_based or np.isin(as_ids, order).all()):
        return as_ids[inverse], False
    if looks_one_based:
        otherwise = ' If they are ids, give labels_as="ids".' if are_ids else ""
        raise InputError(
            f"The {what}s look 1-based: they run from {numbers[0]} to {len(order):,}"
            f"{_in_row(rows, int(values.argmax()))}, and positions among {len(order):,} classes run "
            f"from 0 to {len(order) - 1:,}. Subtract 1 from them, or state first=1.{otherwise}"
        )

    is_id = as_ids >= 0
    fits = is_id if labels_as == "ids" or is_id.sum() > in_range.sum() else in_range
    odd = int(np.flatnonzero(~fits[inverse])[0])
    finding = f"The {what}{_in_row(rows, odd)} is {values[odd]}"
    unlabelled = ""
    if values[odd] < 0:
        unlabelled = (
            f" To mark an example as having no {what}, leave it empty, or state missing={values[odd]}."
        )
    if fits is is_id:
        raise InputError(
            f"{finding}, which is no node's id. {tree.lookup.hint(str(values[odd]))}{unlabelled}"
        )
    raise InputError(
        f"{finding}, but positions among {len(order):,} classes run from {first} to "
        f"{first + len(order) - 1:,}. Check that the {what}s and the classes belong together.{unlabelled}"
    )


def _in_row(rows: Indices | None, at: int) -> str:
    return "" if rows is None else f" in row {rows[at]}"
