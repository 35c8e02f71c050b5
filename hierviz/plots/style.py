"""What all figures share."""

import html

# Okabe and Ito's colours, then Paul Tol's, without those that vanish on a light or a dark page.
_PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#999933",
    "#AA4499",
    "#44AA99",
    "#CC6677",
    "#8877DD",
    "#999999",
)
NEUTRAL = "#888888"

CHART_CONFIG = {"displaylogo": False, "showSendToCloud": False, "toImageButtonOptions": {"scale": 3}}


def colour_at(position: int) -> str:
    return _PALETTE[position % len(_PALETTE)]


def as_text(name: str, longest: int = 48) -> str:
    """A user's name for a legend or a hover, where Plotly would read tags, %{fields} and $maths$."""
    if len(name) > longest:
        # Runs of one family tend to differ at the end.
        name = f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"
    return html.escape(name, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")
