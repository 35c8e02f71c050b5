"""The password, which is asked for before anything else is shown."""

import hmac
import os
import time
from threading import Lock

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from hierviz.errors import InputError
from hierviz.ui.settings import ORIGIN_CHECKS, PASSWORD, check_password_is_set

_SIGNED_IN = "signed in"
_SECONDS_BETWEEN_GUESSES = 1
_guessing = Lock()
_signed_in_sessions: set[str] = set()
_is_active_session = Runtime.is_active_session


def refuse_uploads_before_sign_in() -> None:
    """Streamlit takes an upload from any session that it finds active, and asks that for nothing else."""

    def may_upload(runtime: Runtime, session_id: str) -> bool:
        is_welcome = not os.environ.get(PASSWORD) or session_id in _signed_in_sessions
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


def is_signed_in() -> bool:
    """If not, this shows the form."""
    password = os.environ.get(PASSWORD)
    if not password or st.session_state.get(_SIGNED_IN):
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
                st.session_state[_SIGNED_IN] = True
                if context := get_script_run_ctx():
                    _signed_in_sessions.add(context.session_id)
                st.rerun()
            st.error("That is not the password.")
    return False
