"""Exact trade-off curves for classifiers over a class hierarchy.

The names in `__all__` are the public interface. They load on first use, so that `import hierviz` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hierviz import comparison, deployment, inspection, losses, plots, training
    from hierviz.analysis.accumulating import Accumulator
    from hierviz.analysis.deployment import Policy, load_policy
    from hierviz.analysis.evaluating import evaluate
    from hierviz.analysis.evaluation import Evaluation
    from hierviz.analysis.saving import load_evaluation
    from hierviz.core.columns import siblings_together
    from hierviz.core.confidences import Confidences
    from hierviz.core.curves import Curve
    from hierviz.core.fronts import ordered_pareto_set
    from hierviz.core.hierarchy import Hierarchy
    from hierviz.errors import InputError, InputWarning
    from hierviz.io.hierarchies import load_hierarchy
    from hierviz.project.project import Project

__version__ = "0.1.0"

__all__ = [
    "Accumulator",
    "Confidences",
    "Curve",
    "Evaluation",
    "Hierarchy",
    "InputError",
    "InputWarning",
    "Policy",
    "Project",
    "comparison",
    "deployment",
    "evaluate",
    "inspection",
    "load_evaluation",
    "load_hierarchy",
    "load_policy",
    "losses",
    "ordered_pareto_set",
    "plots",
    "siblings_together",
    "training",
]

_HOMES = {
    "Accumulator": "analysis.accumulating",
    "Confidences": "core.confidences",
    "Curve": "core.curves",
    "Evaluation": "analysis.evaluation",
    "Hierarchy": "core.hierarchy",
    "InputError": "errors",
    "InputWarning": "errors",
    "Policy": "analysis.deployment",
    "load_policy": "analysis.deployment",
    "Project": "project.project",
    "evaluate": "analysis.evaluating",
    "load_evaluation": "analysis.saving",
    "load_hierarchy": "io.hierarchies",
    "ordered_pareto_set": "core.fronts",
    "siblings_together": "core.columns",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"hierviz.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"hierviz.{name}")
    raise AttributeError(f"module 'hierviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
