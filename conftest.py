"""For the tests, the manual and the docstrings alike."""

import os
from importlib.util import find_spec

import pytest

from hierviz.evaluation.registering import CATALOGUES

FRAMEWORKS = ["accelerate", "lightning", "torchmetrics", "transformers"]
NEEDS = {
    "docs/validation-loops.md": FRAMEWORKS,
    "hierviz/frameworks/torch_metrics.py": ["torchmetrics"],
    "tests/distributed/framework_loops.py": FRAMEWORKS,
    "tests/evaluation/test_answers.py": ["hiclass", "sklearn"],
    "tests/frameworks/": [*FRAMEWORKS, "sklearn"],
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


@pytest.fixture(autouse=True)
def nothing_stays_registered():
    yield
    for catalogue in CATALOGUES:
        catalogue._registered.clear()
