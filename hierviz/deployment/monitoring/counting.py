"""Counts of answers, for the whole and for each value of a column, and how alike a group's answers are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct
from numpy.typing import NDArray

from hierviz.core.arrays import Floats, Indices
from hierviz.core.intervals import variance_of_mean
from hierviz.deployment.monitoring.aspects import RANK, Aspect
from hierviz.errors import InputError
from hierviz.evaluation.any_run import AnyRun
from hierviz.io.examples import column_of
from hierviz.io.formats.cells import texts_of

Texts = NDArray[np.object_]
BLANK = "(blank)"
_DATE = re.compile(r"(\d{4})([-/:.])(0?[1-9]|1[0-2])\2\d\d?([ T].*)?")
_FEWEST_GROUPS = 10
_RAREST_SHARE = 0.02


class Counts(Struct, omit_defaults=True):
    cells: dict[str, list[int]]
    """For each aspect."""
    group_size: float = 1.0
    """The mean, over examples, of the size of their group."""

    @property
    def examples(self) -> int:
        return sum(self.cells[RANK])


@dataclass(frozen=True, eq=False)
class Answered:
    """Some examples' answers."""

    nodes: Indices
    confidences: Floats
    table: pd.DataFrame
    """What else is known of each. It may have no columns."""

    def has(self, column: str) -> bool:
        try:
            column_of(self.table, column)
        except InputError:
            return False
        return True

    def texts(self, column: str) -> Texts:
        codes, values = pd.factorize(column_of(self.table, column), use_na_sentinel=False)
        return np.array(texts_of(np.asarray(values.astype(object))), dtype=object)[codes]

    def take(self, places: Indices) -> "Answered":
        return Answered(self.nodes[places], self.confidences[places], self.table.iloc[places])

    @classmethod
    def joined(cls, parts: Sequence["Answered"]) -> "Answered":
        return cls(
            np.concatenate([part.nodes for part in parts]),
            np.concatenate([part.confidences for part in parts]),
            pd.concat([part.table for part in parts]),
        )


def table_of(source: AnyRun) -> pd.DataFrame:
    """With no columns where there is no table of examples."""
    return pd.DataFrame(index=range(len(source))) if source.examples is None else source.examples


def month_of(text: str) -> str | None:
    """
    >>> [month_of(text) for text in ("2024-03-09", "2024:11:30 06:15:00", "north")]
    ['2024-03', '2024-11', None]
    """
    return f"{date[1]}-{int(date[3]):02}" if (date := _DATE.fullmatch(text)) else None


class AnswerCounter:
    """It keeps only counts, unless examples come in groups: it then keeps a few numbers for each."""

    def __init__(self, aspects: Sequence[Aspect]) -> None:
        self._aspects = aspects
        self._cells: dict[str, dict[str, Indices]] = {}
        self._grouped: list[pd.DataFrame] = []

    def __len__(self) -> int:
        return len(self._cells)

    def add(self, answered: Answered, values: Texts | None, groups: Texts | None) -> None:
        values = np.full(len(answered.nodes), BLANK, dtype=object) if values is None else values
        codes, names = pd.factorize(np.where(values == "", BLANK, values))
        found = {one.name: one.cells_of(answered.nodes, answered.confidences) for one in self._aspects}
        for aspect in self._aspects:
            cells = found[aspect.name]
            places = (codes * aspect.width + cells)[cells >= 0]
            counts = np.bincount(places, minlength=len(names) * aspect.width).reshape(-1, aspect.width)
            for name, row in zip(names, counts, strict=True):
                kept = self._cells.setdefault(name, {})
                kept[aspect.name] = kept.get(aspect.name, 0) + row
        if groups is not None:
            self._grouped.append(pd.DataFrame({**found, "value": names[codes], "group": groups}))

    def whole(self) -> Counts:
        cells = {
            one.name: np.sum([kept[one.name] for kept in self._cells.values()], axis=0).tolist()
            for one in self._aspects
        }
        return Counts(cells, self._group_size(self._rows()) if self._grouped else 1.0)

    def by_value(self) -> dict[str, Counts]:
        sizes: dict[Any, float] = {}
        if self._grouped:
            sizes = {value: self._group_size(rows) for value, rows in self._rows().groupby("value")}
        return {
            value: Counts({name: row.tolist() for name, row in cells.items()}, sizes.get(value, 1.0))
            for value, cells in sorted(self._cells.items())
        }

    def likeness(self) -> dict[str, float]:
        """For each aspect: 0 if a group's answers are as unlike as any, and 1 if they are all the same."""
        if not self._grouped:
            return {}
        rows = self._rows()
        return {one.name: _likeness(one, rows[rows[one.name] >= 0]) for one in self._aspects}

    def _rows(self) -> pd.DataFrame:
        rows = pd.concat(self._grouped, ignore_index=True)
        # An example with no group is one by itself.
        return rows.assign(
            group=np.where(rows["group"] == "", -1 - rows.index, pd.factorize(rows["group"])[0])
        )

    def _group_size(self, rows: pd.DataFrame) -> float:
        return round(max(_mean_size(rows["group"][rows[one.name] >= 0]) for one in self._aspects), 2)


def _mean_size(groups: pd.Series) -> float:
    return float((groups.value_counts() ** 2).sum() / len(groups)) if len(groups) else 1.0


def _likeness(aspect: Aspect, rows: pd.DataFrame) -> float:
    """The correlation within groups, of the share that has the most. It errs on the high side."""
    size = _mean_size(rows["group"])
    if size == 1:
        return 0.0
    group_count = len(rows) / size
    if group_count < _FEWEST_GROUPS:
        return 1.0
    cells, groups = rows[aspect.name].to_numpy(), pd.factorize(rows["group"])[0]
    shares, inflation = np.bincount(cells, minlength=aspect.width) / len(cells), 1.0
    for one in aspect.shares:
        share = shares[one.start : one.stop].sum()
        if _RAREST_SHARE <= share <= 1 - _RAREST_SHARE:
            variance = variance_of_mean(((cells >= one.start) & (cells < one.stop)).astype(float), groups)
            inflation = max(inflation, variance * len(cells) / (share * (1 - share)))
    # The variance is itself estimated. Student's t exceeds a normal 4 by about the root of this factor.
    inflation *= 1 + 10 / (group_count - 1)
    return round(min(float(inflation - 1) / (size - 1), 1.0), 5)
