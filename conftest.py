"""For the tests, the manual and the docstrings alike."""

import gc
import os
import pickle
import shutil
from functools import cache
from importlib.util import find_spec

import pytest

from hierviz.evaluation.registering import CATALOGUES
from hierviz.project.example_files import example_files
from hierviz.project.locations import shipped_demo

# What the examples in docstrings take as given. The reference shows it to the reader.
PRELUDE = """\
import hierviz

tree = hierviz.load_hierarchy("hierarchy.txt")
options = {"classes": "classes.txt", "parametrisation": "flat_softmax"}
ev = hierviz.evaluate(tree, "logits.npy", "labels.csv", **options)
runs = {"Plain": ev, "Sharp": hierviz.evaluate(tree, "logits.npy", "labels.csv", temperature=0.5, **options)}
"""

FRAMEWORKS = ["accelerate", "lightning", "torchmetrics", "transformers"]
NEEDS = {
    "docs/recipes.md": [*FRAMEWORKS, "hiclass", "sklearn"],
    "hierviz/frameworks/torch_metrics.py": ["torchmetrics"],
    "tests/distributed/framework_loops.py": FRAMEWORKS,
    "tests/evaluation/test_answers.py": ["hiclass", "sklearn"],
    "tests/frameworks/": [*FRAMEWORKS, "sklearn"],
    "tests/ui/test_tutorials.py": ["sklearn"],
}


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector):
    """Skips a file that needs an optional library where that is not installed, except in CI."""
    needs = [name for path, names in NEEDS.items() if collector.nodeid.startswith(path) for name in names]
    missing = [name for name in needs if not find_spec(name)]
    if not missing or os.environ.get("CI"):
        return None
    reason = collector.nodeid, 1, f"needs {', '.join(missing)}, from requirements-dev.txt"
    return pytest.CollectReport(collector.nodeid, "skipped", reason, [])


def pytest_configure():
    """The libraries bring a million objects, and Python would go through them all every few seconds."""
    gc.set_threshold(50_000)


def pytest_collection_finish():
    """What has been imported stays to the end, so no collection of garbage need look at it."""
    gc.freeze()


@pytest.fixture(autouse=True)
def nothing_stays_registered():
    yield
    for catalogue in CATALOGUES:
        catalogue._registered.clear()


@pytest.fixture(scope="session")
def example_folder(tmp_path_factory):
    """The example files, to be copied."""
    folder = tmp_path_factory.mktemp("example-files")
    for name, content in example_files().items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(autouse=True)
def examples_run_among_the_example_files(request):
    """An example in the manual or in a docstring runs in a folder that holds those files and the demo."""
    if not isinstance(request.node, pytest.DoctestItem):
        return
    folder, monkeypatch = map(request.getfixturevalue, ("tmp_path", "monkeypatch"))
    shutil.copytree(request.getfixturevalue("example_folder"), folder, dirs_exist_ok=True)
    shutil.copytree(shipped_demo(), folder / "demo")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HIERVIZ_DATA_DIR", str(folder))
    if any("onnx" in example.source for example in request.node.dtest.examples):
        request.getfixturevalue("onnx_in_this_process")
    if request.node.path.suffix == ".py":
        given = {}
        exec(PRELUDE, given)
        request.node.dtest.globs.update(given)


@pytest.fixture(scope="session")
def onnx_operators():
    """The table that torch builds for each export, which takes longer than a small export does."""
    from torch.onnx._internal.exporter._registration import ONNXRegistry

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ONNXRegistry, "from_torchlib", staticmethod(cache(ONNXRegistry.from_torchlib)))
        yield


@pytest.fixture
def onnx_in_this_process(monkeypatch, onnx_operators):
    """Spares an export the start of another Python. What would be sent there is still pickled."""
    from hierviz.deployment import onnx_export

    def export(*request):
        return onnx_export._exported(*pickle.loads(pickle.dumps(request)))

    monkeypatch.setattr(onnx_export, "_exported_apart", export)
    monkeypatch.setattr("torch.fx.config.do_not_emit_stack_traces", True)
