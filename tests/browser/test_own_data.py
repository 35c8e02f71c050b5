import pytest
from playwright.sync_api import expect

from hierviz import Project

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::hierviz.InputWarning")]


def test_names_stay_text_behind_a_password(page, serve, files, tmp_path, settle):
    name = "<b>a</b> ![i](http://127.0.0.1:9/i) www.a.test a@b.test :smile: :red[r] $x$ *s* a -> b"
    (files / "hierarchy.txt").write_text(
        f"parent\tchild\nroot\t{name}\nroot\tother\nother\t{name}\n", "utf-8"
    )
    project = Project(tmp_path / "hostile")
    project.add_runs(
        {name: [[1.0] * 2] * 4},
        ["root"] * 4,
        hierarchy=files / "hierarchy.txt",
        parametrisation="flat_softmax",
    )
    url = serve(project.folder, "--allow", files, HIERVIZ_PASSWORD="sesame")

    page.goto(f"{url}/data")
    page.get_by_role("textbox", name="Password").fill("sesame")
    expect(page.get_by_text("Add runs")).to_have_count(0)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Add runs")).to_be_visible()
    page.get_by_role("link", name="Curves").click()
    expect(page.locator(".hv-figures")).to_contain_text(name)
    settle()
    main = page.get_by_test_id("stMain")
    for part in (
        main.get_by_test_id("stAlert").first,
        main.locator(".hv-figures"),
        main.locator(".hv-cards"),
    ):
        assert name in part.inner_text().replace("\u2060", "")
        assert part.locator("a, img, em, .katex").count() == 0
    for title in ("Examples", "Hierarchy", "Deploy"):
        page.get_by_role("link", name=title).click()
        settle()
        heading = main.locator(".st-key-heading")
        heading.locator("p").wait_for()
        assert name in heading.inner_text().replace("\u2060", "")
        assert heading.locator("a, img, em, .katex").count() == 0
