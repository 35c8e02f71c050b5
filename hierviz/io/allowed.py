"""Lists of allowed classes."""

from collections.abc import Mapping, Sized

from hierviz.core.allowed import EVERYWHERE
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.class_lists import load_classes
from hierviz.io.formats.cells import text_of
from hierviz.io.records import ClassList


def load_allowed(source: object, tree: Hierarchy, by: str | None) -> dict[str, ClassList]:
    """The list for each value of the column `by`. With no column, the one list is that of `EVERYWHERE`."""
    if by is None:
        if isinstance(source, Mapping):
            raise InputError(
                "There are several lists of allowed classes. Name the column of the examples that chooses "
                'among them, as in allowed_by="site".'
            )
        return {EVERYWHERE: _one_list(source, tree, "The list of allowed classes")}
    if not isinstance(source, Mapping) or not source:
        raise InputError(
            f"The allowed classes need a list for each value of {quoted(by)}, as in "
            '{"north": ["owl", "jay"]}. For one list, leave `allowed_by` out.'
        )
    return {
        text_of(site): _one_list(listed, tree, f"The list of allowed classes for {quoted(site)}")
        for site, listed in source.items()
    }


def _one_list(source: object, tree: Hierarchy, title: str) -> ClassList:
    if isinstance(source, Sized) and len(source) == 0:
        raise InputError(f"{title} is empty, so nothing could be answered. Name at least one class.")
    try:
        return load_classes(sorted(source, key=str) if isinstance(source, set | frozenset) else source, tree)
    except InputError as error:
        raise InputError(f"{title}: {error}") from None
