"""Times loading one large tree from each of the main formats, each in a process of its own.

python -m benchmarks.large_hierarchy [--nodes N] [--shuffled] [--formats NAME ...]

Exits with 1 if a format is misread, or takes more than 10 s or 1.5 GB.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.processes import apart, peak_bytes
from hierviz.io.hierarchies import load_hierarchy

MOST_SECONDS = 10
MOST_BYTES = 1.5e9
DEPTH = 7


class Taxonomy:
    """Seven levels that widen evenly below the root, with nodes numbered level by level."""

    def __init__(self, size: int, *, shuffled: bool) -> None:
        choose = random.Random(0).choice
        self.parents = [-1]
        above = range(1)
        for depth in range(1, DEPTH + 1):
            level = range(above.stop, max(above.stop + 1, round(size ** (depth / DEPTH))))
            parents = [choose(above) for _ in level]
            self.parents += parents if shuffled else sorted(parents)
            above = level
        self.nodes = range(len(self.parents))
        self.names = [f"taxon{node:x}us" for node in self.nodes]
        self.children: list[list[int]] = [[] for _ in self.nodes]
        for node in self.nodes[1:]:
            self.children[self.parents[node]].append(node)

    def path(self, node: int) -> list[str]:
        return [*(self.path(self.parents[node]) if node else ()), self.names[node]]

    def edges(self) -> Iterable[str]:
        return (f"{self.names[self.parents[node]]},{self.names[node]}" for node in self.nodes[1:])

    def table(self) -> Iterable[str]:
        yield "id,parent_id,name"
        yield from (f"{node},{self.parents[node]},{self.names[node]}" for node in self.nodes)

    def paths(self) -> Iterable[str]:
        return (f"{node} - {' > '.join(self.path(node))}" for node in self.nodes)

    def ranks(self) -> Iterable[str]:
        yield "id,domain,kingdom,phylum,class,order,family,genus,species"
        yield from (f"{node},{','.join(self.path(node))}" for node in self.nodes if not self.children[node])

    def records(self) -> Iterable[str]:
        for node in self.nodes:
            yield json.dumps({"id": node, "parent": self.parents[node], "name": self.names[node]})

    def objects(self, node: int = 0) -> dict[str, Any]:
        children = [self.objects(child) for child in self.children[node]]
        return {"name": self.names[node]} | ({"children": children} if children else {})

    def newick(self, node: int = 0) -> str:
        inside = ",".join(map(self.newick, self.children[node]))
        return (f"({inside})" if inside else "") + f"{self.names[node]}:0.1"

    def outline(self, node: int = 0, indent: str = "", form: str = "{}") -> Iterable[str]:
        yield indent + form.format(self.names[node])
        for child in self.children[node]:
            yield from self.outline(child, indent + "  ", form)

    def darknet(self) -> Iterable[str]:
        return (f"{self.names[node]} {self.parents[node]}" for node in self.nodes)


WRITERS: dict[str, Callable[[Taxonomy], Iterable[str]]] = {
    "edges": Taxonomy.edges,
    "parents": Taxonomy.table,
    "paths": Taxonomy.paths,
    "ranks": Taxonomy.ranks,
    "categories": Taxonomy.records,
    "json": lambda tree: [json.dumps(tree.objects())],
    "yaml": lambda tree: tree.outline(form="{}:"),
    "newick": lambda tree: [tree.newick() + ";"],
    "indented": Taxonomy.outline,
    "darknet": Taxonomy.darknet,
}


class Measurement(NamedTuple):
    nodes: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int | None


def write(path: Path, format: str, size: int, shuffled: bool) -> int:
    tree = Taxonomy(size, shuffled=shuffled)
    path.write_text("\n".join(WRITERS[format](tree)), encoding="utf-8")
    return len(tree.nodes)


def measure(path: Path) -> Measurement:
    start, cpu_start = time.perf_counter(), time.process_time()
    tree = load_hierarchy(path)
    return Measurement(len(tree), time.perf_counter() - start, time.process_time() - cpu_start, peak_bytes())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=500_000)
    parser.add_argument("--shuffled", action="store_true", help="scatter siblings, which is slower")
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    options = parser.parse_args()
    print(
        "| format | nodes | file, MB | seconds | CPU seconds | peak memory, MB |\n|---|---|---|---|---|---|"
    )
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tree.txt"
        for format in options.formats:
            written = apart(write, path, format, options.nodes, options.shuffled)
            nodes, seconds, cpu_seconds, peak = apart(measure, path)
            memory = f"{peak / 1e6:.0f}" if peak else "unknown"
            size = path.stat().st_size / 1e6
            print(f"| {format} | {nodes:,} | {size:.0f} | {seconds:.1f} | {cpu_seconds:.1f} | {memory} |")
            if nodes != written or seconds > MOST_SECONDS or (peak or 0) > MOST_BYTES:
                missed.append(format)
    if missed:
        print(f"Misread or over the budget: {', '.join(missed)}", file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
