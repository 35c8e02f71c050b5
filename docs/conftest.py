"""The manual's examples run as tests, in a folder that holds the example files and the demo."""

import shutil

import pytest

from hierviz.project.example_files import example_files
from hierviz.project.locations import shipped_demo


@pytest.fixture(autouse=True)
def among_the_example_files(tmp_path, monkeypatch):
    for name, content in example_files().items():
        (tmp_path / name).write_bytes(content)
    shutil.copytree(shipped_demo(), tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIERVIZ_DATA_DIR", str(tmp_path))
