"""The fast method against a literal twin: an explicit binomial sum, at every threshold in turn."""

from fractions import Fraction
from math import comb, sqrt

import numpy as np
import pytest

import hierviz
from hierviz.deployment import Target, deploy, partition
from hierviz.evaluation.guarantee import required_rank
from tests.deployment.populations import GENERA, SPECIES, TREE, evaluated, population

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def literal_threshold(search, test, target, level, lowest):
    """A part is its confidences, and a function from a threshold to whether each answer is correct."""
    target, level = Fraction(str(target)), Fraction(str(level))

    def merit(threshold):
        answers = search[1](threshold)
        n, e = len(answers), answers.count(False)
        return ((1 - target) * n - e - 1) / sqrt(n * target * (1 - target)) if n else -1

    def passes(threshold):
        answers = test[1](threshold)
        n, e = len(answers), answers.count(False)
        return sum(comb(n, i) * (1 - target) ** i * target ** (n - i) for i in range(e + 1)) <= 1 - level

    def downwards(confidences):
        return sorted({lowest, *(p for p in confidences if p > lowest)}, reverse=True)

    start, kept = max(downwards(search[0]), key=merit), 1.0
    if merit(start) <= 0:
        return kept
    for threshold in [start, *(p for p in downwards(test[0]) if p < start)]:
        if not passes(threshold):
            break
        kept = threshold
    return kept


def is_above(tree, answer, label):
    return tree.index(answer) in tree.lineage(tree.index(label))


@pytest.mark.parametrize("rule", ["threshold", "expected_recall"])
@pytest.mark.parametrize(("name", "lowest"), [("flat_softmax", 0.0), ("multilabel", 0.3)])
def test_one_threshold_on_a_front(bush, model_output, name, lowest, rule):
    scores, labels, classes = model_output(name, rows=120)
    labels[::15] = [bush.ids[bush.parents[bush.index(label)]] for label in labels[::15]]
    options = {"parametrisation": name, "classes": classes, "min_threshold": lowest * (rule == "threshold")}
    evaluation = hierviz.evaluate(bush, scores, labels, **options).with_rule(rule)

    def seen(part):
        def answers(threshold):
            given = zip(part.predict(threshold), part.rows, strict=True)
            return [is_above(bush, answer, labels[row]) for answer, row in given if answer != bush.ids[0]]

        return part.curve().ceilings[1:].tolist(), answers

    found = []
    for seed, target in enumerate([0.5, 0.7, 0.8, 0.9, 0.99]):
        parts = partition(evaluation, share=0.9, seed=seed)
        search, test = map(seen, parts._search_and_test)
        found.append(deploy(parts, target, 0.8, among="answered").threshold)
        assert found[-1] == literal_threshold(search, test, target, 0.8, evaluation.min_threshold)
    assert min(found) < 1 == max(found)


@pytest.mark.parametrize("lowest", [0.0, 0.75])
@pytest.mark.parametrize("model", [{"steps": 16}, {"steps": 256}, {"steps": 256, "noise": 0.5}])
def test_tiers_and_branches(model, lowest):
    probabilities, labels = population(size=600, **model)
    labels = [GENERA[label // 2] if row % 40 == 0 else SPECIES[label] for row, label in enumerate(labels)]
    evaluation = evaluated(probabilities, labels, min_threshold=lowest)
    tiers = [
        (SPECIES, probabilities, [(SPECIES[:2], 0.7), (SPECIES[2:], 0.85)]),
        (GENERA, probabilities.reshape(-1, 3, 2).sum(2), [(GENERA, 0.8)]),
    ]
    found = set()
    for seed in range(6):
        parts = partition(evaluation, share=0.8, seed=seed)
        targets = {"depth 1": 0.8, "leaves": Target(0.85, {"owl": 0.7})}
        deployment, answers, thresholds = deploy(parts, confidence_level=0.8, targets=targets), {}, []
        for names, p, branches in tiers:
            for nodes, target in branches:
                proposals = {
                    row: (names[p[row].argmax()], float(p[row].max()))
                    for row in range(600)
                    if row not in answers and names[p[row].argmax()] in nodes
                }

                def seen(part, proposals=proposals):
                    here = [(*proposals[row], labels[row]) for row in part.rows if row in proposals]
                    judged = [(p, is_above(TREE, node, label)) for node, p, label in here]
                    return [p for p, _ in judged], lambda t: [right for p, right in judged if p > t]

                thresholds.append(literal_threshold(*map(seen, parts._search_and_test), target, 0.8, lowest))
                answers |= {row: node for row, (node, p) in proposals.items() if p > thresholds[-1]}
        assert deployment.table["threshold"][:-1].tolist() == thresholds
        assert list(deployment.held_out_answers()) == [answers.get(r, "animal") for r in parts.held_out.rows]
        found |= set(thresholds)
    assert min(found) < 1 < len(found)


@pytest.mark.parametrize(("examples", "target"), [(3000, "0.5"), (3000, "0.9"), (2000, "0.02")])
def test_a_rank_among_many_examples_is_that_of_the_whole_binomial_sum(examples, target):
    hit, whole = Fraction(target).as_integer_ratio()
    chances = (comb(examples, k) * hit**k * (whole - hit) ** (examples - k) for k in range(examples + 1))
    below = np.array(list(chances), dtype=object).cumsum()
    for level in ("0.01", "0.95", "0.999999"):
        expected = 1 + int((below < Fraction(level) * whole**examples).sum())
        assert required_rank(examples, float(target), float(level)) == expected
