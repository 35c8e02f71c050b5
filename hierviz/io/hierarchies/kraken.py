"""Reports of Kraken and Bracken: counts, a rank code, a taxon's id, and its name set in by its depth."""

import re
from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies.outline import NodeTexts, Outline
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.vocabulary import RANK_LETTERS

_LINE = re.compile(
    r" *[\d.eE+-]+(?:\t *\d+){2,4}\t(?P<rank>[A-Z-]\d*)\t *(?P<id>\d+)\t(?P<indent> *)(?P<name>.*\S)\s*"
)


def find(source: Source, insist: bool) -> Table | None:
    lines = [line for _, line in source.start[:20] if line.strip() and not line.startswith("#")]
    return source.no_table() if insist or (lines and mostly(map(_LINE.fullmatch, lines))) else None


def build(table: Table, source: Source) -> Hierarchy:
    taxa = []
    for number, line in source.lines():
        if not line.strip() or line.startswith("#"):
            continue
        if not (taxon := _LINE.fullmatch(line)):
            raise InputError(f"Line {number}, {quoted(line)}, is not a line of a Kraken report. Remove it.")
        if taxon["rank"] == "U":
            table.choices.left_out.append(f"line {number}, of unclassified reads")
        else:
            taxa.append((f"line {number}", taxon))
    table.choices.left_out.append("the columns of counts")
    outline = Outline()
    # Two taxa under one parent may have one name.
    outline.add_indented(
        [(place, len(taxon["indent"]), taxon["id"]) for place, taxon in taxa], is_strict=True
    )
    by_id = {taxon["id"]: taxon for _, taxon in taxa}
    ids = dict(enumerate(outline.names))
    outline.names = [by_id[one]["name"] for one in ids.values()]
    tree = outline.tree(NodeTexts(ids=ids))
    ranks = (RANK_LETTERS.get(by_id[one]["rank"].lower(), "") if one in by_id else "" for one in tree.ids)
    return replace(tree, ranks=tuple(ranks))
