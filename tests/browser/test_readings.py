"""From a file that isn't recognised to a curve, and from a guess to a confirmed reading."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

FILES = {
    "odd.csv": "x,y,z\n1.5,owl,bird\n2.5,cod,fish\n",
    "calls.csv": "id,owl,cod\na,0.9,0.1\nb,0.2,0.8\n",
    "truth.csv": "id,label,verified_label\na,owl,owl\nb,cod,owl\n",
}


def test_roles_are_given_and_a_guess_is_confirmed(page, visit, files, upload, choose):
    for name, text in FILES.items():
        (files / name).write_text(text, "utf-8")
    legend = page.locator(".hv-figures tbody th")
    visit("data")
    upload("Hierarchy", "odd.csv")
    expect(page.get_by_text("No hierarchy was recognised")).to_be_visible()
    choose("Role of z", "Parent")
    choose("Role of y", "Child")
    expect(page.get_by_text("5 nodes, 2 leaves, depth 2")).to_be_visible()

    upload("Scores", "calls.csv")
    upload("Labels", "truth.csv")
    page.get_by_role("button", name="Add 1 run").click()
    expect(legend).to_contain_text("reading guessed")

    page.get_by_role("link", name="Data").click()
    page.get_by_role("tab", name="Files").click()
    choose("File", "Labels: truth.csv, of Test (guessed)")
    page.get_by_role("button", name="This is right").click()
    page.get_by_role("button", name="Save this reading").click()
    expect(page.get_by_text("The reading is saved.")).to_be_visible()
    page.get_by_role("link", name="Curves").click()
    expect(legend).to_have_text("calls")


def test_the_fields_of_nested_json_are_shown_and_changed(page, visit, files, upload):
    states = '[{"state": "A", "towns": ["p", "q"], "rivers": ["x"]}, {"state": "B", "towns": ["r"]}]'
    (files / "states.json").write_text(states, "utf-8")
    visit("data")
    upload("Hierarchy", "states.json")
    expect(page.get_by_text("7 nodes, 4 leaves, depth 2")).to_be_visible()
    page.get_by_role("button", name="Settings").click()
    children = page.get_by_label("Fields with its children")
    expect(children).to_have_value("towns, rivers")
    children.fill("towns")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("6 nodes, 3 leaves, depth 2")).to_be_visible()
