"""A researcher on the demo: the best loss, a sweep, a table and a figure for a paper, and a link."""

import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from hierviz import Project, inspection
from hierviz.comparison import Comparison, table_text
from hierviz.project.locations import shipped_demo
from hierviz.training import find_sweeps

pytestmark = pytest.mark.browser
RUNS = ["flat-softmax", "ps-softmax", "soft-max-margin"]
MARGINS = ["Soft-max-margin, α = 0, epochs = 1", "Soft-max-margin, α = 10, epochs = 1"]


def test_from_the_best_loss_to_a_link_that_outlasts_a_restart(
    page, visit, reopen_after_a_restart, demo, settle, choose, downloaded, camera_saves, tmp_path
):
    copy = Project(shutil.copytree(shipped_demo(), tmp_path / "copy", copy_function=shutil.copyfile))
    runs = {demo.runs[name]: demo.evaluate(name) for name in RUNS}
    visit("compare?" + "&".join(f"runs={name}" for name in RUNS), copy)
    expect(page.get_by_text("PS softmax has the highest AC, 68.1%.")).to_contain_text(
        "Its lead over the baseline, 1.3 points (0.8 to 1.7), is significant."
    )
    page.get_by_role("button", name="Make the best the baseline").click()
    expect(page.get_by_role("columnheader", name="Minus PS softmax")).to_be_visible()
    settle()
    name, latex = downloaded(page.get_by_role("button", name="Table as LaTeX"))
    comparison = Comparison(runs, baseline="PS softmax")
    assert (name, latex.decode()) == ("table.tex", table_text(comparison, "latex", comparison.differences()))

    page.get_by_role("link", name="Train").click()
    choose("Loss", "Soft-max-margin")
    page.get_by_text("Optimiser").click()
    for setting, values in (("α", "0, 10"), ("Epochs", "1")):
        page.get_by_role("textbox", name=setting).fill(values)
        page.keyboard.press("Enter")
        settle()
    page.get_by_role("button", name="Train 2 heads").click()
    expect(page.get_by_text("Added 2 heads")).to_be_visible()
    expect(page.get_by_role("rowheader")).to_have_text(MARGINS)
    page.get_by_role("button", name="See the sweep").click()
    (sweep,) = find_sweeps(copy)
    assert [run.value for run in sweep.runs] == [0, 10]
    expect(page.locator(".st-key-heading")).to_contain_text(sweep.in_words())
    choose("Save figures as", "SVG")
    name, svg = camera_saves()
    figure = ElementTree.fromstring(svg)
    texts = {"".join(text.itertext()) for text in figure.findall(".//{*}text")}
    assert (name, figure.findall(".//{*}image")) == ("sweeps.svg", [])
    assert texts >= {"Soft-max-margin by α", "Recall", "Correct", "AC", "0", "10"}

    page.get_by_role("link", name="Examples").click()
    choose("Run", "PS softmax")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page).to_have_url(re.compile("threshold=0.79"))
    page.get_by_role("textbox", name="Search").fill(runs["PS softmax"].ids[4321])
    page.keyboard.press("Enter")
    row = inspection.example_table(runs["PS softmax"], 0.79, 4321).iloc[0]
    heading = page.get_by_text(f"{row['id']}: {row['text']}")
    expect(heading).to_be_visible()

    reopen_after_a_restart()
    assert row["outcome"] == "root"
    expect(heading).to_contain_text(f"Labelled {row['label']}. At τ = 0.79 there is ■ no answer.")
    expect(page.locator(".st-key-ladder .hv-current")).to_be_in_viewport(ratio=1)
    # The two new heads are still there.
    expect(page.get_by_text("3 of 12 runs.")).to_be_attached()
