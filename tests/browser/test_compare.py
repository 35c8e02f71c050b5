import io
import os
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz.cli.main import main
from hierviz.comparison import Comparison, table_text
from hierviz.project.locations import app_folder

pytestmark = pytest.mark.browser
AWKWARD = ["=1+1", "50%_a&b", "<b>x"]
HOLD_BACK = """
import os, time
from hierviz.comparison import Comparison

def held_back(comparison, compute=Comparison.differences, **options):
    while not os.path.exists({gate!r}):
        time.sleep(0.1)
    return compute(comparison, **options)

Comparison.differences = held_back
"""


def texts_in(svg):
    return {"".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_figures_and_tables_are_saved_with_names_as_text(
    page, visit, settle, rivals, choose, downloaded, camera_saves
):
    visit("compare", rivals)
    expect(page.get_by_text("In words, at equal recall")).to_be_visible()
    settle()
    expect(page.locator(".st-key-gaps .js-plotly-plot")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("rowheader", name="<b>x", exact=True)).to_have_count(3)

    name, png = camera_saves()
    assert (name, png[:4]) == ("gaps.png", b"\x89PNG")
    choose("Save figures as", "SVG")
    name, svg = camera_saves(chart=1)
    assert name == "comparison.svg"
    assert texts_in(svg) >= {*AWKWARD, "Seeded (3 seeds)", "Recall"}

    runs = {title: rivals.evaluate(name) for name, title in rivals.runs.items()}
    seeds = [runs.pop(f"Seed {seed}") for seed in (1, 2, 3)]
    comparison = Comparison(runs | {"Seeded": seeds})
    for kind in ("CSV", "Markdown", "LaTeX"):
        _, content = downloaded(page.get_by_role("button", name=f"Table as {kind}"))
        assert content.decode() == table_text(comparison, kind.lower(), comparison.differences())

    choose("Every point of the exact curve of", "All the chosen runs")
    _, content = downloaded(page.get_by_role("button", name="Curve as CSV"))
    points = pd.read_csv(io.BytesIO(content), index_col="run")
    assert points.loc["'=1+1", "threshold"].tolist() == runs["=1+1"].curve().thresholds.tolist()
    assert points.loc["<b>x", "correct"].tolist() == runs["<b>x"].curve().y.tolist()
    _, content = downloaded(page.get_by_role("button", name="Report as HTML"))
    assert b'"row">&lt;b&gt;x</th>' in content

    # Streamlit's own download would not keep them as text.
    page.get_by_role("link", name="Data").click()
    page.get_by_role("tab", name="Runs", exact=True).click()
    page.locator("[data-testid=stDataFrame]:visible").first.hover()
    expect(page.get_by_role("button", name="Search").first).to_be_visible()
    expect(page.get_by_role("button", name="Download as CSV")).to_have_count(0)


@pytest.fixture
def held_back(running_server, rivals, tmp_path):
    """The URL of a server whose resampling waits for a file to appear, and that file."""
    gate, hooks = tmp_path / "gate", tmp_path / "hooks"
    hooks.mkdir()
    (hooks / "sitecustomize.py").write_text(HOLD_BACK.format(gate=str(gate)), "utf-8")
    modules = os.pathsep.join(map(str, [hooks, app_folder()]))
    with running_server(tmp_path, rivals.folder, PYTHONPATH=modules) as url:
        yield url, gate


def test_the_page_can_be_used_while_intervals_are_computed(held_back, page):
    url, gate = held_back
    page.goto(f"{url}/compare")
    waiting = page.get_by_text("Resampling the examples")
    expect(waiting).to_be_visible()
    expect(page.get_by_role("button", name="Report as HTML")).to_be_disabled()

    page.get_by_role("textbox", name="Also recall at").fill("99")
    page.keyboard.press("Enter")
    expect(page.get_by_role("columnheader", name="R@99C")).to_have_count(1)
    page.get_by_role("radio", name="Small multiples").click()
    expect(page.locator(".st-key-comparison .subplot")).to_have_count(5)
    expect(page).to_have_url(re.compile("compare=multiples"))
    expect(waiting).to_be_visible()

    gate.touch()
    expect(page.get_by_role("columnheader", name="R@99C")).to_have_count(2)
    expect(waiting).to_have_count(0)
    expect(page.get_by_role("button", name="Report as HTML")).to_be_enabled()


@pytest.fixture
def offline_page(tab):
    with tab.context.new_page() as page:
        page.context.set_offline(True)
        yield page
        page.context.set_offline(False)


def test_the_report_works_offline(offline_page, rivals, tmp_path, camera_saves):
    report = tmp_path / "report.html"
    assert main(["report", str(rivals.folder), "-o", str(report)]) == 0
    page, requests, errors = offline_page, [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot:has(.js-line)")).to_have_count(3)
    expect(page.get_by_role("rowheader", name="<b>x", exact=True)).to_have_count(2)
    expect(
        page.locator('.modebar-btn[data-title*="Share"], .modebar-btn[data-title*="Cloud"]')
    ).to_have_count(0)
    assert texts_in(camera_saves(page)[1]) >= set(AWKWARD)
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [report.as_uri()]
    assert errors == []
