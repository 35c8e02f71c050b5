"""What one way to deploy a model adds to another, on the same held-out examples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hierviz.core.intervals import mean_interval
from hierviz.core.metrics import METRICS
from hierviz.deployment.base import BaseDeployment
from hierviz.errors import InputError, expect, quoted
from hierviz.evaluation.guarantee import checked_level

_SHOWN = ("correct", "answer_rate", "answered_correct", "recall")


def gains(deployments: Mapping[str, BaseDeployment], confidence_level: float = 0.95) -> pd.DataFrame:
    """For each {title: deployment}: its held-out correct, answer_rate, answered_correct and recall.

    `gain` is its recall less the first one's, with a paired interval from `low` to `high`. That is for the
    thresholds as they were found: other calibration examples would give others.
    """
    level = checked_level(confidence_level)
    if not isinstance(deployments, Mapping) or not deployments:
        raise InputError('Give the deployments by title, as in {"As given": deployment}.')
    every = {
        title: expect(one, BaseDeployment, "what `deploy` returns") for title, one in deployments.items()
    }
    first, rows, recalls = next(iter(every.values())).parts, [], []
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
        outcomes = held_out._labelled.outcomes_of(deployment._held_out_nodes())
        means = held_out._labelled.mean_metrics(outcomes)
        recalls.append(METRICS["recall"](outcomes).numpy())
        differences = recalls[-1] - recalls[0]
        gain = float(differences.mean()), *mean_interval(differences, first._held_out_groups, level)
        rows.append((title, *(means[name] for name in _SHOWN), *gain))
    return pd.DataFrame(rows, columns=["title", *_SHOWN, "gain", "low", "high"])
