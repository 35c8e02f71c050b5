import pickle

import numpy as np
import pytest
import torch

import hierviz
from benchmarks.literal import Literal
from benchmarks.synthetic import model_outputs
from hierviz import InputError
from hierviz.comparison import Comparison, rule_curve
from hierviz.core.costs import Costs
from hierviz.core.expectations import BestByRecall
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.deployment import reliability_at
from hierviz.evaluation.rescoring import at_temperature
from hierviz.evaluation.rules import RULES
from hierviz.inspection import example_across_runs, ladder

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
every_parametrisation = pytest.mark.parametrize("name", PARAMETRISATIONS)
RULE = "expected_recall"
COSTS = Costs(value={"leaves": 5, "depth 1": 1, "*": 2}, cost={"leaves": 4, "*": 9}, review=0.25)


def random_tree(seed, nodes=70):
    """With single-child chains, leaves at many depths, and more nodes than two blocks of rows."""
    random = np.random.default_rng(seed)
    parents = {f"n{node}": f"n{random.integers(max(node - 12, 0), node)}" for node in range(1, nodes)}
    return hierviz.Hierarchy.from_parents(parents | {"last": "n0"})


def run(name="flat_softmax", seed=0, rows=60, dtype=torch.float64, ties=False, **options):
    tree = random_tree(seed)
    scores, columns, labels = model_outputs(tree, PARAMETRISATIONS[name], rows)
    scores = (3 * scores if name.endswith("softmax") else scores).to(dtype)
    if ties and name != "leaf_probabilities":
        scores = (scores * 4).round() / 4 if scores.max() <= 1 else scores.round()
    options |= {"parametrisation": name, "classes": [tree.ids[node] for node in columns]}
    evaluation = hierviz.evaluate(tree, scores, [tree.ids[node] for node in labels], **options)
    return evaluation, scores, columns, labels


def brute_force(evaluation, scores, columns, given=None):
    """The allowed answers, and each example's p and G for them."""
    literal, name = Literal(evaluation.tree.parents.tolist()), evaluation.parametrisation
    p = literal.confidences(name, scores, columns.tolist()).numpy()
    given = given or evaluation.predictions.readout.candidates
    nodes = sorted({0, *(literal.candidates if given is None else map(evaluation.tree.index, given))})
    recalls = [[literal.expected_recall(row, node) for node in nodes] for row in p]
    return literal, np.array(nodes), p[:, nodes], np.array(recalls)


@every_parametrisation
@pytest.mark.parametrize("limited", [False, True])
def test_every_point_of_the_curve_is_what_trying_every_node_gives(name, limited):
    tree = random_tree(1)
    allowed = [tree.ids[node] for node in range(1, len(tree), 3) if tree.child_counts[node] != 1]
    evaluation, scores, columns, labels = run(name, 1, 25, candidates=allowed if limited else None)
    literal, nodes, p, recalls = brute_force(evaluation, scores, columns)
    ruled = evaluation.with_rule(RULE)
    curve = ruled.curve()
    is_wide = curve.ceilings - curve.thresholds > 1e-9
    assert is_wide.sum() > 15

    # Both ends of each stretch, so that no step is missing or misplaced.
    for point in np.flatnonzero(is_wide):
        for t in (curve.thresholds[point] + 1e-10, curve.ceilings[point] - 1e-10):
            utilities = (1 - t) * recalls - t * (1 - p)
            answers = list(map(tree.index, ruled.predict(t)))
            # Two nodes whose p is nearly 0 can tie to the last bit or two.
            assert (utilities[nodes == np.array(answers)[:, None]] >= utilities.max(1) - 1e-15).all()
        metrics = [literal.metrics(*pair) for pair in zip(labels, answers, strict=True)]
        assert curve.x[point] == pytest.approx(np.mean([one["recall"] for one in metrics]))
        assert curve.y[point] == pytest.approx(np.mean([one["correct"] for one in metrics]))


@every_parametrisation
@pytest.mark.parametrize("ties", [False, True])
def test_one_threshold_gives_the_fronts_answers_even_at_a_crossing(name, ties):
    evaluation, scores, *_ = run(name, 2, dtype=torch.float32, ties=ties)
    readout, fronts = evaluation.predictions.readout, evaluation.with_rule(RULE).predictions._fronts
    reading = readout.module(PLAIN)
    best, table = BestByRecall(readout, reading), reading(scores)
    for t in [0, *fronts.ceilings.unique().tolist()]:
        nodes, p = best(table, t)
        assert torch.equal(nodes, fronts.answers_at(t))
        assert torch.equal(p, fronts.confidences[fronts.entries_at(t)])


def test_an_example_worked_on_paper(animals):
    """G is 0.285 for bird, 0.3 for cat and 0.43 for owl. Cat is on the front, and owl on the hull."""
    scores = {"owl": 0.29, "jay": 0.28, "cat": 0.3, "dog": 0.13}
    options = {"parametrisation": "leaf_probabilities", "classes": list(scores)}
    evaluation = hierviz.evaluate(animals, np.array([list(scores.values())]), ["owl"], **options)
    assert evaluation.front(0)["node"].tolist() == ["animal", "bird", "cat"]
    ruled = evaluation.with_rule(RULE)
    dials = [1, 0.285 / (0.285 + 0.43), 0.145 / (0.145 + 0.28)]
    front = ruled.front(0)
    assert front["node"].tolist() == ["animal", "bird", "owl"]
    assert front["confidence"].tolist() == pytest.approx([1, 0.57, 0.29])
    assert front["dial"].tolist() == ladder(ruled, 0)["high"].tolist() == pytest.approx(dials)
    assert example_across_runs({"ruled": ruled}, 0, 0.35)["confidence"].tolist() == pytest.approx([0.57])
    assert reliability_at(ruled, 0.35).bins["confidence"].tolist() == pytest.approx([0.57])
    assert ruled.predict(front["dial"][2]).tolist() == ["bird"]


def same_fronts(one, other):
    one, other = one.predictions._fronts, other.predictions._fronts
    names = ("offsets", "nodes", "confidences", "ceilings")
    return all(np.array_equal(getattr(one, name), getattr(other, name), equal_nan=True) for name in names)


@every_parametrisation
def test_batches_and_subsets_change_nothing(name, monkeypatch):
    whole = run(name, dtype=torch.float32)[0].with_rule(RULE)
    monkeypatch.setattr("hierviz.core.second_pass._MOST_WAITING", 40)
    evaluation = run(name, dtype=torch.float32, batch_size=7)[0]
    assert same_fronts(evaluation.with_rule(RULE), whole)
    assert same_fronts(evaluation.subset([40, 3, 17]).with_rule(RULE), whole.subset([40, 3, 17]))


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@every_parametrisation
@pytest.mark.parametrize(("rule", "costs"), [(RULE, None), ("expected_value", COSTS)])
def test_a_gpu_does_the_work_and_gives_the_same_answers(name, rule, costs):
    expected = run(name, device="cpu")[0].with_rule(rule, costs=costs)
    evaluation = run(name, device="cuda", batch_size=16)[0]
    torch.cuda.reset_peak_memory_stats()
    found = evaluation.with_rule(rule, costs=costs)
    assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
    assert all((found.predict(t) == expected.predict(t)).all() for t in np.linspace(0.01, 0.99, 30))


@pytest.mark.parametrize("rule", RULES)
def test_a_ruled_run_is_marked_and_can_be_saved_and_undone(rule, tmp_path):
    evaluation = run()[0]
    ruled = evaluation.with_rule(rule)
    marks = [] if rule == "threshold" else [f"by {rule.replace('_', ' ')}"]
    ruled.save(tmp_path / "run.hviz")
    for copy in (hierviz.load_evaluation(tmp_path / "run.hviz"), pickle.loads(pickle.dumps(ruled))):
        assert [condition.mark for condition in copy.conditions] == marks
        assert same_fronts(copy, ruled)
        assert same_fronts(copy.with_rule("threshold"), evaluation)
        assert same_fronts(copy.with_rule("darts"), evaluation.with_rule("darts"))
        assert rule_curve(copy, "majority").equals(rule_curve(evaluation, "majority"))


@pytest.mark.parametrize(("rule", "costs"), [(RULE, None), ("expected_value", COSTS)])
def test_a_new_temperature_keeps_the_rule(rule, costs):
    tempered = at_temperature(run()[0].with_rule(rule, costs=costs), 0.5)
    assert same_fronts(tempered, run(temperature=0.5)[0].with_rule(rule, costs=costs))
    assert not same_fronts(tempered, run()[0].with_rule(rule, costs=costs))


def test_a_confidence_too_small_for_float32s_precision_is_still_on_the_hull(animals):
    options = {
        "parametrisation": "flat_softmax",
        "classes": ["cat", "dog", "owl", "jay"],
        "candidates": ["dog"],
    }
    evaluation = hierviz.evaluate(animals, torch.tensor([[0.0, -92, -200, -200]]), ["dog"], **options)
    assert evaluation.with_rule(RULE).predict(0).tolist() == ["dog"]


def test_a_rule_with_one_point_has_no_area_of_risk_to_win_by():
    evaluation = run()[0]
    runs = {rule: evaluation.with_rule(rule) for rule in ("threshold", "darts", "majority")}
    assert np.isnan([one.summary()["hAURC"] for one in runs.values()]).tolist() == [False, False, True]
    gaps = Comparison(runs).differences(resamples=20).table()
    assert gaps.loc[("majority", "hAURC")].isna().all()


def test_a_minimum_threshold_cuts_the_dial(tmp_path):
    whole, cut = (run(min_threshold=lowest)[0].with_rule(RULE) for lowest in (0, 0.3))
    assert cut.curve().thresholds[-1] == 0.3 > whole.curve().thresholds[-2]
    assert cut.at(0.3) == whole.at(0.3)
    cut.save(tmp_path / "run.hviz")
    assert hierviz.load_evaluation(tmp_path / "run.hviz").with_rule("threshold").min_threshold == 0.3


def test_paired_intervals_are_those_of_resampling_both_runs_alike():
    evaluation = run("multilabel", rows=300)[0]
    ruled = evaluation.with_rule(RULE)

    def gain(rows):
        return ruled.subset(rows).summary()["AC"] - evaluation.subset(rows).summary()["AC"]

    low, high = np.quantile(
        list(map(gain, np.random.default_rng(0).integers(300, size=(300, 300)))), [0.025, 0.975]
    )
    found = Comparison({"usual": evaluation, "ruled": ruled}).differences().table().loc[("ruled", "AC")]
    assert found["difference"] == pytest.approx(gain(np.arange(300)))
    assert (found["low"], found["high"]) == pytest.approx((low, high), abs=0.15 * (high - low))


def test_a_run_with_only_its_fronts_says_so_unless_it_kept_the_rule():
    evaluation, scores, columns, labels = run()
    tree = evaluation.tree
    options = {"parametrisation": "flat_softmax", "classes": [tree.ids[node] for node in columns]}
    with pytest.raises(InputError, match=r"has only its fronts\. Name it among an Accumulator's rules"):
        pickle.loads(pickle.dumps(evaluation)).with_rule(RULE)
    with pytest.raises(InputError, match=r"has only its fronts\. Evaluate the scores"):
        pickle.loads(pickle.dumps(evaluation)).with_rule("expected_value", costs=COSTS)
    accumulator = hierviz.Accumulator(tree, rules=[RULE], **options)
    for rows in (slice(25), slice(25, None)):
        accumulator.update(scores[rows], [tree.ids[node] for node in labels[rows]])
    assert same_fronts(accumulator.compute().with_rule(RULE), evaluation.with_rule(RULE))


def test_the_second_pass_is_on_the_device_that_was_chosen(animals, project, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "hierviz.core.engine.resolve_device", lambda name: asked.append(str(name)) or torch.device("cpu")
    )
    options = {"parametrisation": "flat_softmax", "classes": ["owl", "jay", "cat", "dog"], "device": "cpu"}
    hierviz.Accumulator(animals, rules=[RULE], **options).update(torch.eye(4), options["classes"])
    hierviz.evaluate(animals, torch.eye(4), options["classes"], **options).with_rule(RULE)
    project.evaluate("logits", device="cpu")
    hierviz.Project(project.folder).evaluate("logits", device="cpu").with_rule(RULE)
    assert set(asked) == {"cpu"}


def test_scores_that_changed_are_noticed():
    evaluation, scores, *_ = run()
    scores[-1] = scores[-1].flip(0)
    with pytest.raises(InputError, match="scores have changed"):
        evaluation.with_rule(RULE)


@every_parametrisation
def test_expected_value_is_what_trying_every_node_gives(name):
    evaluation, scores, columns, _ = run(name, 3, 200)
    tree = evaluation.tree
    # Single children too, the deepest first, as it wins a tie.
    _, nodes, p, _ = brute_force(evaluation, scores, columns, tree.ids)
    nodes, p = nodes[(order := np.append(0, nodes[:0:-1]))], p[:, order]
    is_leaf = tree.child_counts[nodes] == 0
    values, costs = np.where(is_leaf, 5, np.where(tree.depths[nodes] == 1, 1, 2.0)), np.where(is_leaf, 4, 9)
    values[0] = -0.25
    best = (p * values - (1 - p) * costs).argmax(1)
    ruled = evaluation.with_rule("expected_value", costs=COSTS)
    assert len(set(best)) > 3
    assert ruled.predict(0.5).tolist() == [tree.ids[node] for node in nodes[best]]
    assert [ruled.front(row)["confidence"].iloc[-1] for row in range(9)] == pytest.approx(
        p[range(9), best[:9]]
    )


def test_a_nodes_own_price_comes_before_its_ranks(animals):
    costs = Costs(value={"owl": 7, "leaves": 3, "depth 1": 1}, cost={"*": 2, "bird": 0}, review=0.5)
    values, wrong = costs._prices(animals, np.arange(len(animals)) > 0, is_limited=False).by_node(animals)
    assert dict(zip(animals.ids, zip(values, wrong, strict=True), strict=True)) == {
        "animal": (-0.5, 0), "bird": (1, 0), "cat": (3, 2), "dog": (3, 2), "owl": (7, 2), "jay": (3, 2),
    }  # fmt: skip


@pytest.mark.parametrize(
    ("rule", "costs", "message"),
    [
        ("expected_recal", None, "expected_recall"),
        ("expected_value", None, "needs costs"),
        (RULE, COSTS, "no other rule takes them"),
        ("expected_value", {"value": 1}, "Costs"),
        ("expected_value", Costs({"specis": 1}, 1), "neither a rank nor a node. The ranks are 'depth 1'"),
        ("expected_value", Costs({"leaves": 1}, 1), r"no value for \d+ possible answers"),
        ("expected_value", Costs(1, -5), "cost is '-5'. Use a number, 0 or more, with no minus sign"),
        ("expected_value", Costs(1, 1, float("nan")), "cost of a review is 'nan'"),
    ],
)
def test_a_rule_that_is_asked_for_wrongly_says_how(rule, costs, message):
    with pytest.raises(InputError, match=message):
        run(rows=3)[0].with_rule(rule, costs=costs)
