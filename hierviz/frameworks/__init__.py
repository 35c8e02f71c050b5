"""An `Accumulator` in the shapes that training frameworks take. Importing this imports none of them."""

from importlib import import_module
from typing import TYPE_CHECKING

from hierviz.frameworks.hugging_face import ComputeMetrics

if TYPE_CHECKING:
    from hierviz.frameworks.torch_metrics import HierarchicalMetric

__all__ = ["ComputeMetrics", "HierarchicalMetric"]


def __getattr__(name: str) -> object:
    if name == "HierarchicalMetric":
        return import_module("hierviz.frameworks.torch_metrics").HierarchicalMetric
    raise AttributeError(f"module 'hierviz.frameworks' has no attribute {name!r}")
