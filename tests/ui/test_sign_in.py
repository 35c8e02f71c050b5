import pytest
from streamlit import config

from hierviz.project.locations import app_folder

every_page = pytest.mark.parametrize("page", [path.stem for path in (app_folder() / "pages").glob("*.py")])


@every_page
@pytest.mark.parametrize("address", ["0.0.0.0", "", "192.0.2.1"])
def test_beyond_loopback_nothing_is_shown_without_a_password(open_page, listen_on, messages, page, address):
    listen_on(address)
    app = open_page(page)
    assert "needs a password" in messages(app.error)
    assert not app.selectbox


@every_page
def test_the_password_comes_before_every_page(open_page, listen_on, monkeypatch, files, page):
    listen_on("0.0.0.0")
    monkeypatch.setenv("HIERVIZ_PASSWORD", "sésame")
    monkeypatch.setenv("HIERVIZ_ALLOW", str(files))
    app = open_page(page)
    for guess, is_right in (("sesame", False), ("sésame", True)):
        assert not app.selectbox
        app.text_input[0].input(guess)
        app.button[0].click().run()
        assert bool(app.error) != is_right
    assert app.sidebar.selectbox[0].label == "Project"


@pytest.mark.parametrize("option", ["server.enableCORS", "server.enableXsrfProtection"])
def test_nothing_is_shown_without_the_origin_checks(open_page, messages, option):
    config.set_option(option, False)
    try:
        app = open_page()
    finally:
        config.set_option(option, True)
    assert option in messages(app.error)
    assert not app.selectbox
