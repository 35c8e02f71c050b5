"""What the pages give for a paper."""

from io import BytesIO
from itertools import pairwise

import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import hierviz

pytestmark = pytest.mark.browser
LEGEND_BOXES = """() => [...document.querySelectorAll('.legend .traces')].map((entry) => [
    entry.querySelector('.legendlines').getBoundingClientRect().left,
    entry.querySelector('.legendtext').getBoundingClientRect().right,
    entry.querySelector('.legendtext').getBoundingClientRect().top,
])"""


def test_given_answers_are_a_point_on_the_page_and_in_its_pdf(page, visit, project, files, downloaded):
    ours, labels = project.evaluate("logits"), pd.read_csv(files / "labels.csv")["label"]
    theirs = hierviz.evaluate_answers(project.tree, ours.predict(0.6), labels, classes=files / "classes.txt")
    project.add_evaluations({"$Theirs$": theirs})

    for path, place, name in (("", 0, "curves"), ("compare", 0, "comparison"), ("compare", 1, "differences")):
        if not place:
            visit(path, project)
        expect(page.locator(f".st-key-{name} .textpoint").first).to_have_text("$Theirs$")
        if not path:
            expect(page.locator(".hv-discs i:visible")).to_have_count(1)
        page.get_by_role("button", name="Figure as PDF").nth(place).click()
        saved, content = downloaded(page.locator(f".st-key-pdf-{name}-column button"))
        (sheet,) = PdfReader(BytesIO(content)).pages
        assert (saved, sheet.mediabox.width / 72) == (f"{name}.pdf", pytest.approx(3.3))
        assert all(title in sheet.extract_text() for title in ("Logits", "$Theirs$"))
        page.keyboard.press("Escape")


def test_an_svgs_legend_does_not_overlap_outside_the_page(page, visit, camera_saves):
    visit("?runs=multilabel-focal&runs=soft-max-descendant&runs=hxe&image=svg")
    expect(page.locator(".hv-discs i:visible")).to_have_count(3)
    _, svg = camera_saves()
    page.goto("about:blank")
    page.set_content(svg.decode())
    boxes = page.evaluate(LEGEND_BOXES)
    gaps = [after[0] - before[1] for before, after in pairwise(boxes) if abs(after[2] - before[2]) < 5]
    assert len(gaps) == 2
    assert min(gaps) > 0
