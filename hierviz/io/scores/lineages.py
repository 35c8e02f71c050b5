"""Outputs that give a lineage for each example, with a confidence at each rank."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import is_no_taxon
from hierviz.errors import InputError, quoted
from hierviz.io.formats import roles
from hierviz.io.formats.cells import NOTHING, SCORED_STEP, is_scored_lineage
from hierviz.io.formats.naming import names_node
from hierviz.io.formats.stored import objects
from hierviz.io.formats.table import Table
from hierviz.io.records import Scores
from hierviz.io.scores.top_k import NO_ANSWER, sparse_scores

Lineage = Sequence[tuple[str, float]]

_RANKED_CLASS = roles.PREDICTION + roles.CLASS + roles.LABEL
_CONFIDENCE = frozenset({*roles.SCORE_WORDS.split("|"), "boot", "bootstrap", "support"})


def assign_lineages(table: Table) -> bool:
    """A column of lineages as SINTAX and mothur write them, or pairs such as Genus and genus_confidence."""
    texts = [n for n in table.free if table.kind(n) == "text"]
    found = table.stated("path") or [n for n in texts if any(map(is_scored_lineage, table.sample(n)))][:1]
    if found:
        return bool(table.assign("path", found))
    if len(table.stated("score") or ()) > 1 and table.stated("ranks"):
        table.assign_stated("ranks")
        table.assign_stated("score")
        return True
    # DADA2 writes tax.Genus and boot.Genus.
    ranks = {
        table.words[n].removeprefix("tax "): n
        for n in table.stated("ranks") or table.free
        if table.kind(n) != "numbers"
    }
    pairs = {}
    for column in table.free:
        words = table.words[column].split()
        rank = " ".join(word for word in words if word not in _CONFIDENCE)
        if rank in ranks and not _CONFIDENCE.isdisjoint(words) and table.kind(column) == "numbers":
            pairs[ranks[rank]] = column
    # class_1 with class_1_score is the best class, and no rank.
    stems = {column: roles.rank_word(table.words[column]) for column in sorted(pairs)}
    numbered = (stem.rstrip("0123456789") for stem in stems.values() if stem[-1:].isdigit())
    if len(pairs) < 2 or any(roles.has_role(stem, _RANKED_CLASS) for stem in numbered):
        return False
    order = list(stems)
    if set(stems.values()).issubset(roles.RANKS):
        order.sort(key=lambda column: roles.RANKS.index(stems[column]))
    return bool(table.assign("ranks", order) and table.assign("score", map(pairs.__getitem__, order)))


def from_lineages(table: Table, tree: Hierarchy) -> Scores:
    @cache
    def nodes_of(steps: tuple[str, ...]) -> list[int | None]:
        return tree.lookup.walk(steps)

    rows, classes, values = [], [], []
    for row, lineage in enumerate(_lineages(table)):
        lineage = [pair for pair in lineage if not _is_empty(pair[0], tree)]
        nodes = nodes_of(tuple(step for step, _ in lineage))
        if nodes and nodes[-1] is None:
            known = max((place for place, node in enumerate(nodes, 1) if node is not None), default=0)
            path = ";".join(step for step, _ in lineage[: known + 1])
            raise InputError(
                f"The lineage in {table.place(row)} leaves the hierarchy at {quoted(path)}. "
                f"{tree.lookup.hint(lineage[known][0])} Use the taxonomy that the classifier was built with."
            )
        # The root is always right, and a rank that the hierarchy skips has no node.
        entries = {tree.ids[node]: value for node, (_, value) in zip(nodes, lineage, strict=True) if node}
        for name, value in (entries or {NO_ANSWER: 0}).items():
            rows.append(row)
            classes.append(name)
            values.append(value)
    # mothur and DADA2 count bootstraps out of 100.
    numbers = np.array(values) / (100 if np.nanmax(values) > 1 else 1)
    return sparse_scores(
        np.array(rows), objects(classes), numbers, len(table), lambda n: table.place(rows[n])
    )


def _is_empty(step: str, tree: Hierarchy) -> bool:
    return (step.casefold() in NOTHING or is_no_taxon(step)) and not names_node(tree, step)


def _lineages(table: Table) -> Iterator[Lineage]:
    if "path" not in table.roles:
        ranks, scores = table.roles["ranks"], table.roles["score"]
        if len(ranks) != len(scores):
            raise InputError(
                f"There are {len(ranks)} ranks and {len(scores)} scores. State a score for each rank."
            )
        columns: Iterable[Lineage] = (
            list(zip(table.texts(r), table.numbers(s).tolist(), strict=True))
            for r, s in zip(ranks, scores, strict=True)
        )
        yield from zip(*columns, strict=True)
        return
    for row, text in enumerate(table.texts(table.roles["path"][0])):
        if not is_no_taxon(rest := SCORED_STEP.sub("", text)) and rest not in ("", "*"):
            raise InputError(
                f"{quoted(rest)} in {table.place(row)} has no confidence, as in 'Bacteria(0.98)'."
            )
        yield [(step, float(value)) for step, value in SCORED_STEP.findall(text)]
