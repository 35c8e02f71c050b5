import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz import inspection

pytestmark = pytest.mark.browser

RUN = "conditional-softmax"
IS_POINTED_AT = """(chart) => {
    const plot = document.querySelectorAll(".js-plotly-plot")[chart];
    return plot._hoverdata?.length || plot.closest(".hv-grab");
}"""


@pytest.fixture(scope="module")
def run(demo):
    return demo.evaluate(RUN)


@pytest.fixture
def click(page, settle, pixel_of):
    """Clicks on a point of a chart, and waits for the result."""

    def at(point, chart=0):
        settle()
        before, (x, y) = page.url, pixel_of(point, chart)
        page.mouse.move(x, y)
        page.wait_for_function(IS_POINTED_AT, arg=chart)
        page.mouse.click(x, y)
        expect(page).not_to_have_url(before)
        settle()

    return at


def expect_example(page, run, example, threshold):
    row = inspection.example_table(run, threshold, example).iloc[0]
    answer = (
        "there is ■.no answer"
        if row["outcome"] == "root"
        else f"the answer is {re.escape(row['prediction'])},"
    )
    heading = page.get_by_text(f"{row['id']}: {row['text']}")
    expect(heading).to_contain_text(re.compile(f"Labelled {re.escape(row['label'])}. At .* {answer}"))
    rungs = inspection.ladder(run, example).set_index("node")["words"].str.partition(":")[0]
    expect(page.locator(".st-key-ladder button")).to_have_text(rungs.tolist())
    expect(page.locator(".st-key-ladder [aria-current]")).to_have_text(rungs[row["prediction_id"]])
    expect(
        page.locator(".st-key-front .annotation-text").filter(has_text=row["prediction"][:10]).first
    ).to_be_attached()


def test_from_a_point_on_the_curve_to_a_mistake(page, visit, run, click, settle, in_url):
    visit(f"?runs=flat-softmax&runs={RUN}")
    page.wait_for_selector(".js-line")
    click([run.at(0.6)[name] for name in ("recall", "correct")])
    threshold = float(in_url("threshold"))
    assert (in_url("run"), threshold) == (RUN, pytest.approx(0.6, abs=0.02))

    page.get_by_role("button", name="Where in the tree").click()
    nodes = inspection.node_table(run, threshold)
    node = nodes[nodes["name"] == "object"].iloc[0]
    tile = page.locator("text.slicetext").filter(has_text=re.compile(f"^object ?{node['correct']:.1%}"))
    expect(tile).to_be_in_viewport()
    settle()
    tile.click(force=True)
    mistakes = inspection.find_examples(
        run, threshold, label=node["node"], outcome="wrong", order="confident"
    )
    expect(page.get_by_role("button", name=f"See its {node['examples']:,} examples")).to_be_visible()
    page.get_by_role("button", name=f"See its {len(mistakes):,} mistakes").click()

    expect_example(page, run, mistakes[0], threshold)
    page.locator(".st-key-examples tbody tr").nth(2).click()
    expect_example(page, run, mistakes[2], threshold)
    page.get_by_role("button", name="Next", exact=True).click()
    expect_example(page, run, mistakes[3], threshold)
    expect(page.locator(".st-key-examples .hv-current")).to_be_in_viewport()
    expect(page.get_by_text("Labelled")).to_be_in_viewport(ratio=1)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert pd.read_csv(download.value.path())["id"].tolist() == [run.ids[n] for n in mistakes]

    page.get_by_role("slider").press("End")
    expect_example(page, run, mistakes[3], 1.0)
    last = inspection.ladder(run, mistakes[3]).iloc[-1]
    click([last["information"], last["high"]])
    assert run.predict(float(in_url("threshold")))[mistakes[3]] == last["node"]
    expect_example(page, run, mistakes[3], last["low"])
    page.get_by_text("In the tree", exact=True).click()
    nodes = page.locator(".st-key-example-tree .textpoint")
    expect(nodes.filter(has_text=last["name"][:10]).first).to_be_attached()


def test_rows_and_cells_lead_on(page, visit, run, click, in_url):
    visit(f"hierarchy?runs={RUN}")
    page.locator(".st-key-worst tbody tr").nth(1).click()
    page.wait_for_url(lambda _: in_url("node") == inspection.worst_subtrees(run, 0.8)["node"][1])

    visit(f"hierarchy?runs={RUN}&tree=confusion")
    page.wait_for_selector(".heatmaplayer image", state="attached")
    click([1, 0], chart=1)
    count = inspection.confusion_matrix(run, 0.8).iloc[0, 1]
    expect(page.get_by_text(f"{count:,} of {len(run):,} examples")).to_be_visible()
