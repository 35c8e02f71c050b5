import pytest
from playwright.sync_api import expect

from hierviz import Project
from hierviz.deployment import deploy, partition
from hierviz.project.locations import shipped_demo

pytestmark = pytest.mark.browser


def test_the_first_screen_shows_the_promise_and_its_cost(page, demo_url):
    deployment = deploy(partition(Project(shipped_demo()).evaluate("ps-softmax")), among="answered")
    page.goto(f"{demo_url}/deploy?runs=ps-softmax")
    expect(page.get_by_text(deployment.promise)).to_be_in_viewport(ratio=1)
    chart = page.locator(".js-plotly-plot").first
    expect(chart.locator(".scatterlayer .js-line").first).to_be_in_viewport()
    # The axis title is below every curve. An SVG path's own share in view is 1 only up to rounding.
    expect(chart.get_by_text("Target share correct")).to_be_in_viewport()
