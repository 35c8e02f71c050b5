import sys

import pytest

from tests.plugins import LAB_ENTRY_POINTS, LAB_TOOLS, forget_plug_ins


@pytest.fixture(autouse=True)
def installed(install_plug_in):
    return install_plug_in(LAB_TOOLS, LAB_ENTRY_POINTS)


def test_curves_offers_a_head_and_a_rule_and_names_a_broken_plug_in_once(open_page, labelled, messages):
    app = open_page()
    assert messages(app.warning).count("'broken', from 'lab-tools', can't be loaded") == 1
    labelled(app.selectbox, "Parametrisation").select("summed").run()
    app.session_state["formula"] = True
    labelled(app.selectbox, "Also by a rule").select("best_leaf").run()
    assert not app.exception
    assert not app.error
    assert "is read as **Summed *up***. A [softmax](x)." in messages(app.markdown)
    assert not any("[softmax](x)" in text.value for text in app.markdown)


def test_a_rule_that_fails_stops_no_other(open_page, messages, summary):
    app = open_page("compare", compare="rules")
    assert len(app.error) == 1
    assert "The rule 'failing' gave" in messages(app.error)
    rows = summary(app).set_index("Rule")
    assert rows.loc["Best leaf"].tolist() == rows.loc["Leaf"].tolist()


@pytest.mark.parametrize("page", ["curves", "compare", "examples", "hierarchy", "deploy", "data"])
def test_every_page_shows_such_a_run_and_lasts_without_its_plug_in(
    open_page, rivals, installed, messages, page
):
    rivals.update_run("logits", parametrisation="summed")
    assert not open_page(page, runs=["logits", "seed-1"], run="logits").error
    sys.path.remove(str(installed))
    forget_plug_ins()
    app = open_page(page, runs=["logits", "seed-1"])
    assert page == "data" or "install the package 'lab-tools'" in messages(app.error)


def test_the_data_page_offers_a_head(open_page, labelled):
    app = open_page("data", data="runs")
    assert "Summed *up*" in labelled(app.selectbox, "Parametrisation").options
