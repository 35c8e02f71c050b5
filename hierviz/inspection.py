"""The public home of `analysis/inspection`."""

from hierviz.analysis.inspection import *  # noqa: F403
from hierviz.analysis.inspection import __all__  # noqa: F401
