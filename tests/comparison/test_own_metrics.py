import re

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz import InputError, Metric, deployment, inspection
from hierviz.comparison import Comparison, curve_points, rule_curve, table_text
from hierviz.core.metrics import METRIC_CATALOGUE

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

NEAR = Metric("near", "Near", "Within two edges.", lambda o: o.distance() <= 2)
RIGHT = Metric("right", "Right", "A twin of correct.", lambda o: (o.counted == o.common).numpy())
PLUG_IN = """
    import hierviz
    NEAR = hierviz.Metric("near", "Near", "Within two edges.", lambda o: o.distance() <= 2)
"""


@pytest.fixture(scope="module")
def runs(simulate):
    sites = pd.DataFrame({"site": ["north", "south"] * 150})
    return simulate(np.random.default_rng(0), 300, [1.5, 3], examples=sites)


def test_the_curve_is_the_mean_over_each_thresholds_answers(runs, tree):
    run = runs[0]
    labels = inspection.example_table(run, 1)["label_id"]

    def edges(label, answer):
        return len(set(tree.lineage(tree.index(label))) ^ set(tree.lineage(tree.index(answer))))

    curve = run.curve(y=NEAR)
    for threshold, value in list(zip(curve.thresholds, curve.y, strict=True))[::97]:
        expected = np.mean([edges(*pair) <= 2 for pair in zip(labels, run.predict(threshold), strict=True)])
        assert [value, run.at(threshold, metrics=[NEAR])["near"]] == pytest.approx([expected] * 2)


@pytest.mark.parametrize(
    "ask",
    [
        lambda run, y, key: run.curve(y, "threshold").x,
        lambda run, y, key: run._brief_means(y),
        lambda run, y, key: run._quickly_at(0.123456, [y])[key],
        lambda run, y, key: run.summary(metrics=[y])[f"{key}_area"],
        lambda run, y, key: run.at_leaf(metrics=[y])[key],
        lambda run, y, key: run.front(3, metrics=[y])[key],
        lambda run, y, key: curve_points({"a": run}, metrics=[y])[key],
        lambda run, y, key: rule_curve(run, "darts", y=y)[key],
        lambda run, y, key: rule_curve(run, "top_down", y=y)[key],
        lambda run, y, key: inspection.node_table(run, 0.4, y)[key],
        lambda run, y, key: inspection.worst_subtrees(run, 0.4, y)[[key, "low", "high"]],
        lambda run, y, key: inspection.group_table(run, 0.4, "site", average="class", metrics=[y])[key],
        lambda run, y, key: inspection.group_curves(run, "site", y=y)[key],
        lambda run, y, key: Comparison({"a": [run, run]}, metrics=[y]).envelope("a", y),
    ],
)
def test_a_twin_of_ours_gives_what_ours_gives(runs, ask):
    np.testing.assert_allclose(ask(runs[0], RIGHT, "right"), ask(runs[0], "correct", "correct"), atol=1e-9)


def test_a_twin_of_ours_gets_the_same_intervals(runs):
    score = Metric("score", "Score", "A twin of F1.", lambda o: o.f1(o.information))
    comparison = Comparison({"weak": runs[0], "strong": runs[1]}, metrics=[RIGHT, score])
    differences = comparison.differences(resamples=50)
    table = differences.table().loc["strong"]
    own = table.loc[["right_area", "right_at_leaf", "score_at_majority"]]
    np.testing.assert_allclose(own, table.loc[["AC", "leaf_accuracy", "majority_F1"]])
    assert runs[1].summary(metrics=[score])["score_at_leaf"] == pytest.approx(runs[1].summary()["leaf_F1"])
    assert differences.along_recall("strong", RIGHT).equals(differences.along_recall("strong"))
    assert differences.in_words("strong", "right") == differences.in_words("strong")
    assert "Score at 0.5" in table_text(comparison, "markdown", differences)

    deployments = {n: deployment.deploy(deployment.partition(run), 0.8) for n, run in enumerate(runs)}
    assert deployment.gains(deployments, metric=RIGHT).equals(deployment.gains(deployments, metric="correct"))


def test_where_lower_is_better_the_lower_run_is_ahead(runs):
    comparison = Comparison({"weak": runs[0], "strong": runs[1]}, metrics=["distance"])
    assert comparison.best()["distance_at_leaf"].tolist() == [False, True]
    assert "distance_area" not in comparison.table()
    words = comparison.differences(resamples=50).in_words("strong", "distance")
    assert words.startswith("Ahead of weak")
    assert "points" not in words


def test_an_interval_covers_the_range_of_a_metric_that_is_negative(runs):
    loss = Metric("loss", "Loss", "", lambda o: -o.distance(), is_fraction=False)
    own, ours = (inspection.worst_subtrees(runs[0], 0.3, metric) for metric in (loss, "distance"))
    np.testing.assert_allclose(-own[["loss", "high", "low"]], ours[["distance", "low", "high"]])


def test_a_micro_average_counts_an_example_once_in_its_interval(animals):
    run = hierviz.evaluate_answers(animals, ["owl", "cat"] * 10, ["owl"] * 20)
    micro, plain = (inspection.worst_subtrees(run, 0, name) for name in ("micro_recall", "correct"))
    np.testing.assert_allclose(micro[["low", "high"]], plain[["low", "high"]])


def test_metrics_that_share_a_name_never_share_a_result(runs):
    curves = [
        runs[0].curve(y=Metric("recall", "Near", "", lambda o, most=most: o.distance() <= most)).y[-1]
        for most in (0, 2)
    ]
    assert curves == pytest.approx([runs[0].at(0)["exact"], runs[0].at(0, metrics=[NEAR])["near"]])
    depth = Metric("depth", "Depth", "", lambda o: o.depth[o.answer])
    twins = [NEAR, Metric("near", "", "", lambda o: o.distance() <= 1)]
    for ask in (
        lambda: runs[0].at(0.5, metrics=[Metric("recall", "", "", NEAR.formula)]),
        lambda: inspection.node_table(runs[0], 0.5, depth),
        lambda: Comparison({"a": runs[0]}, metrics=twins),
    ):
        with pytest.raises(InputError, match="Give your metric another name"):
            ask()


def test_a_formula_that_writes_to_its_outcomes_changes_nothing_else(simulate):
    run, twin = (simulate(np.random.default_rng(1), 50, [2])[0] for _ in range(2))
    vandal = Metric("zero", "", "", lambda o: o.label.zero_() + o.answer.zero_() + o.depth.zero_()[0])
    run.curve(y=vandal), run.at(0.5, metrics=[vandal])
    assert run.at(0.5) == twin.at(0.5)
    assert run.curve(y="distance").y.tolist() == twin.curve(y="distance").y.tolist()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda o: o.depth[o.common] / o.depth[o.answer], "gave NaN for the label .* the answer 'root'"),
        (lambda o: 1 / o.distance(), "gave infinity"),
        (lambda o: o.distance().double().mean(), r"gave the shape \(\) for .* pairs"),
        (lambda o: o.distance()[:, None], r"gave the shape \(.*, 1\)"),
        (lambda o: o.depth, "gave the shape"),
        (lambda o: None, "failed. Mend its formula. TypeError"),
        (lambda o: o.distanse(), "failed. Mend its formula. AttributeError.*distanse"),
        (lambda o: o.distance() - o.distance().double().mean(), "when the other pairs were left out"),
    ],
)
def test_a_bad_formula_is_named(runs, formula, message):
    with pytest.raises(InputError, match=f"The metric 'mine' .*{message}"):
        runs[0].curve(y=Metric("mine", "Mine", "", formula))


def test_what_is_no_metric_is_refused(runs):
    with pytest.raises(InputError, match=r"Give a name, or a `hierviz\.Metric`"):
        runs[0].curve(y=lambda o: o.distance())
    with pytest.raises(InputError, match="and then a function"):
        Metric("near", "Near", NEAR.formula, "Within two edges.")
    with pytest.raises(InputError, match="among its `metrics`"):
        Comparison({"a": runs[0]}).envelope("a", NEAR)


def test_a_ratio_is_undefined_where_its_divisor_is_nothing(runs):
    answered = Metric("answered", "", "", lambda o: o.answer != 0)
    each = Metric("each", "", "", lambda o: torch.ones(len(o.answer)), divisor=answered)
    assert np.isnan(runs[0].at(1, metrics=[each])["each"])
    assert runs[0].at(0.7, metrics=[each])["each"] == pytest.approx(1 / runs[0].at(0.7)["answer_rate"])


def test_an_installed_package_offers_a_metric_by_name(runs, install_plug_in):
    install_plug_in(PLUG_IN, {"hierviz.metrics": {"near": "NEAR"}})
    assert runs[0].curve(y="near").y.tolist() == runs[0].curve(y=NEAR).y.tolist()
    assert "near" not in runs[0].at(0.5)
    assert list(METRIC_CATALOGUE.offered())[-1] == "near"


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("import missing_library", "near", "can't be loaded.*missing_library"),
        ("import sys; sys.exit(2)", "near", "can't be loaded.*SystemExit: 2"),
        ("NEAR = 3", "near", r"a `hierviz\.Metric`"),
        (PLUG_IN, "close", "calls itself 'near'"),
        (PLUG_IN.replace('"near"', '"recall"'), "recall", "hierviz has its own"),
    ],
)
def test_a_broken_plug_in_is_named_and_stops_nothing_else(runs, install_plug_in, source, name, message):
    ours = METRIC_CATALOGUE.offered()
    install_plug_in(source, {"hierviz.metrics": {name: "NEAR"}})
    assert METRIC_CATALOGUE.offered() == ours
    (problem,) = METRIC_CATALOGUE.problems()
    assert re.search(f"from 'lab-tools'.*{message}", problem)
    assert runs[0].curve(y="recall").y[-1] == pytest.approx(runs[0].at(0)["recall"])


def test_two_packages_that_offer_one_name_are_both_named(runs, install_plug_in):
    for package in ("lab-tools", "other-tools"):
        install_plug_in(PLUG_IN, {"hierviz.metrics": {"near": "NEAR"}}, package=package)
    with pytest.raises(InputError, match="'other-tools' and 'lab-tools', is offered more than once"):
        runs[0].curve(y="near")
