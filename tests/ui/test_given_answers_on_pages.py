import html

import pytest

import hierviz
from hierviz.comparison import Comparison
from hierviz.ui.hierarchy.views import VIEWS
from tests.ui.scripts import at_stops
from tests.ui.test_compare_page import finished

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture(autouse=True)
def rival(project, files):
    answers = project.evaluate("logits").with_rule("expected_f1").predict(0)
    run = hierviz.evaluate_answers(project.tree, answers, files / "labels.csv", classes=files / "classes.txt")
    project.add_evaluations({"Rival": run})
    return run


def test_its_figures_stay_where_they_are_as_the_threshold_moves(open_page, rival):
    stops = at_stops(open_page(run="rival"))["Rival (given answers)"]
    assert {stops[stop]["correct"] for stop in stops if stop < 1} == {f"{rival.at(0)['correct']:.1%}"}


def test_compare_holds_it_against_the_curve_at_its_recall(open_page, project, rival):
    app = finished(open_page("compare"))
    words = Comparison({"Logits": project.evaluate("logits"), "Rival": rival}).differences().in_words("Rival")
    assert words.startswith("At its recall")
    assert html.escape(words) in app.main.get("html")[-1].proto.body


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("curves", {"at": "correct", "rule": "leaf"}),
        *(("compare", {"compare": view, "run-baseline": "rival"}) for view in ("multiples", "rules")),
        *(("examples", {"example": view}) for view in ("front", "tree", "runs")),
        *(("hierarchy", {"tree": view}) for view in VIEWS),
        ("data", {"data": "runs"}),
    ],
)
def test_the_other_pages_show_it(open_page, page, query):
    assert not open_page(page, run="rival", **query).error


def test_deploy_says_why_it_has_no_threshold_and_serves_the_others(open_page, messages):
    assert "no scores or confidences" in messages(open_page("deploy", run="rival").error)
    assert not open_page("deploy", run="logits", **{"deploy.target": "80"}).error
