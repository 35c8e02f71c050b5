"""Who may drive the server. Every request goes to the test's own, on loopback."""

import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def handshake(url, origin):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Origin": origin}
    connection.request("GET", "/_stcore/stream", headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def test_the_users_own_settings_let_no_other_site_in(serve, project, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(
        """server = { enableCORS = false, corsAllowedOrigins = ["http://listed.invalid"] }
browser = { serverAddress = "named.invalid" }""",
        "utf-8",
    )
    url = serve(project.folder, STREAMLIT_SERVER_ENABLE_CORS="false")
    origins = [url, "http://other.invalid", "http://listed.invalid", "http://named.invalid"]
    assert [handshake(url, origin) for origin in origins] == [101, 403, 403, 403]


def test_uploads_wait_for_the_password(serve, project, files, page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    url = serve(project.folder, "--allow", files, HIERVIZ_PASSWORD="sesame")
    page.goto(url)
    page.get_by_role("textbox", name="Password").fill("sesame")
    # One of these names the visitor's session.
    names = {name.decode() for name in re.findall(rb"(?:[0-9a-f]{4,8}-){4}[0-9a-f]{12}", b"".join(frames))}

    def upload(name):
        (token,) = (cookie["value"] for cookie in page.context.cookies() if "xsrf" in cookie["name"])
        file = {"name": "a.txt", "mimeType": "text/plain", "buffer": b"owl"}
        address = f"{url}/_stcore/upload_file/{name}/1"
        return page.request.put(address, headers={"X-Xsrftoken": token}, multipart={"file": file}).status

    assert set(map(upload, names)) == {400}
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".hv-figures")).to_be_visible()
    assert 204 in map(upload, names)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("textbox", name="Password")).to_be_visible()
    assert set(map(upload, names)) == {400}


def test_signing_in_lasts_until_signing_out(serve, project, files, page, settle):
    page.goto(f"{serve(project.folder, '--allow', files, HIERVIZ_PASSWORD='sesame')}/?threshold=0.35")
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
