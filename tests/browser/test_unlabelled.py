"""The demo's split with no labels, from a point on its curve to one example."""

import re

import pytest
from playwright.sync_api import expect

from hierviz import inspection
from hierviz.ui.tables import value_text

pytestmark = pytest.mark.browser


def test_a_drag_leads_to_where_the_answers_fall_and_to_an_example(
    page, visit, demo, settle, in_url, pixel_of
):
    answers = demo.infer("flat-softmax", "field")
    visit("?split=field&runs=flat-softmax")
    expect(page.locator(".js-plotly-plot").first).to_be_in_viewport(ratio=1)
    settle()
    page.mouse.click(*pixel_of((0.6, inspection.answer_rates(answers, [0.6])["answer_rate"].item())))
    page.wait_for_url(lambda _: in_url("threshold") != "0.8")
    threshold = float(in_url("threshold"))
    assert threshold == pytest.approx(0.6, abs=0.02)
    rates = inspection.answer_rates(answers, [threshold]).iloc[0]
    texts = [value_text(rates[name]) for name in ("answer_rate", "leaf_rate", "specificity")]
    expect(page.locator(".hv-figures td")).to_have_text(texts)
    expect(page.locator(".hv-cards")).not_to_contain_text("Label")

    settle()
    page.get_by_role("button", name="Where in the tree").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Where in the tree do the answers fall?")
    page.locator(".st-key-branches").get_by_role("button", name="abstraction").click()
    count = inspection.answer_counts(answers, threshold)["answers"][
        answers.tree.index("entity > abstraction")
    ]
    page.get_by_role("button", name=f"See its {count:,} examples").click()
    expect(page.get_by_text(re.compile(f"^{count:,} of 2,000 examples"))).to_be_visible()
    expect(page.locator(".st-key-ladder [aria-current]")).to_be_visible()
