"""Where the dashboard's files and the user's projects are."""

import os
import re
import unicodedata
from collections.abc import Container
from itertools import count
from pathlib import Path

import platformdirs

from hierviz.io.text import with_home

MANIFEST = "hierviz.toml"

_PACKAGE = Path(__file__).resolve().parents[1]
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def app_folder() -> Path:
    """Holds app.py, pages/ and the demo: inside an installed package, and beside it in a checkout."""
    return _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").is_file() else _PACKAGE.parent


def shipped_demo() -> Path:
    return app_folder() / "data" / "demo"


def projects_folder() -> Path:
    """Holds the user's copy of the demo, and the projects that they start in the browser."""
    data = os.environ.get("HIERVIZ_DATA_DIR") or platformdirs.user_data_dir("hierviz", appauthor=False)
    return Path(data) / "projects"


def absolute(path: str | os.PathLike[str]) -> Path:
    return with_home(path).absolute()


def safe_file_name(name: str) -> str:
    """The last part of a name that came from outside, fit to be a file's name on any system."""
    last = re.sub(r"[^\w.=+ -]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(". ") or "file"
    return "_" + last if _RESERVED_ON_WINDOWS.fullmatch(last) else last


def new_key(title: str, taken: Container[str]) -> str:
    """A key for TOML, URLs and folders that resembles the title and is not yet taken."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode("ascii")
    stem = safe_file_name(re.sub(r"[^a-z0-9]+", "-", plain.lower())[:50].strip("-") or "untitled")
    return next(key for n in count(1) if (key := stem if n == 1 else f"{stem}-{n}") not in taken)
