"""Each loss against the published values, and against its formula written out node by node."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, logsigmoid

from hierviz import Hierarchy
from hierviz.losses import HXE, LOSSES, DeepRTC, FlatSoftmax

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "reference-values.json").read_text("utf-8"))
TREE = Hierarchy.from_edges(REFERENCE["edges"])
CASES = [
    *((name, {}) for name in LOSSES),
    ("flat_softmax", {"label_smoothing": 0.2}),
    ("hxe", {"alpha": 0.7}),
    *(("multilabel_focal", {"alpha": 0.3, "gamma": gamma}) for gamma in (0, 0.5, 2)),
    ("deep_rtc", {"cut_probability": 1}),
]


def random_tree(seed, size):
    random = np.random.default_rng(seed)
    parents = [-1, *(int(random.integers(node * (seed % 2) // 2, node)) for node in range(1, size))]
    edges = [(f"n{parent}", f"n{node}") for node, parent in enumerate(parents) if node]
    return Hierarchy.from_edges(edges[at] for at in random.permutation(len(edges)))


def literal(loss, tree, row, y):
    theta = {tree.index(node): value for node, value in zip(loss.columns, row, strict=True)}
    above = {node: tree.lineage(node) for node in range(len(tree))}
    path, leaves, parent = above[y][1:], tree.leaves.tolist(), tree.parents.tolist()

    def lse(values):
        return torch.stack(list(values)).logsumexp(0)

    def log_p(scores, u):
        return lse(scores[v] for v in leaves if u in above[v]) - lse(scores[v] for v in leaves)

    def unrelated(u):
        return [v for v in theta if v not in above[u] and u not in above[v]]

    def focal(logit):
        return -(loss.gamma * logsigmoid(-logit)).exp() * logsigmoid(logit)

    if y == 0:
        return 0 * row.sum()
    match loss.name:
        case "flat_softmax":
            uniform = (row - row.logsumexp(0)).mean()
            return -(1 - loss.label_smoothing) * log_p(theta, y) - loss.label_smoothing * uniform
        case "hxe":
            steps = (log_p(theta, u) - log_p(theta, parent[u]) for u in path)
            return -sum(np.exp(-loss.alpha * depth) * step for depth, step in enumerate(steps))
        case "multilabel_focal":
            wrong = sum(focal(-theta[v]) for v in unrelated(y))
            return loss.alpha * sum(focal(theta[u]) for u in path) + (1 - loss.alpha) * wrong
        case "conditional_softmax":
            return sum(lse(theta[v] for v in theta if parent[v] == parent[u]) - theta[u] for u in path)
        case "conditional_sigmoid":
            asked = (u for u in theta if parent[u] in above[y][:-1])
            return -sum(logsigmoid(theta[u] if u in path else -theta[u]) for u in asked)
        case "soft_max_descendant":
            return sum((lse(theta[v] for v in [u, *unrelated(u)]) - theta[u]) / tree.sizes[u] for u in path)
        case "soft_max_margin":
            wrong = unrelated(y)
            return lse(theta[v] + loss.alpha * (v in wrong) for v in theta) - theta[y]
    beta = {u: sum(theta[v] for v in above[u]) for u in theta}
    if loss.name == "ps_softmax":
        return -log_p(beta, y)
    if loss.cut_probability == 1:
        return lse(beta[v] for v in beta if parent[v] == 0) - beta[path[0]]
    return lse(beta[v] for v in [y, *(v for v in leaves if y not in above[v])]) - beta[y]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("case", REFERENCE["losses"], ids=lambda case: case["loss"])
def test_reference_values(case, dtype):
    given = REFERENCE["parametrisations"][case["scores_of"]]
    loss = LOSSES[case["loss"]](TREE, **case["hyperparameters"])
    targets = torch.tensor([loss.classes.index(label) for label in REFERENCE["labels"]])
    assert (list(loss.columns), loss.parametrisation) == (given["columns"], case["scores_of"])
    assert loss(torch.tensor(given["scores"], dtype=dtype), targets).item() == pytest.approx(
        case["mean"], abs=1e-5
    )


def test_every_loss_has_a_reference_value():
    assert {case["loss"] for case in REFERENCE["losses"]} == set(LOSSES)


@pytest.mark.parametrize(("seed", "size", "scale"), [(0, 2, 1), (1, 9, 1), (2, 37, 3), (3, 24, 1e4)])
@pytest.mark.parametrize("inner", [False, True])
@pytest.mark.parametrize(("name", "settings"), CASES)
def test_values_and_gradients_follow_the_formula(name, settings, inner, seed, size, scale):
    tree = random_tree(seed, size)
    nodes = np.random.default_rng(seed).permutation(np.arange(size) if inner else tree.leaves).tolist()
    loss = LOSSES[name](tree, **settings, classes=[tree.ids[node] for node in nodes], reduction="none")
    generator = torch.Generator().manual_seed(seed)
    theta = scale * torch.randn(len(nodes), loss.num_outputs, dtype=torch.float64, generator=generator)
    found = loss(theta.requires_grad_(), torch.arange(len(nodes)))
    expected = torch.stack([literal(loss, tree, row, y) for row, y in zip(theta, nodes, strict=True)])
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value.sum(), theta) for value in (found, expected)))


@pytest.mark.parametrize(("name", "settings"), [*CASES, ("deep_rtc", {"cut_probability": 0.3})])
def test_gradcheck(name, settings):
    tree = random_tree(1, 9)
    loss = LOSSES[name](tree, **settings, classes=tree.ids)

    def with_the_same_cuts(theta):
        torch.manual_seed(0)
        return loss(theta, torch.arange(len(tree)))

    torch.manual_seed(1)
    theta = torch.randn(len(tree), loss.num_outputs, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(with_the_same_cuts, theta)


def test_hxe_and_label_smoothing_at_zero_are_a_flat_softmax():
    torch.manual_seed(0)
    theta, targets = 3 * torch.randn(40, 14), torch.randint(14, (40,))
    for loss in (
        HXE(TREE, alpha=0, reduction="none"),
        FlatSoftmax(TREE, label_smoothing=0, reduction="none"),
    ):
        torch.testing.assert_close(loss(theta, targets), cross_entropy(theta, targets, reduction="none"))
    smoothed = cross_entropy(theta, targets, label_smoothing=0.3)
    torch.testing.assert_close(FlatSoftmax(TREE, label_smoothing=0.3)(theta, targets), smoothed)


def test_deep_rtc_sums_to_one_on_random_cuts():
    torch.manual_seed(0)
    loss, labels = DeepRTC(TREE, cut_probability=0.3, classes=TREE.ids), torch.randint(1, len(TREE), (200,))
    cuts = loss._random_cuts(labels)
    p = loss._log_probabilities(3 * torch.randn(200, len(TREE)), cuts).exp()
    torch.testing.assert_close((p * cuts).sum(0), torch.ones(200))
    by_node = cuts[loss._levels.rows]
    assert by_node.unique(dim=1).shape[1] > 20
    for leaf in TREE.leaves:
        assert (by_node[TREE.lineage(leaf)].sum(0) == 1).all()
    assert all(by_node[TREE.lineage(label), row].sum() == 1 for row, label in enumerate(labels))


def test_deep_rtc_draws_a_cut_for_each_example_at_the_stated_rate(animals):
    def losses():
        generator = torch.Generator().manual_seed(0)
        loss = DeepRTC(animals, 0.25, ["owl", "jay", "cat", "dog"], reduction="none", generator=generator)
        return loss(torch.zeros(4000, 6), torch.zeros(4000, dtype=torch.int64))

    # With equal logits, the loss is the log of the cut's size: 3 if it stops at "bird", and else 4.
    sizes = losses().exp().round()
    assert set(sizes.tolist()) == {3, 4}
    assert (sizes == 3).float().mean() == pytest.approx(0.25, abs=0.025)
    assert torch.equal(losses(), losses())
