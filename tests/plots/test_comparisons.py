import json
import pickle

import numpy as np
import plotly.graph_objects as go
import plotly.io
import pytest
from plotly.colors import hex_to_rgb

import hierviz
from hierviz.comparison import Comparison, rule_curve
from hierviz.evaluation.rules import RULES
from hierviz.plots import plot_comparison, plot_curves, plot_differences, plot_rules, plot_splits
from hierviz.plots.gaps import plot_gaps
from hierviz.plots.style import as_distinct_texts, colour_at
from tests.plots.runs import CLASSES, drawn, evaluated

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture(scope="module")
def comparison(animals):
    one, two, *seeds = (evaluated(animals, seed) for seed in range(5))
    return Comparison({"one": one, "two": two, "group": seeds})


def bands(figure, axis="y"):
    """The lower and upper edge of each."""
    traces = [trace for trace in figure.data if trace.fill and trace.yaxis == axis]
    return [(trace.y[: len(trace.y) // 2], trace.y[len(trace.y) // 2 :][::-1]) for trace in traces]


def legend(figure):
    return [trace.name for trace in figure.data if trace.showlegend is not False]


@pytest.mark.parametrize(("y", "axis"), [("correct", "y"), ("precision", "y2")])
def test_a_run_is_its_exact_curve_and_a_group_its_mean_in_a_band(comparison, y, axis):
    figure = plot_comparison(comparison)
    curve, (solid, dashed) = comparison.runs["one"][0].curve(y=y), drawn(figure, "one", axis)
    points = np.column_stack([np.append(solid.x, dashed.x), np.append(solid.y, dashed.y)])
    gaps = np.abs(points[:, None] - np.column_stack([curve.x, curve.y])).max(2)
    assert gaps.min(1).max() < 1e-6
    assert gaps.min(0).max() < 1e-3

    (line,), ((low, high),) = drawn(figure, "group (3 seeds)", axis), bands(figure, axis)
    curves = [run.curve(y=y) for run in comparison.runs["group"]]
    best = np.array([[each.y[each.x >= recall - 1e-6].max() for recall in line.x] for each in curves])
    assert line.y == pytest.approx(best.mean(0), abs=1e-6)
    assert (high - low) / 2 == pytest.approx(best.std(0, ddof=1), abs=1e-6)
    assert legend(figure) == ["one", "two", "group (3 seeds)"]


def test_small_multiples_share_a_scale_and_show_the_baseline_in_grey(comparison):
    figure = plot_comparison(
        Comparison(comparison.runs, baseline="two"), multiples=True, colours={"two": "red"}
    )
    assert [heading.text for heading in figure.layout.annotations] == ["one", "two", "group (3 seeds)"]
    colours = [drawn(figure, "two", axis)[0].line.color for axis in ("y", "y2", "y3")]
    assert colours == ["#888888", "red", "#888888"]
    assert [(axis.matches, axis.anchor) for axis in figure.select_yaxes()] == [
        (None, "x"),
        ("y", "x2"),
        ("y", "x3"),
    ]


def test_differences_are_drawn_with_their_intervals(comparison):
    differences = comparison.differences(resamples=50)
    figure, expected = plot_differences(comparison, differences), differences.along_recall("two", "precision")
    low, high = bands(figure, "y2")[0]
    found = np.column_stack([drawn(figure, "two", "y2")[0].y, low, high])
    assert found == pytest.approx(expected[["difference", "low", "high"]].to_numpy(), abs=1e-6)
    assert figure.layout.annotations[0].text == "Minus one"
    assert drawn(figure, "two")[0].line.color == drawn(plot_comparison(comparison), "two")[0].line.color


def test_rules_are_points_or_curves_and_those_that_cannot_be_served_are_left_out(animals):
    flat = evaluated(animals, 0)
    runs = {
        "flat": flat,
        "sigmoid": evaluated(animals, 0, classes=[*CLASSES, "bird"], parametrisation="multilabel"),
        "copy": pickle.loads(pickle.dumps(flat)),
    }
    figure = plot_rules(runs, ["minimum_risk", "reject"], y="precision")
    (*_, curve), (*_, point) = drawn(figure, "Reject"), drawn(figure, "Minimum risk")
    expected = rule_curve(flat, "minimum_risk", y="precision").iloc[0]
    assert [*point.x, *point.y] == pytest.approx(expected.tolist())
    assert curve.y[-1] == pytest.approx(flat.at_leaf()["precision"])
    assert [[trace.name for trace in figure.data if trace.yaxis == axis] for axis in ("y2", "y3")] == [
        ["Reject"],
        ["Reject"],
    ]
    assert legend(figure) == ["Reject", "Minimum risk"]


def test_every_rule_has_a_colour_of_its_own(animals):
    figure = plot_rules({"flat": evaluated(animals, 0)}, colours={"flat": colour_at(3)})
    keys = [trace for trace in figure.data if trace.showlegend is not False]
    assert len({trace.line.color or trace.marker.color for trace in keys}) == len(keys) == len(RULES)
    assert keys[0].line.color == colour_at(3)


def test_forty_runs_have_forty_colours_and_none_is_grey():
    colours = [hex_to_rgb(colour_at(position)) for position in range(40)]
    assert len(set(colours)) == 40
    assert min(max(colour) - min(colour) for colour in colours) > 40


def test_each_seed_is_marked_at_its_own_threshold(comparison):
    point = hierviz.OperatingPoint("correct", 0.9)
    *_, discs = drawn(plot_comparison(comparison, threshold=point), "group (3 seeds)")
    assert list(discs.x) == pytest.approx([run.recall_at(0.9) for run in comparison.runs["group"]])


def test_the_gaps_are_the_differences_with_the_best_first(comparison):
    differences = comparison.differences(resamples=50)
    figure, table = plot_gaps(comparison, differences, "AC", None), differences.table()
    gaps = {name: trace.x for name, trace in zip(figure.layout.yaxis.ticktext, figure.data, strict=True)}
    assert gaps["two"] == pytest.approx(
        100 * table.loc[("two", "AC"), ["low", "difference", "high"]].to_numpy()
    )
    middles = [gap[1] for gap in gaps.values()]
    assert (gaps["one"][1], middles) == (0, sorted(middles, reverse=True))


def test_a_run_has_one_colour_and_one_entry_on_all_splits(comparison):
    figure = plot_splits({"<i>Seen": comparison, "Unseen": Comparison({"two": comparison.runs["one"]})})
    assert [heading.text for heading in figure.layout.annotations] == ["&lt;i&gt;Seen", "Unseen"]
    assert drawn(figure, "two")[0].line.color == drawn(figure, "two", "y2")[0].line.color
    assert legend(figure) == ["one", "two", "group (3 seeds)"]


def test_every_figure_keeps_names_as_text_and_marks_an_assumed_order(animals):
    runs = {"=1+1": evaluated(animals, 0), "<b>x": evaluated(animals, 1, classes=None)}
    comparison = Comparison(runs)
    for figure in (
        plot_comparison(comparison),
        plot_comparison(comparison, multiples=True),
        plot_differences(comparison, comparison.differences(resamples=20)),
        plot_rules(runs),
        plot_splits({"Test": comparison}),
    ):
        assert any(trace.name.endswith("&lt;b&gt;x (order assumed)") for trace in figure.data if trace.name)
        assert "<b>x" not in str(figure.to_dict())


def test_figures_pass_plotlys_checks_and_take_its_shorthands(comparison):
    runs = {"one": comparison.runs["one"][0]}
    for figure in (
        plot_curves(runs, threshold=0.8),
        plot_comparison(comparison, multiples=True),
        plot_differences(comparison, comparison.differences(resamples=20)),
        plot_rules(runs),
    ):
        assert json.loads(go.Figure(figure.to_dict()).to_json()) == json.loads(figure.to_json())
        figure.update_layout(title="Mine", template="simple_white").update_xaxes(title="Across")
        layout = figure.to_dict()["layout"]
        assert (layout["title"]["text"], layout["xaxis"]["title"]["text"]) == ("Mine", "Across")
        assert layout["template"]["layout"]["plot_bgcolor"] == "white"
        with pytest.raises(ValueError, match="width"):
            figure.update_traces(line_width=-1)


@pytest.mark.parametrize(
    ("template", "background"),
    [("plotly", "white"), ("streamlit", "white"), ("plotly_dark", "rgb(17,17,17)")],
)
def test_figures_have_our_look_unless_the_user_chose_one(comparison, monkeypatch, template, background):
    # Importing Streamlit registers its template, whose colours are placeholders, and makes it the default.
    import streamlit  # noqa: F401

    monkeypatch.setattr(plotly.io.templates, "default", template)
    ours = comparison.runs["one"][0]
    for figure in (
        plot_comparison(comparison),
        hierviz.plots.plot_front(ours, 0),
        hierviz.plots.plot_reliability(hierviz.deployment.reliability_by_depth(ours)),
    ):
        assert figure.layout.template.layout.plot_bgcolor == background
        assert "#0000" not in figure.to_json()


def test_long_names_stay_apart():
    names = [f"{'a' * 60}_{loss}_{'b' * 60}_{rate}_{'c' * 60}" for loss in ("flat", "hxe") for rate in (1, 2)]
    texts = as_distinct_texts([*names, "short"])
    ends = [text.removeprefix("a" * 16 + "… ") for text in texts.values()]
    assert ends == ["flat 1", "flat 2", "hxe 1", "hxe 2", "short"]
    assert len(set(as_distinct_texts(name.replace("_", "") for name in names).values())) == 4


def test_forty_large_runs_stay_under_a_megabyte(animals):
    runs = dict.fromkeys(map(str, range(40)), evaluated(animals, 0, 100_000))
    for figure in (
        plot_curves(runs, threshold=0.8),
        plot_curves(runs, "threshold", "distance"),
        plot_comparison(Comparison(runs)),
        plot_comparison(Comparison(runs), multiples=True),
    ):
        assert len(figure.to_json()) < 700_000


def test_forty_runs_leave_room_for_their_differences_on_the_same_page(comparison):
    many = Comparison(
        {"one": comparison.runs["one"]} | dict.fromkeys(map(str, range(39)), comparison.runs["two"])
    )
    differences = many.differences(resamples=20)
    figure = plot_differences(many, differences)
    assert len(figure.to_json()) < 250_000
    assert drawn(figure, "7")[0].x[-1] == pytest.approx(differences.along_recall("7")["recall"].max())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda comparison: plot_comparison(comparison, "f1"), "correct, precision"),
        (lambda comparison: plot_comparison(comparison.runs), "Give a comparison"),
        (lambda comparison: plot_differences(comparison, "correct"), "own differences"),
        (lambda comparison: plot_splits({"Test": comparison.runs}), "a comparison for each split"),
        (lambda comparison: plot_rules(comparison.runs), "by title"),
        (lambda comparison: plot_rules({}), "at least one"),
        (lambda comparison: plot_rules({}, ["guess"]), "no rule 'guess'"),
    ],
)
def test_bad_requests(comparison, call, message):
    with pytest.raises(hierviz.InputError, match=message):
        call(comparison)
