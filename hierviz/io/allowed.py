"""Lists of allowed classes: one, or one for each value of a column of the examples, called a site."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from hierviz.core.allowed import EVERYWHERE
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.class_lists import POSITION, classes_in_arrays, classes_in_column
from hierviz.io.formats import roles
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.documents import Document, table_of_frame
from hierviz.io.formats.name_lists import table_of_names
from hierviz.io.formats.naming import mostly_name_nodes, node_named
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.sources import Part, read_parts
from hierviz.io.formats.stored import is_list, objects
from hierviz.io.formats.table import Table
from hierviz.io.records import ClassList, with_reading
from hierviz.io.stating import unwrapped

_Lists = dict[str, ClassList]
_ONE_LIST = "The list of allowed classes"


def load_allowed(source: object, tree: Hierarchy, by: str | None) -> _Lists:
    """The list for each value of the column `by`. With no column, the one list is that of `EVERYWHERE`.

    One list is a list or a file. Several are {value: list or path}, a file of JSON or YAML with a list for
    each value, or a table with the column `by` and a column of classes.
    """
    given, _ = unwrapped(source)
    if isinstance(given, Mapping) and by is not None and given and by not in given:
        return _each(given, tree, by)
    return _load(source, tree, by, _ONE_LIST if by is None else "The lists of allowed classes")


def _load(source: object, tree: Hierarchy, by: str | None, title: str) -> _Lists:
    """`title` begins any error."""
    given, stated = unwrapped(source)
    if isinstance(given, set | frozenset):
        given = sorted(given, key=str)
    if not isinstance(given, str) and isinstance(given, Sized) and len(given) == 0:
        subject = title if by is None else _ONE_LIST
        raise InputError(f"{subject} is empty, so nothing could be answered. Name at least one class.")
    try:
        (name, lists), *others = read_parts([given], tree, lambda part: _read(part, tree, by), stated)
    except InputError as error:
        raise InputError(f"{title}: {error}") from None
    if others:
        raise InputError(f"{title} must be one file, but both {name} and {others[0][0]} were given.")
    return lists


def _each(mapping: Mapping[Any, Any], tree: Hierarchy, by: str) -> _Lists:
    lists: _Lists = {}
    for key, listed in mapping.items():
        if (site := text_of(key)) in lists:
            raise InputError(f"There are two lists for the {quoted(by)} {quoted(site)}. Keep one.")
        lists[site] = _load(listed, tree, None, f"{_ONE_LIST} for {quoted(site)}")[EVERYWHERE]
    return lists


def _read(part: Part, tree: Hierarchy, by: str | None) -> _Lists:
    if isinstance(part.content, Document) and part.content.streamed() is None:
        value = part.content.as_typed()
        if isinstance(value, Mapping) and part.key is None:
            if (table := _as_table(value, part, by)) is None:
                return _from_mapping(value, part, tree, by)
            part = replace(part, content=table)
    content, choices = part.arranged(roles.CLASS_LIST, lambda sheet: _split(sheet, tree, by))
    if isinstance(content, Table):
        names = _from_table(content, tree, part.key, by)
    elif by is None:
        names = {EVERYWHERE: classes_in_arrays(content, part.key_for("name"), choices)}
    else:
        raise _needs_sites(by, "This is one list.")
    return {site: with_reading(ClassList(tuple(listed)), choices) for site, listed in names.items()}


def _as_table(value: Mapping[Any, Any], part: Part, by: str | None) -> Table | None:
    """A dict of columns, or what pandas writes."""
    if by in value and all(map(is_list, value.values())) and len(set(map(len, value.values()))) == 1:
        return Table(list(map(text_of, value)), list(map(objects, value.values())), part.choices)
    return table_of_frame(value, part.choices)


def _from_mapping(value: Mapping[Any, Any], part: Part, tree: Hierarchy, by: str | None) -> _Lists:
    if by is None:
        raise InputError(
            f"There are keys, {some_of(value, 3)}, where one list was expected. If each has a list, name the "
            'column of the examples that chooses among them, as in allowed_by="site".'
        )
    # Text in a file is never taken for a path.
    if odd := [key for key, listed in value.items() if not is_list(listed) and listed is not None]:
        raise _needs_sites(by, f"{quoted(odd[0])} has no list of classes.")
    if not value:
        raise _needs_sites(by, "There are no lists.")
    lists = _each({key: [] if listed is None else listed for key, listed in value.items()}, tree, by)
    return {site: with_reading(listed, part.choices) for site, listed in lists.items()}


def _split(sheet: Sheet, tree: Hierarchy, by: str | None) -> Table:
    if by is None:
        return table_of_names(sheet, tree)
    table = sheet.table(tree)
    if table.has_header or sheet.choices.is_stated("header"):
        return table
    if roles.key_of(by) not in map(roles.key_of, table.first_row()):
        return table
    # The column's name shows that the first row is a header.
    sheet.choices.state(header=True)
    return sheet.table(tree)


def _from_table(table: Table, tree: Hierarchy, key: str | None, by: str | None) -> dict[str, list[str]]:
    if by is None and (stated := table.stated("id")):
        raise InputError(
            f"It has a list for each value of {table.title(stated[0])}. Name the column of the examples that "
            "chooses among them, as `allowed_by`."
        )
    site_column = None if by is None else _site_column(table, by)
    column, classes = classes_in_column(table, tree, key)
    sites = [EVERYWHERE] * len(table) if site_column is None else table.texts(site_column)
    for blank_in, texts in ((column, classes), (site_column, sites)):
        if blank_in is not None and "" in texts:
            raise InputError(
                f"There is nothing in {table.place(texts.index(''))}, {table.title(blank_in)}. Fill it in, "
                "or remove the row."
            )
    if key is None and not table.choices.is_stated("name"):
        _check_other_columns(table, tree, column, by)
    table.leave_out_unused()
    lists: dict[str, list[str]] = {}
    for site, name in dict.fromkeys(zip(sites, classes, strict=True)):
        lists.setdefault(site, []).append(name)
    _check_spellings(lists)
    return lists


def _check_spellings(sites: Iterable[str]) -> None:
    """One row with a slip in its site would leave that site's list a class short, and nothing would show."""
    spellings: dict[str, str] = {}
    for site in sites:
        plain = " ".join(normalize("NFKC", site).casefold().rstrip(".").split())
        if (other := spellings.setdefault(plain, site)) != site:
            raise InputError(
                f"There are rows for both {quoted(other)} and {quoted(site)}. Type them alike. If they do "
                "differ, give a list for each in JSON."
            )


def _site_column(table: Table, by: str) -> int:
    key = roles.key_of(by)
    named = [n for n in table.columns if table.names[n] == by or (key and table.keys[n] == key)]
    if named:
        # A reading that was stored for another `by` must not overrule the header.
        table.choices.state(id=None)
    column = table.assign_one("id", lambda: next(iter(named), None))
    if column is None or len(table.columns) < 2:
        has = f"The columns are {some_of(table.names, 10)}." if table.has_header else "There is no header."
        raise _needs_sites(by, has)
    return column


def _check_other_columns(table: Table, tree: Hierarchy, classes: int, by: str | None) -> None:
    """Every row is allowed, so no column may be one that could say otherwise."""
    counting = table.with_role(roles.ROW_NUMBER + roles.ID + POSITION)
    doubtful = [n for n in table.free if n not in counting and not _describes(table, tree, n, classes)]
    if doubtful:
        several = "" if by else " If it chooses among several lists, give it as `allowed_by`."
        raise InputError(
            f"It is not clear what {table.title(doubtful[0])} says of the classes in {table.title(classes)}."
            f"{several} If it says which are present, keep only the rows of those that are. If every row is "
            f"allowed whatever it says, state name={table.reference(classes)!r}."
        )


def _describes(table: Table, tree: Hierarchy, column: int, classes: int) -> bool:
    """Whether a column only has each class again, an ancestor of it, or a name that no other class has."""
    pairs = set(zip(table.texts(classes), table.texts(column), strict=True))
    nodes = [(node_named(tree, name), node_named(tree, other)) for name, other in pairs]
    if mostly_name_nodes(tree, table.texts(column)):
        return all(own is None or other is None or other in tree.lineage(own) for own, other in nodes)
    names, others = (set(texts) for texts in zip(*pairs, strict=True))
    # Two different words could as well be yes and no.
    return table.kind(column) == "text" and len(pairs) == len(names) == len(others) > 2


def _needs_sites(by: str, finding: str) -> InputError:
    return InputError(
        f"{finding} Give a list for each value of {quoted(by)}: a table with that column and a column of "
        'classes, or a mapping such as {"north": ["owl", "jay"]}. For one list, leave `allowed_by` out.'
    )
