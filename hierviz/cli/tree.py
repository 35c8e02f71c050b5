"""`hierviz tree`: how a hierarchy file is read."""

import json
from argparse import Namespace

from hierviz.cli.flags import hierarchy_settings
from hierviz.core.outline_text import outline_text
from hierviz.errors import warn_of
from hierviz.io.hierarchies import FORMATS, load_hierarchy


def run(options: Namespace) -> None:
    tree = load_hierarchy(**hierarchy_settings(options) or {})
    warn_of(tree.warnings)
    if options.json:
        counts = {"nodes": len(tree), "leaves": len(tree.leaves), "depth": tree.depth}
        print(json.dumps({**counts, "format": tree.format, "warnings": tree.warnings}, indent=2))
    else:
        print(f"{FORMATS[str(tree.format)].title}: {tree.describe()}\n\n{outline_text(tree)}")
