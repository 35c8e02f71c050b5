"""JSON and YAML, and the same lists and dicts in Python, and the tables that they hold."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

from numpy.typing import NDArray

from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.stored import is_list, objects
from hierviz.io.formats.streamed_tables import StreamedTable
from hierviz.io.formats.table import INDEX, SAMPLE_ROWS, Table, check_cell_count
from hierviz.io.formats.yaml_files import looks_like_yaml, parse_yaml, repeated_key
from hierviz.io.text import parse_json

_MOST_NESTING = 4
_LINES_SUFFIXES = {".jsonl", ".ndjson"}
_COMMENT_LINE = re.compile(r"^[ \t]*+(//|#).*", re.MULTILINE)
_JSON_START = re.compile(r'\{\s*["}]|\[\s*([\[{"\]]|[-\d.eE+]+\s*(,|\]\s*\Z))')


class Document:
    """Lists and dicts."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def streamed(self) -> Table | None:
        """The table of a file that has a whole value on each line, with only its first rows in memory."""
        return None

    def as_typed(self) -> Any:
        """The value, where a file's numbers stay text and a key that it repeats is an error."""
        return self.value


class _SavedDocument(Document):
    """A file of JSON or YAML, which is parsed when its `value` is wanted."""

    def __init__(self, sheet: Sheet, *, is_yaml: bool, as_typed: bool) -> None:
        self._sheet, self._is_yaml, self._as_typed = sheet, is_yaml, as_typed

    @cached_property
    def value(self) -> Any:
        text = self._sheet.text
        if self._is_yaml:
            return parse_yaml(text)
        text = _COMMENT_LINE.sub("", text) if "//" in text or "#" in text else text
        if self._as_typed:
            return parse_json(
                text, parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_as_map
            )
        is_one_line = not _LINES_SUFFIXES.isdisjoint(self._sheet.path.suffixes) and "\n" not in text.strip()
        return [parse_json(text)] if is_one_line else parse_json(text)

    def as_typed(self) -> Any:
        return _SavedDocument(self._sheet, is_yaml=self._is_yaml, as_typed=True).value

    def streamed(self) -> Table | None:
        start = [line.strip() for _, line in islice(self._sheet.lines(), 3) if line.strip()]
        if self._is_yaml or len(start) < 2 or not all(line[0] + line[-1] in ("{}", "[]") for line in start):
            return None

        def records() -> Iterator[tuple[int, dict[str, object]]]:
            for number, line in self._sheet.lines():
                if line.strip() and not _COMMENT_LINE.match(line):
                    yield number, dict(_fields(parse_json(line, number), ()))

        # A key may first turn up on any line, so that line joins the first ones.
        names: dict[str, None] = {}
        first: list[dict[str, object]] = []
        for _, record in records():
            if len(first) < SAMPLE_ROWS // 10 or not names.keys() >= record.keys():
                first.append(record)
                names |= dict.fromkeys(record)
        head = table_of_records(first, self._sheet.choices)
        return StreamedTable(
            head, lambda: ((line, [*map(record.get, names)]) for line, record in records()), range(len(names))
        )


def document_in(sheet: Sheet, *, as_typed: bool = False) -> Document | None:
    """None for other text. `as_typed` is for a hierarchy: 1.10 is a name, and YAML may have any ending."""
    lines = [line for _, line in sheet.start if line.strip() and not _COMMENT_LINE.match(line)]
    start, endings = "\n".join(lines).lstrip(), {suffix.casefold() for suffix in sheet.path.suffixes}
    is_bracketed, is_named_yaml = start.startswith(("{", "[")), bool(endings & {".yaml", ".yml"})
    is_named_json = bool(endings & {".json", *_LINES_SUFFIXES}) and (is_bracketed or not as_typed)
    if not is_named_yaml and (is_named_json or _JSON_START.match(start)):
        return _SavedDocument(sheet, is_yaml=False, as_typed=as_typed)
    is_yaml = (is_named_yaml and is_bracketed) or start.startswith("{")
    if (as_typed or is_named_yaml) and (is_yaml or looks_like_yaml(lines, is_named_yaml)):
        return _SavedDocument(sheet, is_yaml=True, as_typed=True)
    return None


def _as_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(repeated_key(key))
    return content


def is_plain(value: object) -> bool:
    """Whether this part of a document is a single value."""
    return not isinstance(value, dict | list)


def as_list(value: Any) -> list[Any]:
    """In a document, one value may stand for a list of one."""
    return value if isinstance(value, list) else [value]


def columns_of(rows: Sequence[Any], count: int) -> list[NDArray[Any]]:
    return [objects([row[n] for row in rows]) for n in range(count)]


def table_of_records(entries: Sequence[Any], choices: Choices, ids: Sequence[object] | None = None) -> Table:
    """An entry that is no dict stands in a column called "value"."""
    rows = [dict(_fields(entry, ())) for entry in entries]
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    check_cell_count(len(names) * len(rows))
    columns = [objects([row.get(name) for row in rows]) for name in names]
    if ids is None:
        return Table(names, columns, choices)
    return Table(
        ["id", *names], [objects(ids), *columns], choices, lambda row: f"the entry {quoted(ids[row])}"
    )


def table_of_frame(value: Mapping[Any, Any], choices: Choices) -> Table | None:
    """What pandas writes: {column: {row number: cell}}, or "columns" and "data" for orient="split"."""
    names, rows, index = value.get("columns"), value.get("data"), value.get("index")
    if is_list(names) and is_list(rows):
        if not all(is_list(row) and len(row) == len(names) for row in rows):
            raise InputError(
                "The rows under 'data' don't fit the 'columns'. Give each a value for every column."
            )
        table = Table(list(map(text_of, names)), columns_of(rows, len(names)), choices)
        if is_list(index) and len(index) == len(rows):
            table.add_column(INDEX, objects(index))
        return table
    first = next(iter(value.values()), None)
    if not isinstance(first, Mapping) or list(map(str, first)) != list(map(str, range(len(first)))):
        return None
    if not all(isinstance(cells, Mapping) and list(cells) == list(first) for cells in value.values()):
        return None
    return Table(list(map(str, value)), [objects(list(cells.values())) for cells in value.values()], choices)


def _fields(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    """Nested keys are joined by dots, and a list of dicts becomes a list for each of their keys."""
    if len(keys) > _MOST_NESTING:
        return
    if isinstance(value, Mapping):
        for key, item in value.items():
            if item is None or type(item) in (str, int, float):
                yield ".".join((*keys, text_of(key))), item
            else:
                yield from _fields(item, (*keys, text_of(key)))
    elif isinstance(value, list | tuple) and value and all(isinstance(item, Mapping) for item in value):
        for key in dict.fromkeys(key for item in value for key in item):
            yield ".".join((*keys, text_of(key))), [item.get(key) for item in value]
    elif keys or not (value is None or (is_list(value) and len(value) == 0)):
        yield ".".join(keys) or "value", value.tolist() if hasattr(value, "detach") else value
