"""The file formats of a hierarchy."""

from collections.abc import Callable
from dataclasses import dataclass

from hierviz.core.hierarchy import Hierarchy
from hierviz.io.hierarchies import (
    categories,
    children,
    darknet,
    edges,
    indented,
    nested,
    newick,
    parents,
    paths,
    ranks,
    stored,
)
from hierviz.io.hierarchies.source import Source


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    help: str
    fits: Callable[[Source], bool]
    """Whether the content is of this kind. Once it is, a fault in it is an error, not another format."""
    read: Callable[[Source], Hierarchy]


# A file gets the first format that fits, so those with the plainest signs come first.
_DEFINITIONS = (
    Format(
        "hierviz", "Saved by hierviz", "A project's copy of a tree from Python.", stored.fits, stored.read
    ),
    Format("newick", "Newick", "Nested brackets, as in ((owl,jay)bird,cat)animal;", newick.fits, newick.read),
    Format(
        "categories",
        "List of categories",
        "JSON or YAML records with a supercategory, ranks, a parent or child ids, as in COCO, iNaturalist "
        "and AudioSet.",
        categories.fits,
        categories.read,
    ),
    Format(
        "nested",
        "Nested JSON or YAML",
        "Maps and lists inside each other, or objects with a name and children.",
        nested.fits,
        nested.read,
    ),
    Format(
        "indented",
        "Indented text",
        "A name on each line, set in under its parent by spaces, tabs, dashes, bullets or tree lines.",
        indented.fits,
        indented.read,
    ),
    Format(
        "darknet",
        "Darknet tree",
        "An id on each line, then the number of its parent's line, from 0, or -1.",
        darknet.fits,
        darknet.read,
    ),
    Format(
        "paths",
        "Paths",
        "A whole path on each line, such as A > B, a/b, a.b or k__A; p__B. Columns: path, and optionally id.",
        paths.fits,
        paths.read,
    ),
    Format(
        "children",
        "A parent and its children",
        "A parent on each line, followed by all its children. Columns: parent, children.",
        children.fits,
        children.read,
    ),
    Format(
        "parents",
        "Id and parent table",
        "A row for each node, with its id and its parent's. Columns: id, parent, and optionally name.",
        parents.fits,
        parents.read,
    ),
    Format(
        "ranks",
        "A column for each rank",
        "A row for each class or example, as in kingdom, phylum, class. Columns: the ranks, top first.",
        ranks.fits,
        ranks.read,
    ),
    Format(
        "edges",
        "Edge list",
        "A parent and a child on each line, either way round. Columns: parent, child.",
        edges.fits,
        edges.read,
    ),
)

FORMATS = {definition.name: definition for definition in _DEFINITIONS}
