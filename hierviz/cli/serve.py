"""`hierviz serve`: the dashboard."""

import os
import socket
from argparse import Namespace
from pathlib import Path

from streamlit import net_util
from streamlit.web import cli

from hierviz.errors import InputError
from hierviz.project.folder import Folder
from hierviz.project.locations import MANIFEST, app_folder
from hierviz.project.manifest import read_manifest
from hierviz.ui.settings import ALLOW, PASSWORD, PROJECT, check_password_is_set


def run(options: Namespace) -> None:
    check_password_is_set(options.host)
    _check_address(options.host, options.port)
    if options.project is not None or Path(MANIFEST).is_file():
        folder = Folder.at(options.project or ".").path
        read_manifest(folder)
        os.environ[PROJECT] = str(folder)
    if options.allow:
        os.environ[ALLOW] = os.pathsep.join(map(_existing_folder, options.allow))

    # A .streamlit folder or a variable of the user's must not loosen these, so they are flags.
    flags = [f"--server.address={options.host}", "--browser.gatherUsageStats=false"]
    # Behind a password the server may go by any name, as it does behind a proxy.
    names = ["*"] if os.environ.get(PASSWORD) else ["localhost", "127.0.0.1", "::1", options.host]
    flags += [f"--server.allowedHosts={name}" for name in names]
    flags += [f"--server.port={options.port}"] * (options.port is not None)
    flags += ["--server.headless=true"] * options.no_browser
    # Streamlit would ask the internet for this machine's address, for its banner and for foreign origins.
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)
    cli.main(["run", str(app_folder() / "app.py"), *flags], prog_name="streamlit", standalone_mode=False)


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
    if not (path := Folder.at(name).path).is_dir():
        raise InputError(f"--allow takes a folder, and {name} is not one.")
    return str(path)
