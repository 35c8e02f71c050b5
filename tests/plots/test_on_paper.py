"""The figures on matplotlib's axes, and as PDF."""

import warnings
from io import BytesIO
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from pypdf import PdfReader

import hierviz
from hierviz.comparison import Comparison, rule_curve
from hierviz.plots import (
    plot_checkpoints,
    plot_comparison,
    plot_curves,
    plot_differences,
    plot_rules,
    plot_splits,
    plot_sweeps,
    save_pdf,
)
from hierviz.plots.curves import curves_drawing
from hierviz.plots.on_paper.lettering import Lettering
from hierviz.plots.pdf import pdf_of
from hierviz.training import find_sweeps
from tests.plots.runs import answered, evaluated

# matplotlib only warns where a layout fails or a letter is missing.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::hierviz.InputWarning")
NAMES = ["_own", "$x^2$ 50%", r"<b>\emph", "Модель α"]


def column(height=2.5):
    return FigureCanvasAgg(Figure((3.3, height))).figure


def page(height=2.5, **options):
    return FigureCanvasAgg(Figure((6.8, height), **options)).figure


def lines_of(axes, colour):
    return [line for line in axes.lines if line.get_color() == colour]


def legend_of(figure):
    legends = filter(None, (axes.get_legend() for axes in figure.axes))
    return [" ".join(text.get_text().split()) for legend in legends for text in legend.get_texts()]


def edges_of(band, xs):
    """The lowest and the highest y at each x."""
    corners = band.get_paths()[0].vertices
    return np.array([np.percentile(corners[corners[:, 0] == x, 1], [0, 100]) for x in xs])


def assert_legible(figure):
    """Nothing is cut off or under 7 points; no legend covers a line, and no tick's number the next."""
    figure.canvas.draw()
    for axes in figure.axes:
        legend = axes.get_legend()
        texts = [axes.xaxis.label, axes.yaxis.label, axes.title, *axes.texts, *axes.get_xticklabels()]
        assert min(text.get_fontsize() for text in texts + (legend.get_texts() if legend else [])) >= 7
        assert axes.bbox.height / figure.dpi > 0.8
        for part in filter(None, [axes.get_tightbbox(), legend and legend.get_window_extent()]):
            assert figure.bbox.padded(2).count_contains(part.get_points()) == 2
        boxes = [text.get_window_extent() for text in axes.get_xticklabels()]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
        for line in axes.lines if legend else []:
            assert not legend.get_window_extent().count_contains(
                line.get_transform().transform(line.get_xydata())
            )


def fonts_and_text(content):
    """The kind of each font that is embedded, or else None; and the text."""
    (sheet,) = PdfReader(BytesIO(content)).pages
    fonts = [font.get("/DescendantFonts", [font])[0] for font in sheet["/Resources"]["/Font"].values()]
    kinds = {font["/Subtype"] if "/FontFile2" in font.get("/FontDescriptor", {}) else None for font in fonts}
    return kinds, " ".join(sheet.extract_text().split())


@pytest.fixture(scope="module")
def runs(animals):
    return {"one": evaluated(animals, 0), "theirs": answered(animals, evaluated(animals, 1), 0.6)}


@pytest.fixture(scope="module")
def comparison(animals, runs):
    return Comparison(runs | {"group": [evaluated(animals, seed) for seed in (2, 3, 4)]})


@pytest.mark.parametrize("y", ["correct", hierviz.Metric("far", "$Far$", "", lambda o: o.distance() > 1)])
def test_curves_have_the_evaluations_numbers(runs, y):
    axes, curve = column().subplots(), runs["one"].curve(y=y)
    assert plot_curves(runs, y=y, threshold=0.8, colours={"one": "red", "theirs": "blue"}, ax=axes) is axes
    solid, dashed, majority, leaf, chosen = (line.get_xydata() for line in lines_of(axes, "red"))
    exact = np.column_stack([curve.x, curve.y])
    assert np.vstack([solid, dashed[1:]]) == pytest.approx(exact)
    for mark, threshold in ((solid[-1:], 0.5), (majority, 0.5), (leaf, 0), (chosen, 0.8)):
        assert mark == pytest.approx(exact[curve.ceilings > threshold][-1:])

    (point,), theirs = lines_of(axes, "blue"), runs["theirs"].curve(y=y)
    assert point.get_linestyle() == "None"
    assert point.get_xydata() == pytest.approx(np.array([[theirs.x[-1], theirs.y[-1]]]))
    assert axes.texts[0].get_text() == "theirs"
    assert "τ = 0.80" in legend_of(axes.figure)


def test_a_subtree_and_groups_have_their_curves(runs):
    ours = runs["one"]
    axes = hierviz.plots.plot_subtree_curve(ours, "bird", colour="red", ax=column())
    birds = hierviz.inspection.subtree(ours, "bird").at(0)
    assert lines_of(axes, "red")[1].get_xydata()[-1] == pytest.approx([birds["recall"], birds["correct"]])
    axes = hierviz.plots.plot_groups(ours, ax=column())
    assert axes.lines[1].get_ydata()[-1] == pytest.approx(ours.at(0)["correct"])


def test_the_ticks_of_a_fraction_are_its_percentages(runs):
    axes = plot_curves(runs, y="distance", ax=column())
    assert [text.get_text() for text in axes.get_xticklabels()[1:3]] == [
        f"{tick:.0%}" for tick in axes.get_xticks()[1:3]
    ]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Recall", "Distance")
    assert "%" not in axes.get_yticklabels()[1].get_text()


def test_a_group_is_its_mean_in_a_band(comparison):
    _, axes = plot_comparison(comparison, colours={"group": "red"}, ax=column())
    recall, mean, spread = comparison.envelope("group", "precision").to_numpy().T
    assert lines_of(axes, "red")[0].get_xydata() == pytest.approx(np.column_stack([recall, mean]))
    assert edges_of(*axes.collections, recall) == pytest.approx(
        np.column_stack([mean - spread, mean + spread])
    )
    assert_legible(axes.figure)


def test_differences_have_their_intervals(comparison):
    differences, colours = comparison.differences(resamples=50), {"theirs": "blue", "group": "red"}
    axes = plot_differences(comparison, differences, "correct", colours=colours, ax=column())
    table = differences.along_recall("group").to_numpy()
    assert lines_of(axes, "red")[0].get_xydata() == pytest.approx(table[:, :2])
    assert edges_of(*axes.collections, table[:, 0]) == pytest.approx(table[:, 2:])

    recall, gap, low, high, _ = differences.at_same_recall().loc["theirs"]
    bar, point = (line.get_xydata().tolist() for line in lines_of(axes, "blue"))
    assert (bar, point) == ([[recall, low], [recall, high]], [[recall, gap]])
    assert_legible(axes.figure)


def test_rules_are_curves_or_points(runs):
    axes = plot_rules({"one": runs["one"]}, ["reject", "top_down"], ax=column())
    for line, rule in zip(axes.lines, ["reject", "top_down"], strict=True):
        expected = rule_curve(runs["one"], rule)[["recall", "correct"]].to_numpy()
        assert line.get_xydata()[[0, -1]] == pytest.approx(expected[[0, -1]])
    assert legend_of(axes.figure) == ["Reject", "Top-down"]


def test_splits_share_a_scale_on_the_users_own_axes(animals, runs):
    figure, easy = column(4), runs["one"].subset(runs["one"].predict(0) == np.resize(["cat"], 200))
    splits = {"Seen": Comparison({"one": runs["one"]}), "Easy": Comparison({"one": easy})}
    seen, other = plot_splits(splits, ax=figure.subplots(2))
    assert (other.get_title(), other.get_ylim()) == ("Easy", seen.get_ylim())
    assert other.lines[1].get_ydata()[-1] == pytest.approx(easy.at(0)["correct"])
    assert_legible(figure)


def test_a_sweep_has_each_runs_curve_and_area(project, files):
    options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt"}
    for rate in (0.01, 0.5, 2):
        scores = {f"At {rate}": np.load(files / "logits.npy") * rate}
        project.add_runs(scores, hyperparameters={"$rate$": rate}, **options)
    (sweep,) = find_sweeps(project)
    curves, areas = plot_sweeps([sweep], ax=column())
    for run, line, dot in zip(sweep.runs, curves.lines, areas.lines[1:], strict=True):
        assert np.isin(line.get_ydata(), run.evaluation.curve().y).all()
        assert dot.get_xydata().tolist() == [[run.value, pytest.approx(run.evaluation.summary()["AC"])]]
        assert dot.get_marker() == line.get_marker()
    assert (areas.get_xscale(), legend_of(curves.figure)) == ("log", ["0.01", "0.5", "2"])
    assert_legible(curves.figure)


def test_twelve_runs_differ_in_grey_and_fit_a_column(runs):
    many = {f"A long name for run {number}": runs["one"] for number in range(12)}
    axes = plot_curves(many, ax=column())
    assert len({handle.get_marker() for handle in axes.get_legend().legend_handles[:12]}) == 12
    assert legend_of(axes.figure)[:12] == list(many)
    assert_legible(axes.figure)


def test_small_multiples_fit_a_column(comparison):
    every = plot_comparison(comparison, multiples=True, ax=column())
    headings = [" ".join(axes.get_title().split()) for axes in every]
    assert headings == ["one", "theirs (given answers)", "group (3 seeds)"]
    assert_legible(every[0].figure)


def test_plain_axes_of_a_columns_width_need_no_settings_and_change_none(runs):
    before = dict(matplotlib.rcParams)
    axes = plot_curves(runs | dict.fromkeys(NAMES, runs["one"]), ax=column().subplots())
    assert_legible(axes.figure)
    assert axes.figure.get_size_inches().tolist() == [3.3, 2.5]
    assert dict(matplotlib.rcParams) == before


def test_axes_that_are_too_small_say_so(runs):
    with pytest.warns(hierviz.InputWarning, match="too little room"):
        plot_curves(runs, ax=column(1.5).subplots())


def test_a_shared_axis_has_a_title_for_each_metric_and_no_more(runs):
    comparison = Comparison(runs)
    every = plot_comparison(comparison, ax=page().subplots(1, 2, sharey=True))
    assert [axes.get_ylabel() for axes in every] == ["Correct", "Precision"]
    for second, title in (("precision", "Precision"), ("correct", "")):
        left, right = page(layout="constrained").subplots(1, 2, sharey=True)
        plot_comparison(comparison, "correct", ax=left)
        assert plot_comparison(comparison, second, ax=right).get_ylabel() == title
    above, below = page(5, layout="constrained").subplots(2, sharex=True)
    plot_curves(runs, ax=below)
    assert plot_curves(runs, x="precision", ax=above).get_xlabel() == "Precision"
    every = plot_comparison(comparison, ax=column(5).subplots(2, sharex=True))
    assert [axes.get_xlabel() for axes in every] == ["", "Recall"]


@pytest.mark.parametrize(("height", "grid"), [(2.5, (1, 2)), (6, (2, 2))], ids=["off the page", "behind"])
def test_a_legend_that_would_be_lost_names_a_cure_that_works(runs, height, grid):
    many = {f"A long name for run {number}": runs["one"] for number in range(5)}
    with pytest.warns(hierviz.InputWarning, match='layout="constrained"'):
        plot_curves(many, ax=page(height).subplots(*grid).flat[0])
    with warnings.catch_warnings(action="error"):
        assert_legible(
            plot_curves(many, ax=page(height, layout="constrained").subplots(*grid).flat[0]).figure
        )


def test_a_legend_between_rows_gets_room(runs):
    figure, steps = page(6), dict.fromkeys(range(0, 8000, 1000), runs["one"])
    every = figure.subplots(2, 2, sharex="col", sharey="col")
    with warnings.catch_warnings(action="error"), matplotlib.rc_context({"legend.fontsize": 14}):
        plot_checkpoints({"Mine": steps, "Rival": steps}, ax=every)
    assert every[1, 0].get_tightbbox().y1 < every[0, 1].get_legend().get_window_extent().y0
    assert_legible(figure)


def test_a_twin_and_an_inset_are_not_in_the_way(runs):
    axes = page(5).subplots()
    axes.twinx()
    axes.figure.add_axes((0.2, 0.2, 0.2, 0.2))
    with warnings.catch_warnings(action="error"):
        assert plot_curves(runs, ax=axes).get_legend()


@pytest.mark.parametrize("number", ["1,000", "12,345.5", "-0.25", "1e-05", "90%"])
@pytest.mark.parametrize("text", ["Mine, step {} (best)", "rate = {}", "a_rather_long_name={}"])
def test_a_line_never_ends_in_a_number(text, number):
    lettering = Lettering(8)
    for width in range(int(lettering.width(number)) + 1, 120, 4):
        wrapped = lettering.wrapped(text.format(number), width)
        assert number in wrapped
        assert lettering.width(wrapped) <= width


def test_a_second_call_takes_another_colour_unless_it_is_chosen(runs):
    axes, one = column(4).subplots(), runs["one"]
    for title, colours in (("A", None), ("B", None), ("C", {"C": "#0072B2"})):
        plot_curves({title: one}, colours=colours, ax=axes)
    shown = [handle.get_color() for handle in axes.get_legend().legend_handles[:3]]
    assert shown == ["#0072B2", "#E69F00", "#0072B2"]
    assert len(lines_of(axes, "#E69F00")) == len(axes.lines) / 3


def test_plotlys_differences_show_zero_without_a_sign(comparison):
    figure = plot_differences(comparison, comparison.differences(resamples=20))
    assert [(axis.rangemode, axis.labelalias["+0%"]) for axis in figure.select_yaxes()] == [
        ("tozero", "0%")
    ] * 2


def test_what_the_user_drew_before_stays(runs, tmp_path):
    axes = column(3).subplots()
    axes.plot([0.2], [0.8], "k*", label=r"Prior, $\beta$")
    axes.set_xlim(0, 1)
    plot_curves({NAMES[1]: runs["one"]}, ax=axes)
    plot_curves({"Next": runs["one"]}, ax=axes)
    save_pdf(axes, tmp_path / "figure.pdf")
    _, text = fonts_and_text((tmp_path / "figure.pdf").read_bytes())
    assert all(name in text for name in ("Prior", "β", NAMES[1], "Next"))
    assert len({handle.get_marker() for handle in axes.get_legend().legend_handles[:3]}) == 3
    assert axes.get_xlim() == (0, 1)


@pytest.mark.parametrize("has_own_legend", [False, True])
def test_a_saved_figure_has_embedded_truetype_and_names_as_text(runs, tmp_path, has_own_legend):
    axes, path = plot_curves(dict.fromkeys(NAMES, runs["one"]), ax=column()), tmp_path / "figure.pdf"
    if has_own_legend:
        axes.legend()
    save_pdf(axes, path)
    kinds, text = fonts_and_text(first := path.read_bytes())
    assert kinds == {"/CIDFontType2"}
    assert [name for name in NAMES if name not in text] == [], text
    save_pdf(axes.figure, path)
    assert path.read_bytes() == first


def test_a_letter_that_the_users_font_lacks_comes_from_another(runs, tmp_path):
    with matplotlib.rc_context({"font.family": "cmss10", "axes.unicode_minus": False}):
        save_pdf(plot_curves({NAMES[3]: runs["one"]}, ax=column()), tmp_path / "figure.pdf")
    assert NAMES[3] in fonts_and_text((tmp_path / "figure.pdf").read_bytes())[1]


def test_the_pages_pdf_ignores_the_settings_of_its_machine(runs):
    drawing = curves_drawing(runs, "recall", "correct", None)
    plain = pdf_of(drawing, 3.3)
    with matplotlib.rc_context({"font.size": 30, "pdf.fonttype": 3, "savefig.bbox": "tight"}):
        assert pdf_of(drawing, 3.3) == plain
    assert fonts_and_text(plain)[0] == {"/CIDFontType2"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda runs: plot_curves(runs, ax="left"), "takes matplotlib's axes"),
        (lambda runs: plot_curves(runs, ax=column().subplots().figure), "has axes already"),
        (lambda runs: plot_curves(runs, colours={"one": "rgb(0,0,9)"}, ax=column()), "no colour"),
        (lambda runs: plot_comparison(Comparison(runs), ax=column().subplots()), "2 panels.*give a `y`"),
        (lambda runs: plot_comparison(Comparison(runs), ax=[column().subplots()] * 2), "of its own"),
        (lambda runs: plot_curves(runs, colours=["k", "r"]), "colours by title"),
        (lambda runs: plot_curves(runs, colours={"one": [0, 0, 0]}, ax=column()), "colours by title"),
        (lambda runs: plot_comparison(Comparison(runs), colours="red"), "colours by title"),
        (lambda runs: plot_sweeps([1]), "find_sweeps"),
        (
            lambda runs: plot_checkpoints({1: runs["one"]}, ax=page().subplots(1, 2, sharex=True)),
            "without `sharex`",
        ),
        (lambda runs: save_pdf(plot_curves(runs), "figure.pdf"), "Give the plot an `ax`"),
    ],
)
def test_bad_requests(runs, call, message):
    with pytest.raises(hierviz.InputError, match=message):
        call(runs)
