"""The projects that a server offers. A URL picks one by name, and can never give a path."""

import os
from contextlib import suppress
from pathlib import Path

from hierviz.errors import InputError
from hierviz.project.demo import users_demo
from hierviz.project.folder import Folder
from hierviz.project.locations import MANIFEST, new_key, projects_folder
from hierviz.project.manifest import distinct_titles, read_manifest
from hierviz.ui.settings import PROJECT, readable_folders

DEMO = "demo"


def offered_projects() -> dict[str, Folder]:
    """The served project comes first."""
    served, readable = _served(), readable_folders()
    paths = {served.name if PROJECT in os.environ else DEMO: served}
    others = sorted(path.parent for path in _home().glob(f"[!.]*/{MANIFEST}"))
    paths |= {path.name + "+" * (path.name in paths): path for path in others if path.resolve() != served}
    return {name: Folder.at(path, readable) for name, path in paths.items()}


def project_titles(projects: dict[str, Folder]) -> dict[str, str]:
    titles = {name: name for name in projects}
    for name, folder in projects.items():
        with suppress(InputError):
            titles[name] = read_manifest(folder.path).title
    return distinct_titles(titles)


def name_of(folder: Folder) -> str:
    return next(name for name, offered in offered_projects().items() if offered.path == folder.path)


def is_demo(folder: Folder) -> bool:
    return PROJECT not in os.environ and folder.path == _served()


def new_project(title: str) -> Folder:
    """Where a project with this title would go. Nothing is written yet."""
    home = _home()
    taken = {DEMO, _served().name, *(path.name for path in home.glob("*"))}
    return Folder.at(home / new_key(title, taken), readable_folders())


def _served() -> Path:
    return Folder.at(os.environ.get(PROJECT) or users_demo()).path


def _home() -> Path:
    # Others' visits stay inside the served project, and never see the owner's other work.
    return projects_folder() if readable_folders() is None else _served() / "projects"
