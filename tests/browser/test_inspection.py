import re
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz import Project, inspection
from hierviz.evaluation.wording import percentage
from hierviz.project.locations import shipped_demo

pytestmark = pytest.mark.browser

RUN = "conditional-softmax"


@pytest.fixture(scope="module")
def run():
    return Project(shipped_demo()).evaluate(RUN)


def in_url(page, name):
    return parse_qs(urlsplit(page.url).query)[name][0]


@pytest.fixture
def click(page, settle, pixel_of):
    """Clicks on a point of a chart or on a row of the first table, and waits for the result."""

    def at(*, chart=0, point=None, row=None):
        settle()
        before = page.url
        if row is None:
            x, y = pixel_of(point, chart)
        else:
            table = page.get_by_test_id("stDataFrame").first
            table.scroll_into_view_if_needed()
            box = table.bounding_box()
            x, y = box["x"] + 200, box["y"] + 48 + 30 * row
        page.mouse.move(x, y, steps=3)
        page.wait_for_timeout(300)
        page.mouse.click(x, y, delay=50)
        expect(page).not_to_have_url(before)
        settle()

    return at


def expect_example(page, run, example, threshold):
    row = inspection.example_table(run, threshold, example).iloc[0]
    expect(page.get_by_text(f"{row['id']}: {row['text']}")).to_contain_text(
        re.compile(f"Labelled {re.escape(row['label'])}. At .* the answer is {re.escape(row['prediction'])},")
    )
    rungs = inspection.ladder(run, example).set_index("node")["words"]
    expect(page.locator(".st-key-ladder button:visible")).to_contain_text(rungs.tolist())
    expect(page.locator(".st-key-ladder strong:visible")).to_contain_text(rungs[row["prediction_id"]])
    for figure in (".st-key-front .annotation-text", ".st-key-example-tree .textpoint"):
        expect(page.locator(figure).filter(has_text=row["prediction"][:10]).first).to_be_attached()


def test_from_a_point_on_the_curve_to_a_mistake(page, demo_url, run, click, settle):
    page.goto(f"{demo_url}/?runs=flat-softmax&runs={RUN}")
    page.wait_for_selector(".js-line")
    click(point=[run.at(0.6)[name] for name in ("recall", "correct")])
    threshold = float(in_url(page, "threshold"))
    assert (in_url(page, "run"), threshold) == (RUN, pytest.approx(0.6, abs=0.02))
    wrong = percentage(1 - run.at(threshold)["correct"])
    expect(page.get_by_role("button", name=f"See the {wrong} wrong")).to_be_in_viewport()

    page.get_by_role("button", name="Where in the tree").click()
    nodes = inspection.node_table(run, threshold)
    node = nodes[nodes["depth"] == 2].nlargest(1, "examples").iloc[0]
    tile = page.locator(".slice").filter(has_text=re.compile(f"^{node['name']}: {node['correct']:.1%}"))
    expect(tile).to_be_in_viewport()
    settle()
    tile.click()
    mistakes = inspection.find_examples(
        run, threshold, label=node["node"], outcome="wrong", order="confident"
    )
    expect(page.get_by_role("button", name=f"See its {node['examples']:,} examples")).to_be_visible()
    page.get_by_role("button", name=f"See its {len(mistakes):,} mistakes").click()

    expect_example(page, run, mistakes[0], threshold)
    click(row=2)
    expect_example(page, run, mistakes[2], threshold)
    page.get_by_role("button", name="Next", exact=True).click()
    expect_example(page, run, mistakes[3], threshold)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert pd.read_csv(download.value.path())["id"].tolist() == [run.ids[n] for n in mistakes]

    page.get_by_role("slider").press("End")
    expect_example(page, run, mistakes[3], 1.0)
    last = inspection.ladder(run, mistakes[3]).iloc[-1]
    click(point=[last["information"], last["high"]])
    assert run.predict(float(in_url(page, "threshold")))[mistakes[3]] == last["node"]
    expect_example(page, run, mistakes[3], last["low"])


def test_rows_and_cells_lead_on(page, demo_url, run, click):
    page.goto(f"{demo_url}/hierarchy?runs={RUN}")
    page.wait_for_selector("[data-testid=stDataFrame]")
    click(row=1)
    assert in_url(page, "node") == inspection.worst_subtrees(run, 0.8)["node"][1]

    page.goto(f"{demo_url}/hierarchy?runs={RUN}&tree=confusion")
    page.wait_for_selector(".heatmaplayer image", state="attached")
    click(chart=1, point=[1, 0])
    count = inspection.confusion_matrix(run, 0.8).iloc[0, 1]
    expect(page.get_by_text(f"{count:,} of {len(run):,} examples")).to_be_visible()
