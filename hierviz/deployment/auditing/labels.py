"""The labels in audit sheets that have come back, and what each says of its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import loosely
from hierviz.deployment.auditing.keys import KEY, LABEL, Key, fingerprint_of, is_key, key_in
from hierviz.deployment.policy import Policy
from hierviz.errors import InputError, counted, quoted
from hierviz.io.examples import table_with_header
from hierviz.io.formats.cells import NOTHING
from hierviz.io.formats.sources import Part, read_shards
from hierviz.io.formats.table import Table

_CURE = "Give the sheet that was drawn for the audit, with its header."


@dataclass(frozen=True)
class TrueClass:
    lineage: tuple[int, ...]
    """The policy's nodes from the root down to it, or as far as they go."""
    is_unseen: bool
    """It lies below the last of those, and is none of the policy's."""

    def is_within(self, nodes: Sequence[int]) -> bool:
        return not set(self.lineage).isdisjoint(nodes)

    def bears_out(self, tree: Hierarchy, answer: int) -> bool | None:
        """None where the answer lies below a coarse label."""
        if answer in self.lineage:
            return True
        return None if not self.is_unseen and self.lineage[-1] in tree.lineage(answer) else False


def labels_by_key(policy: Policy, sheets: Any) -> tuple[dict[Key, str], list[str]]:
    """Each row's label, which may be empty, and the readers' remarks. A row may be in several sheets."""
    tree, fingerprint = policy.tree, fingerprint_of(policy)
    is_several = isinstance(sheets, list | tuple) and not any(isinstance(one, dict) for one in sheets)
    labels: dict[Key, str] = {}
    remarks: list[str] = []
    for sheet in sheets if is_several else [sheets]:
        for _, (rows, warnings) in read_shards(sheet, tree, lambda part: _read(part, tree, fingerprint)):
            remarks += warnings
            for key, text, place in rows:
                known = labels.get(key, "")
                if known and text and loosely(known) != loosely(text):
                    raise InputError(
                        f"The example in {place} is there twice, as {quoted(known)} and as {quoted(text)}. "
                        "Keep one label."
                    )
                labels[key] = known or text
    if not labels:
        raise InputError(f"There are no rows to read. {_CURE}")
    if len({key.draw for key in labels}) > 1:
        raise InputError(
            "These rows were drawn from other scores or with another seed, so they are not one sample. Read "
            "each sheet by itself."
        )
    return labels, remarks


def _read(
    part: Part, tree: Hierarchy, fingerprint: str
) -> tuple[list[tuple[Key, str, str]], tuple[str, ...]]:
    table, choices = table_with_header(part, tree, _CURE)
    label = table.assign_one("label", lambda: _column(table, LABEL))
    texts = table.texts(_column(table, KEY))
    keys = [key_in(text, fingerprint) for text in texts]
    if not any(keys) and any(map(is_key, texts)):
        raise InputError(
            "This sheet was drawn for another policy. Read it with the one whose answers it has, or draw a "
            "new sheet for this one."
        )
    blanks = NOTHING.union(text.casefold() for text in choices.stated.missing or ())
    rows = []
    for row, (key, given) in enumerate(zip(keys, table.texts(label or 0), strict=True)):
        text = _as_meant(given, tree, blanks)
        if key is not None:
            rows.append((key, text, table.place(row)))
        elif text or texts[row]:
            raise InputError(
                f"The {quoted(KEY)} in {table.place(row)}, {quoted(texts[row])}, is not one of this "
                f"policy's. In all, {counted(keys.count(None), 'row has', 'rows have')} none. Put back the "
                "key that was drawn, or remove the row."
            )
    return rows, choices.warnings()


def _column(table: Table, name: str) -> int:
    try:
        column = table.named(name)
    except InputError:
        stating = " If the labels are in another column, state it as `label`." if name == LABEL else ""
        raise InputError(f"The sheet has no column {quoted(name)}. {_CURE}{stating}") from None
    if table.keys.count(table.keys[column]) > 1:
        raise InputError(f"Several columns are called {quoted(name)}. Keep one.")
    return column


def _as_meant(text: str, tree: Hierarchy, blanks: frozenset[str]) -> str:
    """A name that is copied from the sheet may bring the apostrophe that kept it from being a formula."""
    if not text or tree.lookup.all(text):
        return text
    return "" if text.casefold() in blanks else text.removeprefix("'")


def true_classes(text: str, answer: int, tree: Hierarchy, hierarchy: Hierarchy) -> list[TrueClass]:
    """All that a label may mean. `hierarchy` has the policy's tree in it, and may have more."""
    # Among namesakes, whoever writes the answer's own name means the answer.
    if loosely(text) == loosely(tree.names[answer]) and tree.lookup.identify(text) in (None, answer):
        return [TrueClass(tuple(tree.lineage(answer)), False)]
    if nodes := tree.lookup.all(text):
        return [TrueClass(tuple(tree.lineage(node)), False) for node in nodes]
    above = hierarchy.lookup.all(text)
    if not above and ">" in text:
        steps = hierarchy.lookup.walk([step.strip() for step in text.split(">") if step.strip()])
        above = [node for node in steps if node is not None][-1:]
        # A whole path whose last step is known, such as one that leaves out some steps.
        last = steps[-1] if steps else None
        node = None if last is None else tree.lookup.identify(hierarchy.ids[last])
        if node is not None:
            return [TrueClass(tuple(tree.lineage(node)), False)]
    lineages = (
        [tree.lookup.identify(hierarchy.ids[step]) for step in hierarchy.lineage(node)] for node in above
    )
    return [TrueClass((0, *filter(None, lineage)), True) for lineage in lineages]
