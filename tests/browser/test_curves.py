import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from hierviz import OperatingPoint
from hierviz.evaluation.conditions import marked
from hierviz.project.locations import app_folder, shipped_demo

pytestmark = pytest.mark.browser
RUN, TITLE = "conditional-softmax", "Conditional softmax"


@pytest.fixture
def on_curve(demo, pixel_of):
    return lambda threshold: pixel_of([demo.evaluate(RUN).at(threshold)[n] for n in ("recall", "correct")])


def slider_threshold(page):
    return float(page.get_by_role("slider").get_attribute("aria-valuetext").removeprefix("τ = "))


def disc_centre(page):
    box = page.locator(".hv-discs i").last.bounding_box()
    return [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]


def test_the_first_screen_explains_itself(page, visit, demo, expect_figures):
    visit()
    expect(page.locator(".js-plotly-plot:has(.js-line)")).to_be_in_viewport(ratio=1)
    for name, title in demo.runs.items():
        expect_figures(marked(title, demo.evaluate(name)), demo.evaluate(name).at(0.8))
    for words in (
        "Given a dictionary definition",
        "Held to 95% correct",
        "Parametrisation",
        "means not wrong",
    ):
        expect(page.get_by_text(words).first).to_be_in_viewport(ratio=1)


def test_a_drag_along_a_curve_needs_no_server_until_it_ends(
    page, visit, demo, settle, on_curve, expect_figures, in_url
):
    messages = []
    page.once("websocket", lambda socket: socket.on("framesent", lambda frame: messages.append(frame)))
    visit(f"?runs=flat-softmax&runs={RUN}")
    page.wait_for_selector(".js-line")
    settle()
    count, answers = len(messages), set()
    page.mouse.move(*on_curve(0.8))
    page.mouse.down()
    for aim in (1, 0.6, 0.3):
        page.mouse.move(*on_curve(aim), steps=3)
        threshold = slider_threshold(page)
        assert threshold == pytest.approx(aim, abs=0.02)
        assert disc_centre(page) == pytest.approx(on_curve(threshold), abs=1)
        expect_figures(TITLE, demo.evaluate(RUN).at(threshold))
        expect_figures("Flat softmax", demo.evaluate("flat-softmax").at(threshold))
        answers.add(page.locator(".hv-answer").first.inner_text())
    assert (len(messages), len(answers), in_url("threshold")) == (count, 3, "0.8")

    page.mouse.up()
    expect(page).to_have_url(re.compile(f"run={RUN}"))
    assert float(in_url("threshold")) == threshold
    expect(page.get_by_text(f"What {TITLE} answers")).to_be_visible()


def test_pointing_at_a_curve_tells_its_figures_there(page, visit, demo, settle, on_curve):
    visit(f"?runs={RUN}")
    page.wait_for_selector(".js-line")
    settle()
    page.mouse.move(*on_curve(0.7))
    title, point, correct, *_ = page.locator(".hv-tip").inner_text().splitlines()
    assert (title, point, slider_threshold(page)) == (TITLE, "τ = 0.70", 0.8)
    assert correct == f"Correct: {demo.evaluate(RUN).at(0.7)['correct']:.1%}"


def test_a_target_gives_each_run_its_own_threshold(page, visit, demo, choose, expect_figures):
    visit()
    for option, kind, value in (("a share correct", "correct", 0.945), ("a recall", "recall", 0.49)):
        choose("Operating point", f"Each run at {option}")
        page.get_by_role("slider").press("ArrowLeft")
        expect(page).to_have_url(re.compile(f"at.{kind}={value}"))
        for name in ("deep-rtc", "flat-softmax"):
            run = demo.evaluate(name)
            expect_figures(demo.runs[name], run.at(run.threshold_at(OperatingPoint(kind, value))))
    page.get_by_role("slider").press("End")
    expect(page.get_by_text("ends short of this recall")).to_be_visible()


@pytest.mark.parametrize(
    "path", ["?", "compare?compare=splits&", "examples?", "hierarchy?tree=curve&", "deploy?"]
)
def test_a_chart_keeps_its_zoom_on_a_new_threshold(page, visit, settle, path):
    visit(f"{path}runs={RUN}")
    chart = page.locator(".js-plotly-plot:has(.js-line)").first
    chart.wait_for()
    settle()

    def span():
        return chart.evaluate("(plot) => plot._fullLayout.xaxis.range")

    whole = span()
    chart.hover(position={"x": 5, "y": 5})
    chart.locator('.modebar-btn[data-title="Zoom in"]').click()
    zoomed = span()
    page.get_by_role("slider").press("ArrowLeft")
    expect(page).to_have_url(re.compile("threshold=0.79"))
    settle()
    assert span() == zoomed != whole


def test_the_table_hides_a_curve_and_the_camera_saves_the_rest(page, visit, camera_saves):
    visit(f"?runs=flat-softmax&runs={RUN}&image=svg")
    expect(page.locator(".hv-discs i:visible")).to_have_count(2)
    page.get_by_role("checkbox", name="Flat softmax").uncheck()
    expect(page.locator(".hv-discs i:visible")).to_have_count(1)
    name, svg = camera_saves()
    assert name == "curves.svg"
    assert [words in svg.decode() for words in (TITLE, "τ = 0.80", "Flat softmax")] == [True, True, False]


def test_choices_follow_the_user_and_survive_a_reload(page, visit, demo, expect_figures):
    visit("?split=unseen&threshold=0.65&runs=ps-softmax")
    means = demo.evaluate("ps-softmax", "unseen").at(0.65)
    expect_figures("PS softmax", means)
    page.get_by_role("link", name="Data").click()
    expect(page).to_have_url(re.compile(r"/data\?.*threshold=0.65"))
    page.reload()
    page.get_by_role("link", name="Curves").click()
    expect_figures("PS softmax", means)


def test_a_key_just_before_a_change_of_page_counts(page, visit, settle):
    visit(f"?runs={RUN}")
    for title, threshold in (("Examples", "0.79"), ("Hierarchy", "0.78")):
        page.wait_for_selector(".js-plotly-plot")
        settle()
        page.get_by_role("slider").press("ArrowLeft")
        page.get_by_role("link", name=title).click()
        expect(page.locator(".st-key-heading")).to_contain_text(f"at τ = {threshold}")


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}


@pytest.fixture
def wheel_url(running_server, tmp_path):
    """Of hierviz as it is installed from a wheel, but for a title that shows whose demo it is."""
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=app_folder(), check=True)
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel]
    subprocess.run(install, check=True)
    manifest = site / "hierviz" / "_app" / "data" / "demo" / "hierviz.toml"
    assert files_in(manifest.parent) == files_in(shipped_demo())
    manifest.write_text(manifest.read_text("utf-8").replace("PS softmax", "From the wheel"), "utf-8")
    with running_server(tmp_path, package=site) as url:
        yield url


def test_a_wheel_serves_the_demo_from_any_folder(wheel_url, page):
    page.goto(f"{wheel_url}/?runs=ps-softmax")
    expect(page.locator(".hv-figures")).to_contain_text("From the wheel")
    expect(page.locator(".js-line").first).to_be_in_viewport()
    # Streamlit's own button, which the shipped configuration hides.
    expect(page.get_by_role("button", name="Deploy", exact=True)).to_have_count(0)
