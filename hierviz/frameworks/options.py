"""The arguments that the adapters hand on to an `Accumulator`."""

import os
from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, listed
from hierviz.evaluation.accumulating import Accumulator
from hierviz.losses.base import Loss

Tree = Hierarchy | str | os.PathLike[str]


def accumulator_for(tree: Tree, loss: Loss | None, options: dict[str, Any]) -> Accumulator:
    if loss is None:
        if "parametrisation" not in options:
            raise InputError(
                'Say how the scores are read: give a `parametrisation`, such as "flat_softmax" for an '
                "ordinary classifier's logits, or the hierviz `loss` that the model is trained with."
            )
        return Accumulator(tree, **options)
    if settled := [f"`{name}`" for name in ("parametrisation", "classes", "labels_as") if name in options]:
        raise InputError(f"The loss says how its logits and targets are read. Leave out {listed(settled)}.")
    return Accumulator.for_loss(tree, loss, **options)
