"""What a notebook shows of each result."""

import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz.comparison import Checkpoints, Comparison
from hierviz.comparison.bootstrap import Resamples
from hierviz.deployment import Costs, deploy, deploy_for_costs, partition
from hierviz.evaluation.score_sources import ScoreSource

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
HOSTILE = '<img src="x"> & $a$'


def shown(result):
    """Parsed strictly, so that a user's unclosed tag or bare ampersand fails."""
    return ElementTree.fromstring(f"<body>{result._repr_html_()}</body>")


def words(result):
    return unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", result._repr_html_()))


def tables(result):
    found = []
    for table in shown(result).iter("table"):
        head, *rows = (["".join(cell.itertext()) for cell in row] for row in table.iter("tr"))
        found.append(pd.DataFrame(rows, columns=head).set_index(head[0]))
    return found


def warnings_of(result):
    return [part.text for part in shown(result).iter("p") if part.get("class") == "warning"]


@pytest.fixture
def evaluate(files):
    logits = np.load(files / "logits.npy")

    def run(noise=0, **options):
        scores = logits + np.random.default_rng(0).normal(0, noise, logits.shape)
        options = {"classes": files / "classes.txt", "parametrisation": "flat_softmax", **options}
        return hierviz.evaluate(files / "hierarchy.txt", scores, files / "labels.csv", **options)

    return run


def deployments(evaluation):
    parts = partition(evaluation)
    return [
        deploy(parts, 0.8),
        deploy(parts, 0.7, among="answered"),
        deploy(parts, review=0.2),
        deploy(parts, targets={"leaves": 0.7, "depth 1": 0.999}),
        deploy_for_costs(parts, Costs(value={"leaves": 3, "*": 1}, cost={"*": 4}, review=0.1)),
    ]


def test_an_evaluation_shows_its_summary(evaluate):
    evaluation = evaluate()
    (table,) = tables(evaluation)
    assert table.loc["300"].tolist() == [f"{100 * value:.1f}" for value in evaluation.summary().values()]
    assert warnings_of(evaluation) == []


def test_one_point_shows_its_metrics_and_no_areas(animals):
    answers = hierviz.evaluate_answers(
        animals, ["owl", "bird", "cat", "animal"], ["owl", "jay", "owl", "cat"]
    )
    (table,) = tables(answers)
    assert (table.loc["4", "Correct"], table.loc["4", "Recall"], "AC" in table) == ("75.0", "37.5", False)
    assert "given answers" in words(answers)
    assert tables(answers.predictions)[0].iloc[:, :2].to_dict("split")["data"] == [["75.0", "50.0"]]


def test_predictions_show_how_many_are_answered(evaluate):
    evaluation = evaluate(min_threshold=0.6)
    (table,) = tables(evaluation.predictions)
    assert table.index.tolist() == ["0.60", "0.80", "0.95"]
    assert table.iloc[1, 0] == f"{100 * evaluation.at(0.8)['answer_rate']:.1f}"


def test_a_comparison_and_its_differences_show_their_figures(evaluate):
    comparison = Comparison({"Good": evaluate(), "Noisy": [evaluate(2), evaluate(2.1)]})
    differences = comparison.differences(resamples=20)
    mean, spread = (100 * table.loc["Noisy", "AC"] for table in (comparison.table(), comparison.spread()))
    gap, low, high = -100 * differences.table().loc["Noisy", "AC"]
    assert tables(comparison)[0].loc["Noisy (2 seeds)", "AC"] == f"{mean:.1f} ± {spread:.1f}"
    assert tables(differences)[0].loc["Noisy (2 seeds)", "AC"] == f"−{gap:.1f} [−{low:.1f}, −{high:.1f}]"
    assert differences.in_words("Noisy") in words(differences)


def test_runs_that_can_not_be_paired_are_named(evaluate):
    differences = Comparison({"All": evaluate(), "Some": evaluate().subset(range(99))}).differences()
    assert tables(differences) == []
    assert warnings_of(differences)[0].startswith("Some was measured on other examples")


def test_every_kind_of_deployment_shows_its_promise_and_what_was_held_out(evaluate):
    *singles, tiered, costed = every = deployments(evaluate())
    for deployment in every:
        assert deployment.promise in words(deployment)
    for single in singles:
        held_out, ranks = tables(single)
        low, high = single.interval
        expected = f"{single.held_out['correct']:.1%} {low:.1%} to {high:.1%}"
        assert held_out.loc[single.rounded_threshold, "Correct"] == expected
        assert ranks["Examples"].astype(int).sum() == len(single.parts.held_out)
    (tiers,) = tables(tiered)
    assert tiers["Examples"].astype(int).tolist() == tiered.table["examples"].tolist()
    assert tiers.loc["depth 1", "Threshold"] == "never answers"
    assert sum("(shipped)" in way for way in tables(costed)[0].index) == 1


def test_every_result_shows_its_conditions_and_warnings(evaluate):
    run = evaluate(temperature=1.5, min_threshold=0.1)
    comparison = Comparison({"Plain": evaluate(), "Cut": run})
    (warning,) = run.warnings
    for result in (run, run.predictions, comparison, comparison.differences(resamples=20), *deployments(run)):
        assert "T = 1.5" in words(result)
        assert sum(warning in text for text in warnings_of(result)) == 1


def test_a_users_text_stays_text(evaluate):
    metric = hierviz.Metric("own", HOSTILE, HOSTILE, lambda outcomes: outcomes.distance(), is_fraction=False)
    pooled = evaluate(examples={HOSTILE: np.arange(300)}, pool_by=HOSTILE)
    comparison = Comparison({HOSTILE: evaluate(min_threshold=0.1), "<b>": evaluate(1)}, metrics=[metric])
    results = (
        pooled,
        pooled.predictions,
        comparison,
        comparison.differences(resamples=20),
        *deployments(pooled),
    )
    for result in results:
        assert HOSTILE in words(result)
        assert list(shown(result).iter("img")) == []
        # Jupyter would set the text between two dollar signs as mathematics.
        assert "mathjax_ignore" in shown(result).find("div").get("class")


def test_showing_reads_no_scores_and_resamples_nothing(evaluate, monkeypatch):
    run = evaluate()
    comparison = Comparison({"One": run, "Other": evaluate(1)})
    results = run, run.predictions, comparison, comparison.differences(resamples=20), *deployments(run)
    monkeypatch.delattr(Resamples, "rows")
    monkeypatch.delattr(ScoreSource, "open")
    assert all(map(tables, results))


def test_checkpoints_show_each_step_and_the_best(evaluate):
    series = Checkpoints({1000: evaluate(2), 2000: [evaluate(), evaluate(0.1)]})
    assert tables(series)[0].index.tolist() == ["Step 1,000", "Step 2,000 (2 seeds)"]
    assert series.in_words() in words(series)
    assert warnings_of(series) == series.warnings != []
