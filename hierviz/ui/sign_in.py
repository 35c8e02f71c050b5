"""The password, which is asked for before anything else is shown."""

import hmac
import os
import time
from threading import Lock

import streamlit as st

from hierviz.ui.settings import PASSWORD, check_password_is_set

_SIGNED_IN = "signed in"
_SECONDS_BETWEEN_GUESSES = 1
_guessing = Lock()


def is_signed_in() -> bool:
    """If not, this shows the form. The address is checked here too, for `streamlit run`."""
    check_password_is_set(st.get_option("server.address"))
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
                st.rerun()
            st.error("That is not the password.")
    return False
