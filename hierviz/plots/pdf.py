"""Figures as vector PDF files, drawn by a Chrome that is kept off the network."""

from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import plotly.graph_objects as go

from hierviz.errors import InputError
from hierviz.io.output import replacing

_WIDTH, _SHIFT = 1100, 12
_OFFLINE = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")


def check_pdf_is_possible() -> None:
    if find_spec("kaleido") is None:
        raise InputError('PDF figures need the "pdf" extra, or just `pip install kaleido`.')


def write_pdfs(figures: Mapping[str, go.Figure], folder: Path) -> list[Path]:
    import kaleido
    from choreographer.browsers import Chromium
    from kaleido.errors import BrowserClosedError, BrowserFailedError, ChromeNotFoundError

    class OfflineChromium(Chromium):
        def get_cli(self) -> list[str]:
            return [*super().get_cli(), *_OFFLINE]

    # If this fails, so does the first file, with the reason.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.pdf" for name in figures]
    for path, figure in zip(paths, figures.values(), strict=True):
        page = {"format": "pdf", "width": _WIDTH, "height": figure.layout.height}
        try:
            # Left to itself, it loads MathJax from the internet.
            content = kaleido.calc_fig_sync(
                _inset(figure), opts=page, kopts={"mathjax": False, "browser_cls": OfflineChromium}
            )
        except ChromeNotFoundError:
            raise InputError(
                "PDF figures need Chrome or Chromium. Install one, or set BROWSER_PATH."
            ) from None
        except (BrowserFailedError, BrowserClosedError) as error:
            raise InputError(
                f"Chrome could not draw the PDF figures. Check that it starts, or set BROWSER_PATH. {error}"
            ) from None
        with replacing(path) as file:
            file.write(content)
    return paths


def _inset(figure: go.Figure) -> go.Figure:
    """Chrome prints it a few pixels down and to the right, and so would cut off those edges."""
    inset = go.Figure(figure).update_layout(margin={"r": 2 * _SHIFT, "b": 2 * _SHIFT})
    if inset.layout.legend.yref == "container":
        inset.layout.legend.y = _SHIFT / inset.layout.height
    return inset
