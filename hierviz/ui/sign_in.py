"""The password, which is asked for before anything else is shown."""

import hmac
import os
import secrets
import time
from threading import Lock

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from hierviz.errors import InputError
from hierviz.ui.browser import run_script
from hierviz.ui.settings import ORIGIN_CHECKS, PASSWORD, check_password_is_set

_TOKEN = "token"
_TOKEN_SECONDS = 7 * 24 * 3600
_SECONDS_BETWEEN_GUESSES = 1
_guessing = Lock()
_token_ends: dict[str, float] = {}
"""For each browser that has signed in. They are kept only in memory, so a restart signs everyone out."""
_session_tokens: dict[str, str] = {}
_is_active_session = Runtime.is_active_session


def refuse_uploads_before_sign_in() -> None:
    """Streamlit takes an upload from any session that it finds active, and asks that for nothing else."""

    def may_upload(runtime: Runtime, session_id: str) -> bool:
        is_welcome = not os.environ.get(PASSWORD) or _is_valid(_session_tokens.get(session_id))
        return is_welcome and _is_active_session(runtime, session_id)

    setattr(Runtime, _is_active_session.__name__, may_upload)


def check_server_is_safe() -> None:
    """`hierviz serve` sees to all this beforehand, and `streamlit run` doesn't."""
    check_password_is_set(st.get_option("server.address"))
    for option, value in ORIGIN_CHECKS.items():
        if st.get_option(option) != value:
            raise InputError(
                f"Other sites could drive this dashboard, as Streamlit's {option} is changed. "
                "Leave that option at its default, or start with `hierviz serve`."
            )
    refuse_uploads_before_sign_in()


def _is_valid(token: str | None) -> bool:
    return time.time() < _token_ends.get(token or "", 0)


def _present(token: object) -> None:
    if isinstance(token, str) and _is_valid(token):
        st.session_state[_TOKEN] = token
        if context := get_script_run_ctx():
            _session_tokens[context.session_id] = token


def is_signed_in() -> bool:
    """If not, this shows the form, and asks the browser for the token that it was given last time."""
    if not (password := os.environ.get(PASSWORD)):
        return True
    token = st.session_state.get(_TOKEN)
    run_script("sign_in", "sign-in", {"token": token if _is_valid(token) else None}, _present)
    if _is_valid(token):
        return True

    with st.container(horizontal_alignment="center"), st.form("sign in", width=360):
        st.subheader("hierviz", anchor=False)
        given = st.text_input("Password", type="password", autocomplete="current-password")
        if st.form_submit_button("Sign in", type="primary"):
            # One guess at a time, however many connections ask.
            with _guessing:
                is_right = hmac.compare_digest(given.encode("utf-8"), os.fsencode(password))
                time.sleep(0 if is_right else _SECONDS_BETWEEN_GUESSES)
            if is_right:
                token = secrets.token_urlsafe()
                _token_ends[token] = time.time() + _TOKEN_SECONDS
                _present(token)
                st.rerun()
            st.error("That is not the password.")
    return False


def offer_sign_out() -> None:
    """It holds for every tab of this browser."""
    if token := st.session_state.get(_TOKEN):
        st.button(
            "Sign out",
            icon=":material/logout:",
            type="tertiary",
            on_click=_token_ends.update,
            args=[{token: 0}],
        )
