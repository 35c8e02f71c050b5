"""The training losses of Valmadre (2022), as torch modules. `Loss` says what they share.

`LOSSES` has each class by its name. To add a loss to the pages and commands, list it there.
"""

from collections.abc import Mapping
from types import MappingProxyType

from hierviz.losses.base import Loss
from hierviz.losses.conditional import ConditionalSigmoid, ConditionalSoftmax
from hierviz.losses.descendant import SoftMaxDescendant, SoftMaxMargin
from hierviz.losses.flat import HXE, FlatSoftmax
from hierviz.losses.multilabel import MultilabelFocal
from hierviz.losses.path_sums import DeepRTC, PSSoftmax

__all__ = [
    "HXE",
    "LOSSES",
    "ConditionalSigmoid",
    "ConditionalSoftmax",
    "DeepRTC",
    "FlatSoftmax",
    "Loss",
    "MultilabelFocal",
    "PSSoftmax",
    "SoftMaxDescendant",
    "SoftMaxMargin",
]

_OFFERED: tuple[type[Loss], ...] = (
    FlatSoftmax,
    HXE,
    MultilabelFocal,
    ConditionalSoftmax,
    ConditionalSigmoid,
    DeepRTC,
    PSSoftmax,
    SoftMaxDescendant,
    SoftMaxMargin,
)
LOSSES: Mapping[str, type[Loss]] = MappingProxyType({loss.name: loss for loss in _OFFERED})
