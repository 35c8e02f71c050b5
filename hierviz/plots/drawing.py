"""What a figure shows, as plain data. `on_screen` draws it with Plotly, and `on_paper` with matplotlib.

Its text is as the user wrote it: each library has its own escaping, and its own room for long names.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Literal, NamedTuple, Self

from hierviz.core.arrays import Floats
from hierviz.core.curves import THRESHOLD
from hierviz.core.metrics import MetricLike, metric_named

Dash = Literal["solid", "dash", "dot", "dashdot"]
Meaning = Literal["chosen", "majority", "leaf", "best"]
MEANINGS: dict[Meaning, str] = {
    "chosen": "Chosen threshold",
    "majority": "Majority (τ = 0.5)",
    "leaf": "Most confident leaf",
    "best": "Best",
}
_MOST_COLUMNS = 3


class Name(NamedTuple):
    text: str
    """A long one may lose its middle."""
    marks: str = ""
    """As `marked("", run)` gives them. They are always shown in full."""


NO_NAME = Name("")


@dataclass(frozen=True)
class Axis:
    title: str
    _: KW_ONLY
    is_fraction: bool = False
    is_difference: bool = False
    log_ticks: tuple[float, ...] = ()
    """With any, the scale is logarithmic."""
    whole_numbers: int = 0
    """How many it spans, if it has no values between them."""
    hover_format: str = ""
    """For d3. Without one, the pointer doesn't tell this value."""

    @classmethod
    def of(cls, name: MetricLike) -> Self:
        """For a metric, or for `THRESHOLD`."""
        if name == THRESHOLD:
            return cls("Threshold τ")
        metric = metric_named(name)
        digits = ".1%" if metric.is_fraction else ".2f"
        return cls(metric.title, is_fraction=metric.is_fraction, hover_format=digits)


@dataclass(frozen=True)
class Series:
    """A run, a rule or a value: one entry in the legend."""

    number: int
    """Its place among all that might be drawn. On paper, that chooses its symbol."""
    name: Name
    colour: str
    is_listed: bool = True
    """Of many shades, the legend has only a few."""
    has_default_colour: bool = False
    """Nobody chose it, so it gives way where the user's axes have it already."""


@dataclass(frozen=True, eq=False)
class Line:
    series: Series
    points: Floats
    """A row for each, with x and y, and then the `parameter` if there is one."""
    _: KW_ONLY
    dash: Dash = "solid"
    is_below_majority: bool = False
    """It is the stretch of a curve where τ < 0.5, which is dashed."""
    is_faint: bool = False
    """It is there only for comparison, in grey."""
    is_bold: bool = False
    has_dots: bool = False
    """Each point is a result in itself."""
    parameter: str = ""
    run: Name | None = None
    """For the pointer, where the series stands for several."""


@dataclass(frozen=True, eq=False)
class Band:
    series: Series
    x: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Dots:
    """Results that are points, and no part of a curve."""

    series: Series
    points: Floats
    _: KW_ONLY
    symbol: str = "circle"
    """Plotly's. On paper, the series has its own."""
    is_labelled: bool = False
    """The series' name is written beside the first."""
    interval: tuple[float, float] | None = None
    """The lowest and highest y of a bar through the first."""
    is_faint: bool = False
    run: Name | None = None


class Mark(NamedTuple):
    meaning: Meaning
    point: tuple[float, float]
    threshold: float | None = None


@dataclass(frozen=True, eq=False)
class Marks:
    """Places of note on a series."""

    series: Series
    marks: tuple[Mark, ...]


@dataclass(frozen=True, eq=False)
class Handles:
    """An unseen line for the pointer. A third column has a threshold that gives exactly each point."""

    series: Series
    points: Floats


Part = Line | Band | Dots | Marks | Handles


@dataclass(frozen=True, eq=False)
class Panel:
    x: Axis
    y: Axis
    parts: tuple[Part, ...]
    heading: Name = NO_NAME
    legend_title: str = ""


@dataclass(frozen=True, eq=False)
class Drawing:
    panels: tuple[Panel, ...]
    arrangement: Literal["single", "grid", "pairs"] = "grid"
    """
    single: One panel, under a key to its marks. The pointer finds curves only by their `Handles`.
    grid: The panels have one legend and one x axis, and one scale if they have the same y axis.
    pairs: Each row is a figure by itself. Its first panel has its heading and its legend.
    """
    has_legend: bool = True

    @property
    def columns(self) -> int:
        count = len(self.panels)
        return 2 if self.arrangement == "pairs" or count == 4 else min(count, _MOST_COLUMNS)

    @property
    def rows(self) -> int:
        return ceil(len(self.panels) / self.columns)

    @property
    def has_one_scale(self) -> bool:
        return self.arrangement != "pairs" and len({panel.y for panel in self.panels}) == 1

    def parts(self) -> Iterator[Part]:
        return (part for panel in self.panels for part in panel.parts)

    def meanings(self) -> list[Meaning]:
        """Of the marks that it has."""
        found = {mark.meaning for part in self.parts() if isinstance(part, Marks) for mark in part.marks}
        return [meaning for meaning in MEANINGS if meaning in found]

    def legend(self, panel: int) -> list[Line | Dots]:
        """For each series in the legend that serves this panel, the first part that looks like it."""
        if not self.has_legend:
            return []
        parts = self.panels[panel - panel % 2].parts if self.arrangement == "pairs" else self.parts()
        entries: dict[Series, Line | Dots] = {}
        for part in parts:
            if isinstance(part, Line | Dots) and part.series.is_listed and not part.is_faint:
                entries.setdefault(part.series, part)
        return sorted(entries.values(), key=lambda part: part.series.number)
