"""The projects that a server offers. A URL picks one by name, and can never give a path."""

import os
from contextlib import suppress
from pathlib import Path

import streamlit as st

from hierviz.errors import InputError
from hierviz.project.demo import users_demo
from hierviz.project.folder import Folder, Memory
from hierviz.project.locations import MANIFEST, new_key, projects_folder
from hierviz.project.manifest import distinct_titles
from hierviz.ui.settings import PROJECT, readable_folders

DEMO = "demo"


@st.cache_resource(show_spinner=False)
def _memory() -> Memory:
    """One for the server, so that its bounds hold however many projects and visitors there are."""
    return Memory()


def offered_projects() -> dict[str, Folder]:
    """The served project comes first."""
    served, readable = _served(), readable_folders()
    paths = {served.name if PROJECT in os.environ else DEMO: served}
    others = sorted(path.parent for path in _home().glob(f"[!.]*/{MANIFEST}"))
    paths |= {
        f"{path.name}+" if path.name in paths else path.name: path
        for path in others
        if path.resolve() != served
    }
    return {name: Folder.at(path, readable, _memory()) for name, path in paths.items()}


def project_titles(projects: dict[str, Folder]) -> dict[str, str]:
    titles = {name: name for name in projects}
    for name, folder in projects.items():
        with suppress(InputError):
            titles[name] = folder.manifest().title
    return distinct_titles(titles)


def name_of(folder: Folder) -> str:
    return next(name for name, offered in offered_projects().items() if offered.path == folder.path)


def is_served(folder: Folder) -> bool:
    return folder.path == _served()


def is_demo(folder: Folder) -> bool:
    return PROJECT not in os.environ and is_served(folder)


def new_project(title: str) -> Folder:
    """Where a project with this title would go. Nothing is written yet."""
    home = _home()
    taken = {DEMO, _served().name, *(path.name for path in home.glob("*"))}
    return Folder.at(home / new_key(title, taken), readable_folders(), _memory())


def _served() -> Path:
    return Folder.at(os.environ.get(PROJECT) or users_demo()).path


def _home() -> Path:
    # Others' visits stay inside the served project, and never see the owner's other work.
    return projects_folder() if readable_folders() is None else _served() / "projects"
