"""How the server was started: its project, its password and the folders that it may read."""

import ipaddress
import os
from pathlib import Path

from hierviz.errors import InputError

PROJECT = "HIERVIZ_PROJECT"
PASSWORD = "HIERVIZ_PASSWORD"
ALLOW = "HIERVIZ_ALLOW"
ORIGIN_CHECKS = {
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.enableAgentApi": False,
}
"""Streamlit's options that keep other sites' pages from driving the dashboard."""


def check_password_is_set(host: str | None) -> None:
    if not (os.environ.get(PASSWORD) or _is_loopback(host)):
        raise InputError(
            f"Other machines could reach {host or 'this server'}, so it needs a password. Set {PASSWORD}, or "
            "keep to 127.0.0.1 and connect with `ssh -L 8501:127.0.0.1:8501 SERVER`."
        )


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def readable_folders() -> tuple[Path, ...] | None:
    """None, for no limit, only where the one user is the person at this machine."""
    allowed = tuple(Path(name) for name in os.environ.get(ALLOW, "").split(os.pathsep) if name)
    return allowed if allowed or os.environ.get(PASSWORD) else None
