"""The steps of a path, without the ranks that are left empty."""

import re
from collections.abc import Sequence

from hierviz.errors import quoted

_EMPTY_RANK = re.compile(r"[A-Za-z]{0,2}__|D_\d+__")
_PLACEHOLDERS = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "none", "NULL", "null", "\\N", "-"}
)


def without_empty_ranks(paths: Sequence[Sequence[str]], warnings: list[str]) -> list[tuple[str, ...]]:
    """Leaves out blanks, bare prefixes such as "s__", and a placeholder that fills out short paths.

    "NA" is a name until some path ends in two of them, which no real path does.
    """
    values = {step for path in paths for step in path}
    empty = {""} | {step for step in values if step.endswith("__") and _EMPTY_RANK.fullmatch(step)}
    for placeholder in sorted(values & _PLACEHOLDERS):
        if any(tuple(path[-2:]) == (placeholder, placeholder) for path in paths):
            empty.add(placeholder)
            warnings.append(f"{quoted(placeholder)} fills out short paths, so it was read as an empty rank.")
        elif len({tuple(path) for path in paths if path[-1] == placeholder}) > 1:
            warnings.append(
                f"Several paths end in {quoted(placeholder)}, which was kept as a name. "
                "If it stands for an unknown rank, leave those cells empty."
            )
    return [
        tuple(path) if empty.isdisjoint(path) else tuple(step for step in path if step not in empty)
        for path in paths
    ]
