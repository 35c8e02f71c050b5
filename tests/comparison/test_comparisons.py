import io
import re

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError
from hierviz.comparison import Comparison, curve_points, table_text
from hierviz.comparison.cells import difference_cells
from hierviz.comparison.measures import Measures

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture(scope="module")
def runs(simulate):
    return simulate(np.random.default_rng(0), 400, [2, 3, 2.9, 3.1])


def test_a_group_gives_the_mean_and_spread_of_its_seeds(runs):
    comparison = Comparison({"weak": runs[0], "strong": runs[1:]}, levels=[0.995])
    summaries = pd.DataFrame([run.summary() | {"R@99.5C": run.recall_at(0.995)} for run in runs[1:]])
    for name in ("AC", "R@99.5C", "hAURC"):
        assert comparison.table().loc["strong", name] == pytest.approx(summaries[name].mean())
        assert comparison.spread().loc["strong", name] == pytest.approx(summaries[name].std())
        assert comparison.best()[name].tolist() == [False, True]
    assert comparison.spread().loc["weak"].isna().all()


def test_intervals_are_seeded_and_do_not_depend_on_the_other_runs(runs):
    def interval(others, seed=0):
        fresh = [run.subset(np.arange(400)) for run in runs]
        comparison = Comparison({**others, "weak": fresh[0], "strong": fresh[1:]}, baseline="weak")
        return comparison.differences(resamples=50, seed=seed).table().loc["strong", "AC"].tolist()

    assert interval({}) == interval({"third": runs[2:]}) != interval({}, seed=1)


def from_table(animals, table):
    return hierviz.evaluate(animals, table, parametrisation="flat_softmax")


def test_runs_are_paired_by_id_and_never_on_other_examples(animals):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 4)), columns=["owl", "jay", "cat", "dog"])
    table = table.assign(id=[f"x{row}" for row in range(60)], label=random.choice(table.columns, 60))
    variants = {
        "first": table,
        "shuffled": table.sample(frac=1, random_state=0).reset_index(drop=True),
        "fewer": table[1:],
        "other ids": table.assign(id=table["id"] + "!"),
        "other labels": table.assign(label="owl"),
        "other classes": table.drop(columns="dog"),
    }
    found = Comparison({title: from_table(animals, rows) for title, rows in variants.items()}).differences(
        resamples=50
    )
    assert found.unpaired == ["fewer", "other ids", "other labels", "other classes"]
    assert (found.table().loc["shuffled"] == 0).all(axis=None)
    assert found.in_words("shuffled").startswith("No clear difference from first")
    with pytest.raises(InputError, match="can't be paired"):
        found.along_recall("fewer")


def covering(intervals, truth):
    return ((intervals["low"] <= truth) & (truth <= intervals["high"])).mean()


def test_intervals_cover_at_about_the_stated_rate(simulate, monkeypatch):
    random = np.random.default_rng(0)
    weak, strong = simulate(random, 150_000, [2, 2.5])
    whole = Comparison({"weak": weak, "strong": strong})
    truth = whole.table().diff().loc["strong"]
    at_40 = np.subtract(*(whole.envelope(title).loc[80, "mean"] for title in ("strong", "weak")))

    # Percentiles don't use a sample's own figures, which would take a third of the time.
    blank = np.zeros_like(whole._measured["weak"][0])
    monkeypatch.setattr(Measures, "of_run", lambda *_: blank)
    tables, bands = [], []
    for sample in np.split(np.arange(150_000), 300):
        comparison = Comparison({"weak": weak.subset(sample), "strong": strong.subset(sample)})
        found = comparison.differences(resamples=100, confidence_level=0.8, seed=int(sample[0]))
        tables.append(found.table().loc["strong"])
        bands.append(found.along_recall("strong").loc[80])
    for name in ("AP", "AC", "majority_F1", "leaf_F1", "leaf_accuracy", "mistake_severity", "hAURC"):
        assert 0.73 <= covering(pd.concat(tables).loc[name], truth[name]) <= 0.87, name
    # A maximum along a ragged curve resamples a little too widely.
    for name in ("R@90C", "R@95C"):
        assert 0.73 <= covering(pd.concat(tables).loc[name], truth[name]) <= 0.92, name
    assert 0.73 <= covering(pd.DataFrame(bands), at_40) <= 0.92


def test_intervals_allow_for_seeds_that_vary(simulate):
    random, intervals = np.random.default_rng(0), []
    for _ in range(8):
        # Each seed is resampled once, and serves in many trials.
        seeds = simulate(random, 100, random.normal(2.5, 0.4, 12))
        for _ in range(20):
            chosen, trial = [seeds[place] for place in random.permutation(12)[:6]], len(intervals)
            # A group's draws go by its title.
            comparison = Comparison({f"one {trial}": chosen[:3], f"same {trial}": chosen[3:]})
            found = comparison.differences(resamples=100, confidence_level=0.8)
            intervals.append(found.table().loc[f"same {trial}", "AC"])
    assert 0.73 <= covering(pd.DataFrame(intervals), 0) <= 0.93


def test_only_an_interval_of_our_shares_is_cut_off_at_100_points(simulate):
    runs = simulate(np.random.default_rng(0), 100, [0, 3.5, 0.1, 3.2])
    # Shown in percent, as by default, though it is no share.
    count = hierviz.Metric("count", "Count", "", lambda o: o.distance())
    points = [run.with_rule("leaf") for run in runs[2:]]
    comparison = Comparison(
        {"one": runs[:2], "other": runs[2:], "point": points}, metrics=["distance", count]
    )
    found = comparison.differences(resamples=200)

    def furthest(table):
        return table[["low", "high"]].abs().max(axis=None)

    figures = found.table().loc["other"]
    assert furthest(figures.filter(regex="^(?!count|distance|mistake)", axis=0)) == 1
    assert furthest(found.along_recall("other")) == furthest(found.at_same_recall()) == 1
    assert furthest(figures.loc[["count_at_leaf"]]) == furthest(figures.loc[["distance_at_leaf"]]) > 10
    assert furthest(found.at_same_recall(count)) == furthest(found.at_same_recall("distance")) > 1


def test_words_say_who_is_ahead_and_where_the_curves_cross(animals):
    def run(right, confidences):
        """Of 1,000 owls, the first are taken for an owl and the rest for a cat."""
        scores = np.zeros((1000, 5))
        scores[:right, 3], scores[right:, 1] = confidences[:right], confidences[right:]
        return hierviz.evaluate(animals, scores, ["owl"] * 1000, parametrisation="node_probabilities")

    falling = np.linspace(0.9, 0.1, 1000)
    # The careful run makes its 400 mistakes after 300 right answers, and the bold one its 200 at once.
    careful = run(600, np.concatenate([falling[:300], falling[700:], falling[300:700]]))
    bold = run(800, np.concatenate([falling[200:], falling[:200]]))
    words = Comparison({"bold": bold, "careful": careful}).differences(resamples=200).in_words("careful")
    assert re.fullmatch(
        r"Ahead of bold from 0.5% to 2\d(\.5)?% recall, by up to 20.0 points; "
        r"behind from 3\d(\.5)?% to 5\d(\.5)?% recall, by up to 20.0 points. "
        r"The curves cross near 30(\.5)?% recall. It reaches 60% recall, and the baseline 80%.",
        words,
    ), words


def test_words_seldom_tell_of_a_difference_that_is_only_luck(simulate):
    one, same = simulate(np.random.default_rng(0), 40_000, [2, 2])
    told = banded = 0
    for sample in np.split(np.arange(40_000), 80):
        found = Comparison({"one": one.subset(sample), "same": same.subset(sample)}).differences(
            resamples=100
        )
        told += not found.in_words("same").startswith("No clear difference")
        banded += len(found.along_recall("same").query("low > 0 or high < 0")) >= 4
    assert told <= 8 < banded


def test_marks_tell_better_from_worse_and_leave_out_a_column_of_ties(runs):
    comparison = Comparison({"weak": runs[0], "strong": runs[1], "twin": runs[0]})
    marks = difference_cells(comparison.differences(resamples=50)).marks
    assert marks[["AC", "hAURC"]].to_numpy().tolist() == [[1, 1], [0, 0]]
    comparison = Comparison(comparison.runs, baseline="strong")
    assert difference_cells(comparison.differences(resamples=50)).marks.loc["weak", "hAURC"] == -1
    assert not Comparison({"weak": runs[0], "twin": runs[0]}).best().any(axis=None)


def test_progress_reaches_the_end_and_resamples_are_kept(runs, monkeypatch):
    def reports(baseline):
        seen, comparison = [], Comparison({"weak": runs[0], "strong": runs[1:]}, baseline=baseline)
        comparison.differences(resamples=30, progress=lambda *report: seen.append(report))
        return seen

    assert reports("weak")[-1] == (120, 120)
    monkeypatch.setattr("hierviz.comparison.bootstrap.Weighing", None)
    assert reports("strong") == [(30, 120), (60, 120), (90, 120), (120, 120)]


@pytest.fixture(scope="module")
def awkward(runs):
    return Comparison(dict(zip(["=1+1", "50%_a&b", "<b>x | α"], [runs[0], runs[1], runs[2:]], strict=True)))


def test_csv_is_unrounded_and_keeps_formulas_as_text(awkward, runs):
    differences = awkward.differences(resamples=50)
    table = pd.read_csv(io.StringIO(table_text(awkward, "csv", differences)), index_col="run")
    assert table.index.tolist() == ["'=1+1", "50%_a&b", "<b>x | α"]
    assert table.loc["50%_a&b", "AC"] == pytest.approx(runs[1].summary()["AC"], abs=1e-14)
    assert table.loc["50%_a&b", "AC_low"] == pytest.approx(differences.table().loc[("50%_a&b", "AC"), "low"])
    assert table["AC_spread"].notna().tolist() == [False, False, True]


def test_markdown_and_latex_keep_names_as_text_and_mark_the_best(awkward):
    best = f"{100 * awkward.table()['AP'].max():.1f}"
    markdown, latex = (
        table_text(awkward, name, awkward.differences(resamples=50)) for name in ("markdown", "latex")
    )
    assert all(text in markdown for text in (r"| 50%\_a\&b |", r"| \<b\>x \| α (2 seeds) |", f"**{best}"))
    assert r"50\%\_a\&b & " in latex
    assert r"$<$b$>$x $|$ $\alpha$ (2 seeds) & " in latex
    assert rf"\textbf{{{best}" in latex
    assert latex.isascii()
    assert "Minus =1+1" in latex


def test_an_assumed_order_is_marked_in_every_export(animals):
    runs = {"mine": hierviz.evaluate(animals, np.eye(4), [0, 1, 2, 3], parametrisation="leaf_probabilities")}
    assert all("mine (order assumed)" in table_text(Comparison(runs), name) for name in ("markdown", "latex"))
    assert pd.read_csv(io.StringIO(table_text(Comparison(runs), "csv")))["order_assumed"].all()
    assert set(curve_points(runs)["run"]) == {"mine (order assumed)"}


def test_curve_points_are_exact(runs):
    points = curve_points({"one": runs[0]})
    assert len(points) == len(runs[0].curve().x)
    row = points.iloc[500].to_dict()
    assert row.pop("run") == "one"
    assert runs[0].at(row.pop("threshold")) == pytest.approx(row)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda runs: Comparison(runs), "by title"),
        (lambda runs: Comparison({"a": []}), "by title"),
        (lambda runs: Comparison({"a": runs}, baseline="b"), "no run 'b'"),
        (lambda runs: Comparison({"a": runs}, levels=[95]), "from 0 to 1"),
        (lambda runs: Comparison({"a": runs}).differences(resamples=1), "20 or more"),
        (lambda runs: Comparison({"a": runs}).differences(confidence_level=1), "between 0 and 1"),
        (lambda runs: table_text(Comparison({"a": runs}), "pdf"), "csv, markdown, latex"),
    ],
)
def test_bad_requests(runs, call, message):
    with pytest.raises(InputError, match=message):
        call(runs)
