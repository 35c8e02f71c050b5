"""Series that are shaded along a number, such as a hyper-parameter or a step."""

from collections.abc import Iterable

import numpy as np
from plotly.colors import sample_colorscale

from hierviz.core.arrays import Floats
from hierviz.plots.drawing import Axis, Name, Series
from hierviz.plots.style import hex_colour

# Viridis, without the ends that vanish on a dark or a light page. In grey it still runs from dark to light.
_SHADES = 0.28, 0.88
_LOG_RATIO = 30
_MOST_LISTED = 8


def shaded_series(values: Iterable[float]) -> dict[float, Series]:
    """One for each distinct value, rising. Of many, the legend has the ends and a few between."""
    rising = np.unique(list(values))
    places = np.log(rising) if _is_log(rising) else rising
    shades = sample_colorscale(
        "Viridis", np.interp(places, places[[0, -1]], _SHADES).tolist(), colortype="tuple"
    )
    listed = np.linspace(0, len(rising) - 1, _MOST_LISTED).round()
    return {
        value: Series(number, Name(_text(value)), hex_colour(shade), number in listed)
        for number, (value, shade) in enumerate(zip(rising.tolist(), shades, strict=True))
    }


def axis_along(title: str, values: Iterable[float]) -> Axis:
    """Logarithmic where the shades are."""
    rising = np.unique(list(values))
    ticks = [value for value, series in shaded_series(rising).items() if series.is_listed]
    return Axis(title, log_ticks=tuple(ticks) if _is_log(rising) else (), hover_format="~g")


def _is_log(rising: Floats) -> bool:
    return bool(rising[0] > 0 and rising[-1] >= _LOG_RATIO * rising[0])


def _text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 and value == round(value) else f"{value:g}"
