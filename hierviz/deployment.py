"""The public home of `analysis/deployment`."""

from hierviz.analysis.deployment import *  # noqa: F403
from hierviz.analysis.deployment import __all__  # noqa: F401
