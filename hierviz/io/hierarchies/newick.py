"""Newick: nested brackets, in which a node's name follows its children."""

import re
from collections.abc import Iterator

from hierviz.core import graph
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies.outline import TOP, NodeTexts, Outline
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_unique

_START = re.compile(r"(?:\s|\[[^\]]*\]|#[^\n]*\n)*+(?=\()")
_TOKEN = re.compile(
    r"[(),;]|\s*'(?:[^']|'')*+'|\s*\"[^\"]*\"|\[[^\]]*\]|:(?:\[[^\]]*\]|[^(),;\[])*+|[^(),;:\[]+|\["
)
_SUPPORT_FIRST = re.compile(r"^[\d.]+:(?=.)")
_SUPPORT = re.compile(r"[\d.]+([eE]-?\d+)?(/[\d.]+)*")


def find(source: Source, insist: bool) -> Table | None:
    if insist:
        return source.no_table()
    start = _START.match(source.text)
    if source.has_options or not start:
        return None
    text = source.text[start.end() :].rstrip()
    # An edge list can start with a bracket too, as in "(root),a", but it closes it on the same line.
    first_line = text.partition("\n")[0]
    is_open = first_line.count("(") != first_line.count(")")
    return source.no_table() if ";" in text[-200:] or "\n" not in text or is_open else None


def build(table: Table, source: Source) -> Hierarchy:
    if not (start := _START.match(source.text)):
        raise InputError('A Newick tree starts with "(".')
    if "'" not in source.text and "[" not in source.text and '"' not in source.text:
        graph.check_node_count(source.text.partition(";")[0].count(",") + 2)
    parents, names = _parse(source.text, start.end(), table.choices.notes)
    inner = set(parents) - {TOP}
    # GTDB puts the support before the name.
    names = [_SUPPORT_FIRST.sub("", name) if node in inner else name for node, name in enumerate(names)]
    leaf_names = [name for node, name in enumerate(names) if node not in inner]
    if _are_support_values([names[node] for node in inner], leaf_names):
        names = [
            "" if node in inner and _SUPPORT.fullmatch(name) else name for node, name in enumerate(names)
        ]
    if not names[0] and "root" not in names:
        names[0] = "root"
    spare = _spare_names(set(names))
    outline = Outline()
    outline.add_all(parents, [name or next(spare) for name in names])
    return outline.tree(NodeTexts(ids=outline.unique_names()))


def _parse(text: str, start: int, warnings: list[str]) -> tuple[list[int], list[str]]:
    """Each node's parent and name, in the order in which the nodes open."""
    parents, names = [TOP], [""]
    node = depth = 0
    may_open = True
    for match in _TOKEN.finditer(text, start):
        token = match[0]
        if token == ";":
            if text[match.end() :].strip() and not depth:
                warnings.append('Only the first tree, up to the ";", was read.')
            break
        if (token == "(" and not may_open) or (token in ",)" and not depth) or token == "[":
            line = text.count("\n", 0, match.start()) + 1
            near = quoted(text[max(match.start() - 20, 0) : match.end() + 20])
            raise InputError(f"The Newick tree has a stray {quoted(token)} on line {line}, in {near}.")
        if token in "(,":
            if token == "(":
                depth += 1
            graph.check_depth(depth)
            parents.append(node if token == "(" else parents[node])
            names.append("")
            node, may_open = len(names) - 1, True
            graph.check_node_count(len(names))
        elif token == ")":
            node, depth, may_open = parents[node], depth - 1, False
        elif token[0] not in ":[" and (name := _name(token)):
            names[node] += name
            may_open = False
    if depth:
        raise InputError(f'The Newick tree ends with {depth} "(" still open. It may be cut short.')
    return parents, names


def _name(token: str) -> str:
    # Programs wrap long lines anywhere, even inside a name.
    name = token.replace("\n", "").strip()
    if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"":
        return name[1:-1].replace("''", "'").strip()
    return name


def _are_support_values(inner: list[str], leaves: list[str]) -> bool:
    """Bootstrap values stand where an inner node's name would. Beside numbered leaves, they may be ids."""
    numbers = [name for name in inner if _SUPPORT.fullmatch(name)]
    if 2 * len(numbers) <= sum(map(bool, inner)):
        return False
    names = numbers + leaves
    return not (all(map(str.isdecimal, names)) and are_unique(names))


def _spare_names(taken: set[str]) -> Iterator[str]:
    names = (f"clade {number}" for number in range(1, 2 * graph.MAX_NODES))
    return (name for name in names if name not in taken)
