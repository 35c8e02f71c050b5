import pytest

from hierviz.comparison import Comparison
from hierviz.core.metrics import metric_named
from tests.ui.scripts import at_stops, chart, columns, finding
from tests.ui.test_compare_page import finished, tables

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
TITLE = "*Near* <b>"
PLUG_IN = f"""
    import hierviz
    NEAR = hierviz.Metric("near", "{TITLE}", "Within [two](x) edges.", lambda o: o.distance() <= 2)
    BAD = hierviz.Metric("bad", "Bad", "", lambda o: o.depth[o.common] / o.depth[o.answer])
"""


@pytest.fixture(autouse=True)
def installed(install_plug_in):
    install_plug_in(PLUG_IN, {"hierviz.metrics": {"near": "NEAR", "bad": "BAD"}})


def has_markup(app):
    return any("*Near*" in part.value or "[two](x)" in part.value for part in (*app.markdown, *app.caption))


def test_curves_follows_it(open_page, project):
    app = open_page(y="near")
    expected = project.evaluate("logits").at(0.3, metrics=["near"])["near"]
    assert at_stops(app)["Logits"][0.3]["near"] == f"{expected:.1%}"
    assert not has_markup(app)


def test_one_that_fails_says_why_and_can_be_changed(open_page, labelled, messages):
    app = open_page(y="bad")
    assert "The metric 'bad' gave NaN" in messages(app.error)
    assert not labelled(app.selectbox, "Vertical axis").select("near").run().error


@pytest.mark.parametrize(("view", "table"), [("worst", "worst"), ("groups", "group-table")])
def test_the_hierarchy_is_coloured_by_it(open_page, view, table):
    app = open_page("hierarchy", colour="near", tree=view, y="near")
    assert TITLE in columns(app, table)
    assert f"by “{TITLE}”" in finding(app)
    assert not has_markup(app)


def test_compare_gives_it_columns_curves_and_intervals(open_page, rivals, labelled):
    app = finished(open_page("compare", runs=["logits", "1-1"]))
    finished(labelled(app.multiselect, "Further metrics").select("near").run())
    runs = {"Logits": rivals.evaluate("logits"), "=1+1": rivals.evaluate("1-1")}
    gap = 100 * Comparison(runs, metrics=["near"]).differences().table().loc["=1+1", "near_at_leaf"]
    shown = tables(app)[2]["=1+1"][f"{TITLE} at leaf"]
    assert shown.replace("−", "-") == "{:+.1f} [{:+.1f}, {:+.1f}]".format(*gap)
    labelled(app.selectbox, "Figure").select("near_area")
    labelled(app.selectbox, "In words, at equal recall").select("near").run()
    assert not app.exception
    assert not has_markup(app)


@pytest.mark.parametrize(("view", "key"), [("multiples", "comparison"), ("rules", "rules")])
def test_compare_takes_it_as_the_vertical_axis(open_page, view, key):
    app = open_page("compare", compare=view, **{"compare.metrics": "near", "compare.y": "near"})
    assert "Near" in str(chart(app, key)["layout"])
    assert metric_named("near").title not in str(chart(app, key)["layout"])
