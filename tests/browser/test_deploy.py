import pytest
from playwright.sync_api import expect

from hierviz.deployment import deploy, partition

pytestmark = pytest.mark.browser


def test_the_first_screen_shows_the_promise_and_its_cost(page, visit, demo):
    deployment = deploy(partition(demo.evaluate("ps-softmax")), among="answered")
    visit("deploy?runs=ps-softmax")
    expect(page.get_by_text(deployment.promise)).to_be_in_viewport(ratio=1)
    chart = page.locator(".js-plotly-plot").first
    expect(chart.locator(".scatterlayer .js-line").first).to_be_in_viewport()
    # The axis title is below every curve. An SVG path's own share in view is 1 only up to rounding.
    expect(chart.get_by_text("Target share correct")).to_be_in_viewport()
