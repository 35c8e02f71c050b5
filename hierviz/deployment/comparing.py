"""What one way to deploy a model adds to another, on the same held-out examples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import torch

from hierviz.core.intervals import mean_interval
from hierviz.core.metrics import MetricLike, metric_named
from hierviz.deployment.base import BaseDeployment
from hierviz.errors import InputError, quoted
from hierviz.evaluation.guarantee import checked_level

_SHOWN = ("correct", "answer_rate", "answered_correct", "recall")


def gains(
    deployments: Mapping[str, BaseDeployment],
    confidence_level: float = 0.95,
    *,
    metric: MetricLike = "recall",
) -> pd.DataFrame:
    """What each way to deploy a model adds to the first, on the same held-out examples.

    Args:
        deployments: {title: what `deploy` or `deploy_for_costs` returns}, all partitioned alike.
        confidence_level: Of the interval.
        metric: What the gain is in. It must be a mean over all examples, and not a ratio.

    Returns:
        A row for each `title`, with its held-out `correct`, `answer_rate`, `answered_correct` and `recall`.
        `gain` is its metric less the first one's, with a paired interval from `low` to `high`. That is for
        the thresholds as they were found: other calibration examples would give others.

    >>> from hierviz.deployment import deploy, gains, partition
    >>> parts = partition(ev)
    >>> table = gains({"95%": deploy(parts, 0.95), "90%": deploy(parts, 0.9)})
    >>> table[["title", "recall", "gain", "low", "high"]].round(2)
      title  recall  gain   low  high
    0   95%    0.40  0.00  0.00  0.00
    1   90%    0.61  0.21  0.18  0.25
    """
    level, measure = checked_level(confidence_level), metric_named(metric)
    if measure.divisor is not None:
        raise InputError(
            f"The metric {quoted(measure.name)} is a ratio, and a gain needs a mean over all examples, such "
            "as recall."
        )
    every = deployments if isinstance(deployments, Mapping) else {}
    if not every or not all(isinstance(one, BaseDeployment) for one in every.values()):
        raise InputError('Give what `deploy` returns, by title, as in {"As given": deployment}.')
    first, rows, values = next(iter(every.values())).parts, [], []
    for title, deployment in every.items():
        held_out = deployment.parts.held_out
        if not (
            np.array_equal(held_out.rows, first.held_out.rows)
            and held_out.ids == first.held_out.ids
            and held_out._truth.labels.equal(first.held_out._truth.labels)
        ):
            raise InputError(
                f"{quoted(title)} has other held-out examples than the first, so they can't be paired. "
                "Partition them with the same seed and settings."
            )
        outcomes = held_out._labelled.outcomes_of(torch.from_numpy(deployment._answers_in(held_out)[0]))
        means = held_out._labelled.means_of(outcomes.answer)
        values.append(measure(outcomes).numpy())
        differences = values[-1] - values[0]
        gain = float(differences.mean()), *mean_interval(differences, first._held_out_groups, level)
        rows.append((title, *(means[name] for name in _SHOWN), *gain))
    return pd.DataFrame(rows, columns=["title", *_SHOWN, "gain", "low", "high"])
