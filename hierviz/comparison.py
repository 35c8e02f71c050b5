"""The public home of `analysis/comparison`."""

from hierviz.analysis.comparison import *  # noqa: F403
from hierviz.analysis.comparison import __all__  # noqa: F401
