"""Narrow screens, the dark theme, the keyboard and the Back button."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
PATHS = ["", "compare", "examples", "hierarchy", "deploy", "train", "data"]
RUNS = "runs=flat-softmax&runs=deep-rtc"


def test_no_page_is_wider_than_a_phone(page, visit, settle):
    page.set_viewport_size({"width": 390, "height": 844})
    for path in PATHS:
        visit(f"{path}?{RUNS}")
        expect(page.locator(".st-key-heading p")).to_be_in_viewport(ratio=1)
        settle()
        logo = page.get_by_test_id("stHeaderLogo").bounding_box()
        assert page.locator("h1").bounding_box()["y"] > logo["y"] + logo["height"]
        assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth") <= 390, path
        if path in ("", "hierarchy"):
            box = page.locator(".js-plotly-plot .main-svg").first.bounding_box()
            assert 0 <= box["x"] < box["x"] + box["width"] <= 390


def test_charts_follow_the_theme(page, visit):
    visit(f"?{RUNS}")
    chart = page.locator(".js-plotly-plot .main-svg").first
    expect(chart).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(app := page.get_by_test_id("stApp")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    expect(chart).to_have_css(
        "background-color", app.evaluate("(app) => getComputedStyle(app).backgroundColor")
    )


def test_the_keyboard_alone_goes_from_a_subtree_to_an_example(page, visit, settle, in_url):
    def tab_to(target):
        target.wait_for()
        settle()
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("(node) => node.contains(document.activeElement)"):
                return
        pytest.fail(f"Tab never reaches {target}")

    def open_second_row(key, name):
        before = in_url(name)
        tab_to(page.locator(f".st-key-{key}"))
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        page.wait_for_url(lambda _: in_url(name) != before)
        settle()

    visit(f"hierarchy?{RUNS}")
    tab_to(page.get_by_role("button", name="Skip to the page"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    open_second_row("worst", "node")
    page.get_by_role("button", name="Skip to the page").press("Enter")
    tab_to(page.get_by_role("button", name=re.compile(r"See its \d+ examples")))
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("example.id"))
    open_second_row("examples", "example.id")
    expect(page.locator(".st-key-examples [aria-current]")).to_be_focused()


def test_back_undoes_each_step_and_forward_redoes_it(page, visit, settle, choose):
    def view():
        settle()
        return (
            page.url,
            page.locator(".st-key-heading").inner_text(),
            page.locator(".xtitle").all_text_contents(),
        )

    visit(f"?{RUNS}")
    page.wait_for_selector(".js-line")
    views = [view()]
    for step in (
        lambda: choose("Horizontal axis", "Answered"),
        page.get_by_role("link", name="Hierarchy").click,
        page.locator(".st-key-worst tbody tr").first.click,
        page.get_by_role("button", name=re.compile(r"See its \d+ examples")).click,
        page.get_by_role("button", name="Next", exact=True).click,
    ):
        step()
        expect(page).not_to_have_url(views[-1][0])
        views.append(view())
    for move, expected in ((page.go_back, views[-2::-1]), (page.go_forward, views[1:])):
        for one in expected:
            move()
            assert view() == one


def test_a_confirmation_closes_after_its_removal(page, visit, rivals, settle):
    visit("data?data=runs&run=seed-1", rivals)
    (ask := page.get_by_role("button", name="Remove this run")).wait_for()
    settle()
    ask.click()
    remove = page.get_by_role("button", name="Remove", exact=True)
    remove.click()
    expect(page.get_by_text("Removed Seed 1.")).to_be_visible()
    expect(remove).to_be_hidden()
    expect(page.get_by_text("Keep this view")).to_have_count(0)
    assert len(rivals.runs) == 6
