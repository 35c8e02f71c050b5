"""Writing a tree in each format. A tree is a list of paths of names, each after its parent's."""

import io
import json

import openpyxl
import pandas as pd
import yaml


def lines(template, rows, header=None):
    return "".join(f"{line}\n" for line in [header, *(template.format(*row) for row in rows)] if line)


def below(tree, path):
    return [other for other in tree if other[:-1] == path]


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def edges(tree):
    return pd.DataFrame([path[-2:] for path in tree[1:]], columns=["parent", "child"])


def records(tree):
    id_of = {path: 100 + number for number, path in enumerate(tree)}
    return [{"id": id_of[path], "parent_id": id_of.get(path[:-1]), "name": path[-1]} for path in tree]


def ranks(tree):
    return pd.DataFrame([dict(enumerate(path)) for path in tree if not below(tree, path)]).add_prefix(
        "level_"
    )


def children(tree):
    rows = ([path[-1], *(child[-1] for child in below(tree, path))] for path in tree)
    return "\n".join("\t".join(row) for row in rows if row[1:])


def objects(tree, path):
    return {"name": path[-1], "children": [objects(tree, child) for child in below(tree, path)]}


def maps(tree, path=()):
    return {child[-1]: maps(tree, child) for child in below(tree, path)}


def newick(tree, path):
    inside = ",".join(newick(tree, child) for child in below(tree, path))
    return (inside and f"({inside})") + "'" + path[-1].replace("'", "''") + "':0.5"


def darknet(tree):
    line_of = {path: number for number, path in enumerate(tree)}
    return lines("{0}\t{1}", [(path[-1], line_of.get(path[:-1], -1)) for path in tree])


BY_NAME = {
    "edges csv": lambda tree: csv(edges(tree)),
    "edges, child first and bottom up": lambda tree: csv(edges(tree).iloc[::-1, ::-1], sep=";"),
    "edges with an index": lambda tree: edges(tree).to_csv(),
    "edges parquet": lambda tree: edges(tree).to_parquet(),
    # With no header, a column that repeats itself is taken for ranks, such as "genus", and not for names.
    "parents with no header": lambda tree: csv(pd.DataFrame(records(tree)), header=False),
    "children": children,
    "darknet": darknet,
}
"""Formats in which a name can't repeat, mostly because it is the id."""

BY_PLACE = {
    "parents csv": lambda tree: csv(pd.DataFrame(records(tree))),
    "parents xlsx": lambda tree: xlsx(
        [list(records(tree)[0]), *(list(row.values()) for row in records(tree))]
    ),
    "categories": lambda tree: json.dumps({"categories": records(tree)}),
    "ranks tsv": lambda tree: csv(ranks(tree), sep="\t"),
    "paths": lambda tree: "\n".join(map(" > ".join, tree)),
    "paths with ids": lambda tree: lines("{0} - {1}", enumerate(map(" > ".join, tree))),
    "nested json": lambda tree: json.dumps(objects(tree, tree[0])),
    "nested yaml": lambda tree: yaml.safe_dump(maps(tree), allow_unicode=True),
    "newick": lambda tree: newick(tree, tree[0]) + ";",
    "indented": lambda tree: "\n".join("  " * (len(path) - 1) + path[-1] for path in sorted(tree)),
}

WRITERS = BY_NAME | BY_PLACE
