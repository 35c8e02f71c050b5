"""The steps of a path, without the ranks that are left empty."""

import re
from itertools import chain, filterfalse

from hierviz.errors import quoted
from hierviz.io.formats.choices import Choices

_EMPTY_RANK = re.compile(r"[A-Za-z]{0,2}__|D_\d+__")
_CONFIDENCE = re.compile(r"(?<=\S)\((100|\d?\d(\.\d+)?)\)$")
_PLACEHOLDERS = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "none", "NULL", "null", "\\N", "-"}
)


def without_empty_ranks(
    paths: list[tuple[str, ...]], choices: Choices, *, are_taxa: bool = False
) -> list[tuple[str, ...]]:
    """Leaves out blanks, bare prefixes such as "s__", and a placeholder that fills out short paths.

    No taxon is called "NA". Elsewhere it is a name until some path ends in two of them.
    """
    values = set(chain.from_iterable(paths))
    empty = {""} | {step for step in values if step.endswith("__") and _EMPTY_RANK.fullmatch(step)}
    present = sorted(values & _PLACEHOLDERS)
    fillers = [text for text in present if are_taxa or any(path[-2:] == (text, text) for path in paths)]
    empty.update(choices.settle("missing", lambda: tuple(fillers)))
    if not choices.is_stated("missing"):
        _report_placeholders(paths, present, fillers, choices)
    if values.isdisjoint(empty):
        return paths
    return [tuple(filterfalse(empty.__contains__, path)) for path in paths]


def _report_placeholders(
    paths: list[tuple[str, ...]], present: list[str], fillers: list[str], choices: Choices
) -> None:
    for text in present:
        if text in fillers:
            choices.notes.append(f"{quoted(text)} fills out short paths, so it was read as an empty rank.")
        elif len({path for path in paths if path[-1] == text}) > 1:
            choices.guess(
                f"Several paths end in {quoted(text)}, which was kept as a name, and may be an empty rank.",
                "missing",
            )


def without_confidences(paths: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Sequence classifiers write Firmicutes(99) on one row and Firmicutes(100) on the next."""
    if not all(_CONFIDENCE.search(path[0]) for path in paths):
        return paths
    return [tuple(_CONFIDENCE.sub("", step) for step in path) for path in paths]
