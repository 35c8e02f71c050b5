"""The engine beside the literal algorithms, on random trees with ties."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import hierviz
from benchmarks.literal import Literal, area
from hierviz.core.metrics import METRICS
from hierviz.core.parametrisations import PARAMETRISATIONS, Values

pytestmark = [
    pytest.mark.filterwarnings("ignore::hierviz.InputWarning"),
    pytest.mark.parametrize("name", PARAMETRISATIONS),
]
some = settings(max_examples=30)


@dataclass
class Problem:
    name: str
    tree: hierviz.Hierarchy
    columns: list
    scores: torch.Tensor
    labels: list
    unseen: list
    min_threshold: float
    candidates: list | None

    @property
    def literal(self):
        inner = {node for node in self.columns if self.tree.child_counts[node]}
        return Literal(self.tree.parents.tolist(), sorted(inner) * PARAMETRISATIONS[self.name].is_flat())

    @property
    def temperature(self):
        # Where σ(β) rounds to 1 the engine still ranks by β, which the literal version never sees.
        return 64 if self.name == "deep_rtc" else 1

    def ids(self, nodes):
        return [self.tree.ids[node] for node in nodes]

    def evaluate(self, **options):
        return hierviz.evaluate(
            self.tree,
            self.scores,
            self.ids(self.labels),
            parametrisation=self.name,
            classes=self.ids(self.columns),
            unseen=self.unseen,
            min_threshold=self.min_threshold,
            candidates=self.candidates and self.ids(self.candidates),
            temperature=self.temperature,
            **options,
        )

    def confidences(self, temperature=None):
        module = hierviz.Confidences(
            self.tree, self.name, classes=self.ids(self.columns), temperature=temperature or self.temperature
        )
        return module(self.scores).numpy()


@st.composite
def problems(draw, name, dtype=torch.float64):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    # A short reach gives chains of single children, and a long one gives bushes.
    reach, size = draw(st.sampled_from([2, 4, 50])), draw(st.integers(2, 45))
    parents = [-1, *(int(random.integers(max(0, node - reach), node)) for node in range(1, size))]
    parents.append(parents[-1])
    order = np.append(0, 1 + random.permutation(size))
    shuffled = [-1, *np.argsort(order)[np.array(parents)[order[1:]]].tolist()]
    tree = hierviz.Hierarchy.from_parents(shuffled, ids=[f"n{node}" for node in range(size + 1)])

    kind = PARAMETRISATIONS[name]
    columns = draw(st.sampled_from(kind.spans)).nodes(tree)
    if kind.is_flat() and draw(st.booleans()):
        columns = np.append(columns, random.integers(1, len(tree), 3))
    rows = draw(st.integers(1, 20))
    shape = rows, len(columns)
    if draw(st.booleans()):
        logits = random.choice([-np.inf, -2, 0, 0, 0, 2, 25], shape)
    else:
        logits = random.normal(0, 3, shape)
    scores = torch.tensor(logits)
    if kind.takes is Values.DISTRIBUTION:
        scores[:, 0].clamp_(min=-2)
        scores = scores.softmax(1)
    elif kind.takes is Values.PROBABILITIES:
        scores = scores.sigmoid()

    candidates = [*random.integers(0, len(tree), 8).tolist(), int(tree.leaves[0])]
    return Problem(
        name,
        tree,
        random.permutation(columns).tolist(),
        scores.to(dtype),
        random.integers(0, len(tree), rows).tolist(),
        (random.random(rows) < 0.2).tolist(),
        draw(st.sampled_from([0, 0, 0.25, 0.5])),
        draw(st.sampled_from([None, None, candidates])),
    )


def fronts_of(problem, evaluation):
    fronts = (evaluation.predictions.front(row) for row in range(len(evaluation)))
    return [
        list(zip(map(problem.tree.index, front["node"]), front["confidence"], strict=True))
        for front in fronts
    ]


@some
@given(data=st.data())
def test_confidences(name, data):
    problem = data.draw(problems(name))
    is_finished = PARAMETRISATIONS[name].takes is Values.PROBABILITIES
    temperature = 1 if is_finished else data.draw(st.sampled_from([1, 0.5, 10]))
    expected = problem.literal.confidences(name, problem.scores, problem.columns, temperature)
    np.testing.assert_allclose(problem.confidences(temperature), expected, rtol=1e-9, atol=1e-200)


@some
@given(data=st.data())
def test_fronts(name, data):
    problem = data.draw(problems(name))
    literal = problem.literal
    # Both start from the same p, since rounding decides what ties.
    expected = [literal.front(p, problem.min_threshold, problem.candidates) for p in problem.confidences()]
    assert fronts_of(problem, problem.evaluate()) == expected


@some
@given(data=st.data())
def test_curves(name, data):
    problem = data.draw(problems(name))
    evaluation = problem.evaluate()
    points = problem.literal.curve(fronts_of(problem, evaluation), problem.labels, problem.unseen)
    for metric in METRICS:
        curve = evaluation.curve("threshold", metric)
        np.testing.assert_allclose(curve.y, [point[metric] for point in points], atol=1e-12)
    assert curve.ceilings.tolist() == [point["score"] for point in points]
    for threshold, point in list(zip(curve.thresholds, points, strict=True))[:: len(points) // 5 + 1]:
        assert evaluation.at(threshold) == pytest.approx(
            {m: point[m] for m in METRICS}, abs=1e-12, nan_ok=True
        )
    summary = evaluation.summary()
    assert summary["AC"] == pytest.approx(area(points, "correct"), abs=1e-12)
    assert summary["AP"] == pytest.approx(area(points, "precision"), abs=1e-12)


@some
@given(data=st.data())
def test_batch_size_and_order_of_examples_change_nothing(name, data):
    problem = data.draw(problems(name, data.draw(st.sampled_from([torch.float32, torch.float64]))))
    order = data.draw(st.permutations(range(len(problem.labels))))
    shuffled = replace(
        problem,
        scores=problem.scores[order],
        labels=[problem.labels[row] for row in order],
        unseen=[problem.unseen[row] for row in order],
    )
    whole, batched = problem.evaluate(), shuffled.evaluate(batch_size=data.draw(st.integers(1, 7)))
    fronts = fronts_of(problem, whole)
    assert fronts_of(problem, batched) == [fronts[row] for row in order]
    assert batched.summary() == pytest.approx(whole.summary(), abs=1e-12, nan_ok=True)


@pytest.mark.gpu
@pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="no GPU")
@some
@given(data=st.data())
def test_a_gpu_agrees_with_the_cpu(name, data):
    problem = data.draw(problems(name, torch.float32))
    p = problem.confidences()
    on_gpu = problem.evaluate(device="cuda" if torch.cuda.is_available() else "mps")
    # Rounding may break a tie the other way, so each answer is held against the CPU's confidences.
    for row, front in enumerate(fronts_of(problem, on_gpu)):
        nodes, confidences = zip(*front, strict=True)
        np.testing.assert_allclose(confidences, p[row, list(nodes)], atol=1e-5)
        expected = problem.literal.front(p[row], problem.min_threshold + 1e-4, problem.candidates)
        information = problem.literal.information
        for node, confidence in expected:
            assert any(information[n] >= information[node] and c > confidence - 1e-5 for n, c in front)
