import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import hierviz
from benchmarks.literal import Literal
from hierviz import InputError
from hierviz.comparison import rule_curve, rule_predictions
from hierviz.evaluation.rules import RULES

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.mark.parametrize(
    ("rule", "parameter", "answer"),
    [
        ("leaf", None, "c"),
        ("top_down", None, "a"),
        ("climbing", 0.5, "root"),
        ("majority", None, "G"),
        ("plurality", None, "G"),
        ("expected_information", None, "c"),
        ("darts", 1.3, "G"),
        ("darts", float("inf"), "root"),
        ("reject", 0.39, "c"),
        ("minimum_risk", None, "a"),
    ],
)
def test_an_example_worked_on_paper(rule, parameter, answer):
    tree = hierviz.Hierarchy.from_parents({"G": "root", "a": "G", "b": "G", "c": "root", "d": "root"})
    options = {"parametrisation": "leaf_probabilities", "classes": list("abcd")}
    evaluation = hierviz.evaluate(tree, [[0.30, 0.28, 0.40, 0.02]], ["a"], **options)
    assert rule_predictions(evaluation, rule, parameter).tolist() == [answer]


def literally(rule, literal, heights, p, value):
    information, leaf = literal.information, max(literal.leaves, key=p.__getitem__)
    candidates = [0, *(node for node in literal.candidates if information[node] > 0)]

    def at(threshold):
        passing = [node for node in candidates if p[node] > threshold]
        return max(passing, key=lambda node: (information[node], p[node]), default=0)

    def risk(guess):
        common = (
            [u for u in literal.ancestors[guess] if u in literal.ancestors[v]][-1] for v in literal.leaves
        )
        return sum(p[v] * heights[u] for v, u in zip(literal.leaves, common, strict=True))

    def f1(answer):
        chances = (p[v] - p[literal.children[v]].sum() for v in range(len(p)))
        return sum(chance * literal.metrics(v, answer)["f1"] for v, chance in enumerate(chances))

    node = 0
    while literal.children[node]:
        node = max(literal.children[node], key=p.__getitem__)
    return {
        "threshold": lambda: at(value),
        "climbing": lambda: next(
            (u for u in literal.ancestors[leaf][::-1] if u in candidates and p[u] > value), 0
        ),
        "reject": lambda: leaf if p[leaf] > value else 0,
        "darts": lambda: max(candidates, key=lambda u: p[u] * (information[u] + value)),
        "expected_recall": lambda: max(
            candidates, key=lambda u: literal.expected_recall(p, u) - value * (1 - p[u])
        ),
        "leaf": lambda: leaf,
        "majority": lambda: at(0.5),
        "plurality": lambda: at(max(sorted(p[family])[-2] for family in literal.children if len(family) > 1)),
        "expected_information": lambda: max(candidates, key=lambda u: p[u] * information[u]),
        "top_down": lambda: node,
        "minimum_risk": lambda: min(literal.leaves, key=risk),
        "expected_f1": lambda: max(candidates, key=f1),
    }[rule]()


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_each_rule_against_its_definition(tree, rule, seed):
    random, literal = np.random.default_rng(seed), Literal(tree.parents.tolist())
    names = ["ps_softmax", "conditional_softmax", "descendant_softmax", "multilabel"]
    names = names[: {"minimum_risk": 2, "expected_f1": 3}.get(rule)]
    name, scores = random.choice(names), random.normal(0, 2, (30, len(tree) - 1))
    labels = random.integers(len(tree), size=30)
    evaluation = hierviz.evaluate(tree, scores, [tree.ids[node] for node in labels], parametrisation=name)
    value = {"τ": random.random(), "λ": random.exponential(2), None: None}[RULES[rule].parameter]

    rows = hierviz.Confidences(tree, name)(torch.tensor(scores)).numpy()
    expected = [literally(rule, literal, tree.heights, p, value) for p in rows]
    assert rule_predictions(evaluation, rule, value).tolist() == [tree.ids[node] for node in expected]

    ruled = evaluation.with_rule(rule)
    dial = 0.9 if value is None else value / (1 + value) if RULES[rule].parameter == "λ" else value
    assert ruled.predict(dial).tolist() == [tree.ids[node] for node in expected]
    confidences = hierviz.inspection.example_table(ruled, dial)["confidence"]
    assert confidences.tolist() == pytest.approx(rows[np.arange(30), expected])

    curve = rule_curve(evaluation, rule, "f1", "distance")
    point = (
        curve.iloc[0] if value is None or not any(expected) else curve[curve["parameter"] <= value].iloc[0]
    )
    for metric in ("f1", "distance"):
        values = [
            literal.metrics(label, answer)[metric] for label, answer in zip(labels, expected, strict=True)
        ]
        assert point[metric] == pytest.approx(np.mean(values))
        assert ruled.at(dial)[metric] == pytest.approx(np.mean(values))


@pytest.mark.parametrize(
    ("options", "rule", "parameter", "message"),
    [
        ({"parametrisation": "multilabel"}, "minimum_risk", None, "which Multi-label sigmoid doesn't give"),
        ({"classes": ["bird", "owl", "jay", "cat", "dog"]}, "minimum_risk", None, "classes at inner nodes"),
        ({"parametrisation": "ps_softmax", "min_threshold": 0.1}, "darts", 1, "down to a threshold of 0"),
        ({"parametrisation": "ps_softmax"}, "darts", -1, "0 or more"),
        ({"parametrisation": "ps_softmax"}, "climbing", None, "takes τ"),
        ({"parametrisation": "ps_softmax"}, "leaf", 0.5, "takes no parameter"),
    ],
)
def test_a_rule_that_cannot_be_served_says_why(animals, options, rule, parameter, message):
    evaluation = hierviz.evaluate(
        animals, -np.eye(5)[:1], ["owl"], **{"parametrisation": "flat_softmax"} | options
    )
    with pytest.raises(InputError, match=message):
        rule_predictions(evaluation, rule, parameter)


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_keeps_to_a_limit_on_answers(simulate, rule):
    allowed = ["a", "a/b", "f/g"]
    (run,) = simulate(np.random.default_rng(0), 200, [3], candidates=allowed)
    answers = set(rule_predictions(run, rule, 0.3 if RULES[rule].parameter else None))
    assert {"a/b"} <= answers <= {run.tree.ids[0], *allowed}
