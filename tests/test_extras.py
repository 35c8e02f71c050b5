import subprocess
import sys

from hierviz.project.locations import app_folder

LIBRARIES = ["accelerate", "lightning", "sklearn", "torchmetrics", "transformers"]
# Python takes a module that is None for one that is not installed.
WITHOUT = f"import sys; sys.modules.update(dict.fromkeys({LIBRARIES}))\n"


def run(program):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=app_folder(), capture_output=True, encoding="utf-8", check=False)


def test_no_framework_is_imported_until_the_metric_is_and_a_missing_one_is_named():
    result = run(
        "import sys, hierviz; hierviz.frameworks.ComputeMetrics\n"
        f"print(sys.modules.keys() & {LIBRARIES})\n"
        f"{WITHOUT}from hierviz.frameworks import HierarchicalMetric"
    )
    assert result.stdout == "set()\n"
    assert 'pip install ".[torchmetrics]"' in result.stderr.splitlines()[-1]


def test_the_tests_are_collected_without_them(monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    paths = ["hierviz/frameworks", "tests/frameworks", "tests/distributed", "tests/evaluation", "docs"]
    result = run(f"{WITHOUT}import pytest; sys.exit(pytest.main(['--collect-only', '-q', *{paths}]))")
    assert result.returncode == 0, result.stdout
    assert "needs torchmetrics" in result.stdout
