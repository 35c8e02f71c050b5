"""`hierviz serve`: the dashboard. Nothing that is imported here needs torch, so the server is up early."""

import os
import socket
from argparse import Namespace
from pathlib import Path

from streamlit import net_util
from streamlit.web import cli

from hierviz.core.imports import import_quickly
from hierviz.errors import InputError
from hierviz.project.locations import MANIFEST, absolute, app_folder
from hierviz.ui.settings import ALLOW, ORIGIN_CHECKS, PASSWORD, PROJECT, check_password_is_set
from hierviz.ui.sign_in import refuse_uploads_before_sign_in


def run(options: Namespace) -> None:
    # Torch's idle threads would otherwise spin, on the cores that the browser needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    check_password_is_set(options.host)
    _check_address(options.host, options.port)
    if options.project is not None or Path(MANIFEST).is_file():
        folder = import_quickly("hierviz.project.folder").Folder.at(options.project or ".")
        folder.manifest()
        os.environ[PROJECT] = str(folder.path)
    if options.allow:
        os.environ[ALLOW] = os.pathsep.join(map(_existing_folder, options.allow))

    flags = _flags_that_protect(options.host)
    if options.port is not None:
        flags.append(f"--server.port={options.port}")
    if options.no_browser:
        flags.append("--server.headless=true")
    refuse_uploads_before_sign_in()
    # Streamlit would ask the internet for this machine's address, for its banner and for foreign origins.
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)
    cli.main(["run", str(app_folder() / "app.py"), *flags], prog_name="streamlit", standalone_mode=False)


def _flags_that_protect(host: str) -> list[str]:
    """A .streamlit folder or a variable of the user's must not loosen these, and only flags outrank both."""
    flags = [f"--server.address={host}", "--browser.gatherUsageStats=false"]
    flags += [f"--{option}={str(value).lower()}" for option, value in ORIGIN_CHECKS.items()]
    if os.environ.get(PASSWORD):
        # Behind a password the server may go by any name, as it does behind a proxy.
        return [*flags, "--server.allowedHosts=*"]
    flags += [f"--server.allowedHosts={name}" for name in ("localhost", "127.0.0.1", "::1", host)]
    # Streamlit trusts pages from these two as well, and the user may have set them for another app.
    return [*flags, "--server.corsAllowedOrigins=http://localhost", f"--browser.serverAddress={host}"]


def _check_address(host: str, port: int | None) -> None:
    if port is not None and not 0 < port < 2**16:
        raise InputError(f"The port is {port}. Use a number from 1 to 65535.")
    try:
        socket.create_server(
            (host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ).close()
    except OSError as error:
        raise InputError(
            f"The server can't listen there: {error.strerror}. Choose another --port or --host."
        ) from None


def _existing_folder(name: str) -> str:
    if not (path := absolute(name).resolve()).is_dir():
        raise InputError(f"--allow takes a folder, and {name} is not one.")
    return str(path)
