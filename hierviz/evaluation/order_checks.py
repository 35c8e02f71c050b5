"""Signs that columns or labels are matched to the wrong nodes. Neither sign is sure to show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from hierviz.core.arrays import Indices
from hierviz.core.columns import ids_of, siblings_together
from hierviz.core.engine import Engine, Hardware
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.outcomes import Outcomes
from hierviz.core.readout import Readout
from hierviz.evaluation.score_sources import ScoreSource, score_batches
from hierviz.matching.labels import LabelMatch
from hierviz.notes import Note

NEAR_CHANCE, SCATTERED, BETTER_ORDER = "near_chance", "scattered_mistakes", "better_order"
SIGNS_AGAINST_ORDER = (NEAR_CHANCE, SCATTERED, BETTER_ORDER)

_FEWEST_EXAMPLES = 20
_MOST_EXAMPLES = 2000
_MOST_RESCORED = 256
_SHUFFLES = 20


@dataclass(frozen=True)
class _Fit:
    """How well the most confident leaves fit the labels."""

    accuracy: float
    chance: float
    is_near_chance: bool
    closeness: float | None
    """How many standard deviations closer to their labels mistakes lie than with shuffled columns."""

    @property
    def is_scattered(self) -> bool:
        return self.closeness is not None and self.closeness < 2

    def is_clearly_better_than(self, other: "_Fit") -> bool:
        if self.is_near_chance or other.is_near_chance:
            return not self.is_near_chance
        if self.closeness is None or other.closeness is None or self.accuracy < other.accuracy - 0.01:
            return False
        return self.closeness > max(4, 1.25 * other.closeness)


def order_notes(
    readout: Readout, fronts: Fronts, labels: LabelMatch, scores: ScoreSource | None
) -> list[Note]:
    examples = np.flatnonzero(~labels.unseen & (labels.nodes != 0))
    if len(examples) < _FEWEST_EXAMPLES:
        return []
    examples = _spread(examples, _MOST_EXAMPLES)
    leaves = fronts.leaves.numpy()[examples]
    fit, notes = _fit(readout.tree, labels.nodes[examples], leaves), []

    if fit.is_near_chance:
        text = (
            f"Leaf accuracy is near chance: about {fit.accuracy:.1%}, against {fit.chance:.1%}. "
            "Check the order of the columns, and that the labels belong to these rows."
        )
        notes.append(Note(NEAR_CHANCE, text))
    # A list of allowed classes may well leave only distant ones to confuse.
    elif fit.is_scattered and readout.allowed is None:
        text = (
            "Mistakes lie no closer in the tree than they would with the columns shuffled, though real "
            "models confuse similar classes. Check the order of the columns."
        )
        notes.append(Note(SCATTERED, text))
    is_doubted = bool(notes) or readout.order_assumed or labels.order_assumed
    can_try_orders = (scores is not None or readout.kind.is_flat()) and readout.columns and not readout.top_k
    if is_doubted and can_try_orders and not readout.is_combined:
        notes += _better_order(readout, scores, labels, examples, leaves, fit)
    return notes


def given_answer_notes(tree: Hierarchy, answers: Indices, labels: LabelMatch) -> list[Note]:
    examples = np.flatnonzero((answers != 0) & (tree.child_counts[labels.nodes] == 0))
    if len(examples) < _FEWEST_EXAMPLES:
        return []
    # An answer is correct where the label is below it, just as a leaf is where it is below a coarse label.
    examples = _spread(examples, _MOST_EXAMPLES)
    fit = _fit(tree, answers[examples], labels.nodes[examples])
    text = (
        f"The answers are correct about as often as by chance: {fit.accuracy:.1%}, against {fit.chance:.1%}. "
        "Check that the labels belong to these rows, or give both an id column."
    )
    return [Note(NEAR_CHANCE, text)] if fit.is_near_chance else []


def _spread(examples: Indices, most: int) -> Indices:
    return examples[:: -(-len(examples) // most)]


def _fit(tree: Hierarchy, labels: Indices, leaves: Indices) -> _Fit:
    outcomes = _outcomes(tree, labels, leaves)
    is_wrong = (outcomes.common != outcomes.label).numpy()
    accuracy = 1 - float(is_wrong.mean())
    chance = float(tree.sizes[labels].mean() / tree.sizes[0])
    noise = 3 * (chance * (1 - chance) / len(labels)) ** 0.5
    # The second bound spares a good model where few examples, or coarse labels, put chance high.
    is_near_chance = accuracy < min(chance + noise + min(chance, 0.05) + 2 / len(labels), (1 + chance) / 2)
    is_wrong &= tree.child_counts[labels] == 0
    return _Fit(accuracy, chance, is_near_chance, _closeness(tree, labels[is_wrong], leaves[is_wrong]))


def _outcomes(tree: Hierarchy, labels: Indices, answers: Indices) -> Outcomes:
    unseen = torch.from_numpy(np.zeros(labels.shape, dtype=bool))
    return Outcomes(tree, torch.from_numpy(labels), torch.from_numpy(answers), unseen)


def _closeness(tree: Hierarchy, labels: Indices, mistakes: Indices) -> float | None:
    if len(labels) < _FEWEST_EXAMPLES:
        return None
    # Both ends of a mistake move together, as they do under a wrong order with integer labels.
    leaves, ends = np.unique(np.stack([labels, mistakes]), return_inverse=True)
    random = np.random.default_rng(0)
    # Under another order, a leaf's column may have gone to a class at an inner node.
    classes = np.union1d(tree.leaves, leaves)
    shuffles = [random.choice(classes, len(leaves), replace=False) for _ in range(_SHUFFLES)]
    moved = np.stack([leaves, *shuffles])[:, ends.reshape(2, -1)]
    shared = tree.information[_outcomes(tree, moved[:, 0], moved[:, 1]).common.numpy()].mean(1)
    spread = float(shared[1:].std())
    # In a tree so small or flat that luck alone often gives the same, closeness tells nothing.
    if spread < 1e-9 or len(tree.leaves) < 10:
        return None
    return float(shared[0] - shared[1:].mean()) / spread


def _better_order(
    readout: Readout,
    scores: ScoreSource | None,
    matched: LabelMatch,
    examples: Indices,
    leaves: Indices,
    fit: _Fit,
) -> list[Note]:
    """Tries the usual orders, and names the one that fits best if it is clearly better."""
    tree, current, trials = readout.tree, readout.columns_for(readout.scored_ids()).nodes, {}
    if fit.is_near_chance and matched.order is not None:
        positions = matched.given.astype(np.int64)
        if positions.min() >= 1:
            shifted = readout.columns_for(matched.order.ids).nodes[positions[examples] - 1]
            trials["the labels read as 1-based (subtract 1 from them)"] = _fit(tree, shifted, leaves)

    is_flat = readout.kind.is_flat()
    if not is_flat:
        if not fit.is_near_chance:
            return []
        examples = _spread(examples, _MOST_RESCORED)
    for title, nodes in _usual_orders(tree, current, is_flat):
        relabel = np.arange(len(tree))
        if is_flat or scores is None:
            relabel[current] = nodes
            new_leaves = relabel[leaves]
        else:
            relabel[current[tree.is_class[current]]] = nodes[tree.is_class[nodes]]
            new_leaves = _rescored_leaves(readout, nodes, scores, matched.rows.numbers[examples])
        labels = matched.nodes[examples]
        trials[f"the columns {title}"] = _fit(tree, labels, new_leaves)
        if matched.order is not None:
            trials[f"the columns and the labels {title}"] = _fit(tree, relabel[labels], new_leaves)

    better = {title: trial for title, trial in trials.items() if trial.is_clearly_better_than(fit)}
    if not better:
        return []
    title = max(better, key=lambda name: (round(better[name].accuracy, 2), better[name].closeness or 0))
    gain = f"accuracy is about {better[title].accuracy:.1%}" if fit.is_near_chance else "mistakes lie closer"
    return [Note(BETTER_ORDER, f"Another order would fit better: with {title}, {gain}.")]


def _usual_orders(tree: Hierarchy, current: Indices, is_flat: bool) -> Iterator[tuple[str, Indices]]:
    nodes = sorted(current.tolist())
    orders = {
        "sorted as text by id": sorted(nodes, key=tree.ids.__getitem__),
        "sorted as numbers by id": sorted(nodes, key=lambda node: _with_numbers(tree.ids[node])),
        "sorted as text by name": sorted(nodes, key=tree.names.__getitem__),
        "in the order of the hierarchy's file": nodes,
    }
    if not is_flat:
        grouped = [tree.index(node_id) for node_id in siblings_together(tree)]
        orders["in groups of siblings, parent by parent"] = [0, *grouped] if nodes[0] == 0 else grouped
    tried = [current.tolist()]
    for title, order in orders.items():
        if order not in tried:
            tried.append(order)
            yield title, np.array(order)


def _with_numbers(text: str) -> list[tuple[int, str]]:
    """Sorts '2' before '10'."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"0*(\d+)", text)]


def _rescored_leaves(readout: Readout, nodes: Indices, scores: ScoreSource, rows: Indices) -> Indices:
    sample = torch.cat(list(score_batches(scores.open(), rows, len(readout.tree))))
    engine = Engine(replace(readout, columns=ids_of(readout.tree, nodes), temperature=1.0), Hardware("cpu"))
    return engine.fronts(lambda start, stop: sample[start:stop], len(sample)).leaves.numpy()
