import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import hierviz
from hierviz.project.folder import PLACES
from tests.plugins import forget_plug_ins, write_plug_in

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cases():
    """Other people's public data, which is not part of the project."""
    folder = ROOT.parent / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("the folder of real cases is not beside this checkout")
    return folder


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Keeps the tests out of the user's own data folder."""
    for name in ("HIERVIZ_PASSWORD", "HIERVIZ_PROJECT", "HIERVIZ_ALLOW"):
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    # `mktemp` would list the folders of all earlier tests, to number this one.
    with TemporaryDirectory(dir=tmp_path_factory.getbasetemp(), ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("HIERVIZ_DATA_DIR", folder)
        yield Path(folder)


@pytest.fixture(scope="session")
def animals():
    """Four leaves, at two depths. owl and jay have 2 bits of information, and bird has 1."""
    edges = "animal bird, animal cat, animal dog, bird owl, bird jay"
    return hierviz.Hierarchy.from_edges(edge.split() for edge in edges.split(","))


@pytest.fixture
def files(tmp_path, example_folder):
    """A folder with the example files in it."""
    return shutil.copytree(example_folder, tmp_path / "files")


@pytest.fixture(scope="session")
def first_project(tmp_path_factory, example_folder):
    """The folder that `project` copies, as adding a run takes longer than most tests do."""
    files = shutil.copytree(example_folder, tmp_path_factory.mktemp("first") / "files")
    project = hierviz.Project(files.with_name("project"))
    project.add_runs(
        {"Logits": files / "logits.npy"},
        files / "labels.csv",
        hierarchy=files / "hierarchy.txt",
        classes=files / "classes.txt",
        parametrisation="flat_softmax",
    )
    return project.folder


@pytest.fixture
def project(tmp_path, files, first_project):
    """One run, "logits", on the example files, which stay outside the project."""
    folder = shutil.copytree(first_project, tmp_path / "project")
    # A project remembers where its files were, and the copy must not go back to the first one's.
    entries = json.loads((folder / PLACES).read_bytes())
    places = {entry: str((folder / entry).resolve()) for entry in entries}
    (folder / PLACES).write_text(json.dumps(places), "utf-8")
    return hierviz.Project(folder)


@pytest.fixture(scope="session")
def clusters():
    """Makes features and labels that a linear head can tell apart, far from zero and at unlike scales."""

    def make(seed, count=80, classes=("owl", "jay", "cat", "dog")):
        positions = np.arange(count) % len(classes)
        noise = np.random.default_rng(seed).normal(0, 0.1, (count, len(classes)))
        features = (np.eye(len(classes))[positions] + noise + 20) * np.geomspace(1e-3, 1e3, len(classes))
        return features.astype("float32"), [classes[position] for position in positions]

    return make


@pytest.fixture
def rivals(project, files):
    """The project, with runs whose titles other programs would read as code, and a group of three seeds."""
    logits, random = np.load(files / "logits.npy"), np.random.default_rng(0)
    options = {"classes": files / "classes.txt", "parametrisation": "flat_softmax"}

    def noisy(titles, noise):
        return {title: logits + random.normal(0, noise, logits.shape) for title in titles}

    project.add_runs(noisy(["=1+1", "50%_a&b", "<b>x"], 2), **options)
    project.add_runs(noisy(["Seed 1", "Seed 2", "Seed 3"], 1), group="Seeded", **options)
    return project


@pytest.fixture
def checkpointed(project, files):
    """The project, with two seeds of HXE that are best at step 2,000, and a model of two steps."""
    logits, random = np.load(files / "logits.npy"), np.random.default_rng(0)
    options = {"classes": files / "classes.txt", "parametrisation": "flat_softmax", "step_after": "step"}
    noise = {0: 2.5, 1000: 1.5, 2000: 0.1, 3000: 2}
    for group, titles, steps in (("HXE", ["A", "B"], noise), ("<b>Flat", ["<b>Flat"], [1000, 2000])):
        scores = {
            f"{title}, step {step:,}": logits + random.normal(0, noise[step], logits.shape)
            for step in steps
            for title in titles
        }
        project.add_runs(scores, group=group, **options)
    return project


@pytest.fixture
def install_plug_in(tmp_path_factory, monkeypatch):
    """Takes what `write_plug_in` does, and returns the folder. Nothing of it outlasts the test."""
    modules = []

    def install(source, entry_points, **details):
        folder = tmp_path_factory.mktemp("site-packages")
        modules.append(write_plug_in(folder, source, entry_points, **details))
        sys.modules.pop(modules[-1], None)
        monkeypatch.syspath_prepend(folder)
        forget_plug_ins()
        return folder

    yield install
    for module in modules:
        sys.modules.pop(module, None)
    forget_plug_ins()
