import re
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from hierviz import Project
from hierviz.evaluation.wording import operating_point
from hierviz.project.locations import app_folder, shipped_demo

pytestmark = pytest.mark.browser


def threshold_in(url):
    return float(parse_qs(urlsplit(url).query).get("threshold", ["nan"])[0])


def test_the_first_screen_shows_a_curve(page, demo_url):
    page.goto(demo_url)
    expect(page.locator(".js-plotly-plot .scatterlayer .js-line").first).to_be_in_viewport(ratio=1)
    expect(
        page.get_by_text(operating_point(Project(shipped_demo()).evaluate("flat-softmax"), 0.8))
    ).to_be_visible()


def test_clicks_and_the_slider_set_the_threshold(page, demo_url, settle, pixel_of):
    evaluation = Project(shipped_demo()).evaluate("conditional-softmax")
    page.goto(f"{demo_url}/?runs=conditional-softmax")
    page.wait_for_selector(".js-line")
    for aim, digits in ((0.6, "59|6"), (0.3, "29|3")):
        settle()
        before, means = page.url, evaluation.at(aim)
        x, y = pixel_of([means["recall"], means["correct"]])
        page.mouse.move(x, y, steps=3)
        # On its way the pointer may cross the curve, and a click goes to the last point that was hovered.
        expect(page.locator(".hoverlayer")).to_contain_text(
            re.compile(rf"Threshold: 0\.({digits})\d*Recall: .*Correct: ")
        )
        page.mouse.click(x, y)
        expect(page).not_to_have_url(before)
        assert threshold_in(page.url) == pytest.approx(aim, abs=0.01)
        expect(page.get_by_text(operating_point(evaluation, threshold_in(page.url)))).to_be_visible()

    page.get_by_role("slider").press("End")
    expect(page.get_by_text("At 1.00, 100% of answers are correct and 0% name a leaf.")).to_be_visible()


def test_choices_follow_the_user_and_survive_a_reload(page, demo_url):
    page.goto(f"{demo_url}/?split=unseen&threshold=0.65&runs=ps-softmax")
    sentence = operating_point(Project(shipped_demo()).evaluate("ps-softmax", "unseen"), 0.65)
    expect(page.get_by_text(sentence)).to_be_visible()
    page.get_by_role("link", name="Data").click()
    expect(page).to_have_url(re.compile(r"/data\?.*threshold=0.65"))
    page.reload()
    page.get_by_role("link", name="Curves").click()
    expect(page.get_by_text(sentence)).to_be_visible()


def test_a_wheel_serves_the_demo_from_any_folder(page, serve, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=app_folder(), check=True)
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel]
    subprocess.run(install, check=True)
    manifest = site / "hierviz" / "_app" / "data" / "demo" / "hierviz.toml"
    manifest.write_text(manifest.read_text("utf-8").replace("PS softmax", "From the wheel"), "utf-8")

    page.goto(serve(package=site))
    expect(page.locator(".js-plotly-plot .legend")).to_contain_text("From the wheel")
    # Streamlit's own button, which the shipped configuration hides.
    expect(page.get_by_role("button", name="Deploy", exact=True)).to_have_count(0)
