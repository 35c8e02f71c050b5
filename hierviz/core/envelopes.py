"""A metric at a run's best point with at least some recall, and the area under that."""

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.core.curves import AREAS, RECALLS
from hierviz.core.kernels.quick import descending
from hierviz.core.metrics import METRICS, Metric

_OWN_MERIT = {METRICS[name] for name in AREAS}


def is_own_merit(y: Metric) -> bool:
    """Whether the best point is that with the highest y. For any other metric, it is the most correct.

    F1, for one, rises with recall, so its own highest value would be the same at every recall.
    """
    return y in _OWN_MERIT


def envelopes_of(recall: Tensor, merit: Tensor, y: Tensor, at: Tensor = RECALLS) -> tuple[Tensor, Tensor]:
    """For each row of points: the area under its envelope, and that `at` these recalls, or NaN beyond it.

    The envelope is y at the point with the highest merit among those with at least that recall. Of equals,
    that is the one with more recall, and then the first, as for an `OperatingPoint`.
    """
    recall, order = descending(recall)
    best = merit.gather(-1, order).cummax(-1).values
    if y is not merit:
        is_better = functional.pad(best.diff() > 0, (1, 0))
        places = (torch.arange(best.shape[-1]) * is_better).cummax(-1).values
        best = y.gather(-1, order.gather(-1, places))
    area = 0 - functional.pad(recall, (0, 1)).diff().mul_(best).nansum(-1)
    # A sum of fractions that should be just on a grid line may round to below it.
    grid = (1e-12 - at).expand(*y.shape[:-1], -1).contiguous()
    reaching = torch.searchsorted(recall.neg_(), grid, right=True)
    return area, functional.pad(best, (1, 0), value=torch.nan).gather(-1, reaching)
