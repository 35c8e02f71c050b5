"""What an evaluation knows of its examples besides the model's answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd
from torch import Tensor

from hierviz.core.arrays import Floats
from hierviz.core.reading import Reading
from hierviz.matching.rows import Rows
from hierviz.notes import Note


class TableSource(Protocol):
    """A table of examples that is read only if it is wanted."""

    def table_for(self, rows: Rows) -> pd.DataFrame: ...


class ResampleStore(Protocol):
    """Keeps a run's resamples beyond this process, under a digest of all that they rest on."""

    def get(self, digest: str, compute: Callable[[], Floats]) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Truth:
    labels: Tensor
    """Each example's node."""
    unseen: Tensor
    notes: tuple[Note, ...] = ()
    order_assumed: bool = False
    """The labels are positions among classes whose order nothing stated."""
    is_training_data: bool = False
    examples: pd.DataFrame | TableSource | None = None
    weights: Tensor | None = None
    """As in `LabelledFronts`."""
    mixed_groups: int = 0
    """Pooled groups that are no examples, as their labels lie on different branches."""
    failed_rows: int = 0
    """Of all rows, or pooled groups, those that are no examples as they have no scores."""
    readings: Mapping[str, Reading] = field(default_factory=dict)
    resample_store: ResampleStore | None = None
