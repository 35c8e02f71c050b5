"""Exact trade-off curves for classifiers over a class hierarchy.

The names in `__all__` are the public interface. They load on first use, so that `import hierviz` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hierviz import comparison, deployment, frameworks, inspection, losses, plots, training
    from hierviz.core.columns import siblings_together
    from hierviz.core.curves import Curve
    from hierviz.core.fronts import ordered_pareto_set
    from hierviz.core.hierarchy import Hierarchy
    from hierviz.core.metrics import Metric
    from hierviz.core.operating_points import OperatingPoint
    from hierviz.core.own_parametrisations import Parametrisation
    from hierviz.deployment import Policy, load_policy
    from hierviz.errors import InputError, InputWarning
    from hierviz.evaluation.accumulating import Accumulator
    from hierviz.evaluation.ensembles import ensemble
    from hierviz.evaluation.evaluation import Evaluation
    from hierviz.evaluation.from_answers import evaluate_answers
    from hierviz.evaluation.from_scores import evaluate, infer
    from hierviz.evaluation.own_rules import Rule
    from hierviz.evaluation.predictions import Predictions
    from hierviz.evaluation.registering import register
    from hierviz.evaluation.saving import load_evaluation, load_predictions
    from hierviz.io.hierarchies import load_hierarchy
    from hierviz.io.stating import read_as
    from hierviz.matching.confidences import Confidences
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
    "Metric",
    "OperatingPoint",
    "Parametrisation",
    "Policy",
    "Predictions",
    "Project",
    "Rule",
    "comparison",
    "deployment",
    "ensemble",
    "evaluate",
    "evaluate_answers",
    "frameworks",
    "infer",
    "inspection",
    "load_evaluation",
    "load_hierarchy",
    "load_policy",
    "load_predictions",
    "losses",
    "ordered_pareto_set",
    "plots",
    "read_as",
    "register",
    "siblings_together",
    "training",
]

_HOMES = {
    "Accumulator": "evaluation.accumulating",
    "Confidences": "matching.confidences",
    "Curve": "core.curves",
    "Evaluation": "evaluation.evaluation",
    "Hierarchy": "core.hierarchy",
    "InputError": "errors",
    "InputWarning": "errors",
    "Metric": "core.metrics",
    "OperatingPoint": "core.operating_points",
    "Parametrisation": "core.own_parametrisations",
    "Policy": "deployment",
    "Predictions": "evaluation.predictions",
    "Project": "project.project",
    "Rule": "evaluation.own_rules",
    "ensemble": "evaluation.ensembles",
    "evaluate": "evaluation.from_scores",
    "evaluate_answers": "evaluation.from_answers",
    "infer": "evaluation.from_scores",
    "load_evaluation": "evaluation.saving",
    "load_hierarchy": "io.hierarchies",
    "load_policy": "deployment",
    "load_predictions": "evaluation.saving",
    "ordered_pareto_set": "core.fronts",
    "read_as": "io.stating",
    "register": "evaluation.registering",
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
