"""The best that a metric can be with at least some recall, and the area under that."""

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.core.curves import RECALLS
from hierviz.core.kernels.quick import descending
from hierviz.core.metrics import Metric


def envelopes_of(metric: Metric, recall: Tensor, y: Tensor, at: Tensor = RECALLS) -> tuple[Tensor, Tensor]:
    """For each row of points: the area under its envelope, and that `at` these recalls, or NaN beyond it.

    The envelope is the best y among points with at least that recall.
    """
    recall, order = descending(recall)
    best = _best_so_far(metric, y.gather(-1, order))
    area = 0 - (functional.pad(recall, (0, 1)).diff() * best).nansum(-1)
    # A sum of fractions that should be just on a grid line may round to below it.
    grid = (1e-12 - at).expand(*y.shape[:-1], -1).contiguous()
    reaching = torch.searchsorted(-recall, grid, right=True)
    return area, functional.pad(best, (1, 0), value=torch.nan).gather(-1, reaching)


def _best_so_far(metric: Metric, y: Tensor) -> Tensor:
    """A ratio is passed over where it is undefined."""
    running, worst = (torch.cummax, -torch.inf) if metric.higher_is_better else (torch.cummin, torch.inf)
    if metric.divisor is None:
        return running(y, -1).values
    best = running(y.where(~y.isnan(), worst), -1).values
    return best.where(best != worst, torch.nan)
