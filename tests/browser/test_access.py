"""Who may drive the server. Every request goes to the test's own, on loopback."""

import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from hierviz import Project

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::hierviz.InputWarning")]
AWKWARD = "<b>a</b> ![i](i.png) www.a.test a@b.test :smile: :red[r] $x$ *s* a -> b"


@pytest.fixture(scope="module")
def locked_url(running_server, tmp_path_factory):
    """The password is "sesame". Its project has an awkward name for its run, and for a class."""
    folder, allowed = map(tmp_path_factory.mktemp, ("locked-server", "allowed"))
    hierarchy, project = allowed / "hierarchy.txt", Project(folder / "awkward")
    hierarchy.write_text(f"parent\tchild\nroot\t{AWKWARD}\nroot\tother\nother\t{AWKWARD}\n", "utf-8")
    project.add_runs(
        {AWKWARD: [[1.0] * 2] * 4}, ["root"] * 4, hierarchy=hierarchy, parametrisation="flat_softmax"
    )
    with running_server(folder, project.folder, "--allow", allowed, HIERVIZ_PASSWORD="sesame") as url:
        yield url


def handshake(url, origin):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Origin": origin}
    connection.request("GET", "/_stcore/stream", headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def test_the_users_own_settings_let_no_other_site_in(running_server, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(
        """server = { enableCORS = false, corsAllowedOrigins = ["http://listed.invalid"] }
browser = { serverAddress = "named.invalid" }""",
        "utf-8",
    )
    with running_server(tmp_path, STREAMLIT_SERVER_ENABLE_CORS="false") as url:
        origins = [url, "http://other.invalid", "http://listed.invalid", "http://named.invalid"]
        assert [handshake(url, origin) for origin in origins] == [101, 403, 403, 403]


def test_uploads_wait_for_the_password(locked_url, page):
    frames = []
    page.once("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.goto(locked_url)
    page.get_by_role("textbox", name="Password").fill("sesame")
    # One of these names the visitor's session.
    names = {name.decode() for name in re.findall(rb"(?:[0-9a-f]{4,8}-){4}[0-9a-f]{12}", b"".join(frames))}

    def upload(name):
        (token,) = (cookie["value"] for cookie in page.context.cookies() if "xsrf" in cookie["name"])
        file = {"name": "a.txt", "mimeType": "text/plain", "buffer": b"owl"}
        address = f"{locked_url}/_stcore/upload_file/{name}/1"
        return page.request.put(address, headers={"X-Xsrftoken": token}, multipart={"file": file}).status

    assert set(map(upload, names)) == {400}
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".hv-figures")).to_be_visible()
    assert 204 in map(upload, names)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("textbox", name="Password")).to_be_visible()
    assert set(map(upload, names)) == {400}


def test_signing_in_lasts_until_signing_out(locked_url, page, settle):
    page.goto(f"{locked_url}/?threshold=0.35")
    password = page.get_by_role("textbox", name="Password")
    password.fill("sesame")
    password.press("Enter")
    expect(page.locator(".hv-figures")).to_be_visible()
    page.reload()
    expect(page.get_by_text("τ = 0.35")).to_be_visible()
    assert "sesame" not in page.evaluate("JSON.stringify(localStorage)")

    page.get_by_role("button", name="Sign out").click()
    expect(password).to_be_visible()
    # The browser still has its token, and presents it.
    page.reload()
    password.wait_for()
    settle()
    expect(password).to_be_visible()
    expect(page.locator(".hv-figures")).to_have_count(0)


def test_names_stay_text_behind_a_password(locked_url, page, settle):
    page.goto(f"{locked_url}/data")
    page.get_by_role("textbox", name="Password").fill("sesame")
    expect(page.get_by_text("Add runs")).to_have_count(0)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Add runs")).to_be_visible()
    page.get_by_role("link", name="Curves").click()
    expect(page.locator(".hv-figures")).to_contain_text(AWKWARD)
    settle()
    main = page.get_by_test_id("stMain")
    for part in (
        main.get_by_test_id("stAlert").first,
        main.locator(".hv-figures"),
        main.locator(".hv-cards"),
    ):
        assert AWKWARD in part.inner_text().replace("\u2060", "")
        assert part.locator("a, img, em, .katex").count() == 0
    for title in ("Examples", "Hierarchy", "Deploy"):
        page.get_by_role("link", name=title).click()
        settle()
        heading = main.locator(".st-key-heading")
        heading.locator("p").wait_for()
        assert AWKWARD in heading.inner_text().replace("\u2060", "")
        assert heading.locator("a, img, em, .katex").count() == 0
