"""A table of figures as text, and as HTML for a light or a dark page or notebook."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Self

import pandas as pd

_STYLE = """<style>
.cells { overflow-x: auto }
.cells table { border-collapse: collapse; width: 100%; font-size: 13px; line-height: 1.3 }
.cells :is(th, td) { padding: .35rem .5rem; border-bottom: 1px solid #8884; text-align: right }
.cells th { font-weight: normal }
.cells thead th { font-weight: 600; vertical-align: bottom }
.cells th[title] { cursor: help; text-decoration: underline dotted #888; text-underline-offset: .25em }
.cells th:first-child { text-align: left; overflow-wrap: anywhere; min-width: 9rem }
.cells td { white-space: nowrap; font-variant-numeric: tabular-nums }
.cells small { display: block; font-size: 11px; font-weight: normal; opacity: .8 }
.cells .good { font-weight: bold; background: #2b8ccb30 }
.cells .bad { font-weight: bold; background: #e69f0030 }
</style>"""
_NOTEBOOK_STYLE = """<style>
.hierviz { max-width: 62rem; overflow-wrap: anywhere }
.hierviz .cells table { width: auto; table-layout: auto; margin: 0; overflow-wrap: normal }
.hierviz p { margin: .4em 0 }
.hierviz .note { font-size: 12px; opacity: .8 }
.hierviz .warning { padding: .3em .6em; border-left: 3px solid #e69f00; background: #e69f0020 }
</style>"""
COLOURS_NOTE = "Blue is better than the baseline, and orange is worse."
_LOOKS = {1: ' class="good"', -1: ' class="bad"', 0: ""}


@dataclass(frozen=True, eq=False)
class Cells:
    text: pd.DataFrame
    """Percentages, but for mistake severity and distance, which are in edges."""
    marks: pd.DataFrame
    """1 where a cell stands out as good, −1 as bad, and else 0."""
    explanations: list[str]
    """A line on each column."""
    note: str
    """How to read it. Like the rest, it may have a user's text."""

    @classmethod
    def unmarked(cls, text: pd.DataFrame, explanations: list[str], note: str) -> Self:
        return cls(text, pd.DataFrame(0, text.index, text.columns), explanations, note)


def notebook_html(heading: str, parts: Iterable[str | Cells], warnings: Iterable[str]) -> str:
    """For `_repr_html_`: a heading, the warnings, and then sentences and tables."""
    blocks = [f"<p><b>{escape(heading)}</b></p>"]
    blocks += [f'<p class="warning">{escape(warning)}</p>' for warning in warnings]
    for part in parts:
        if isinstance(part, Cells):
            blocks += [cells_html(part), f'<p class="note">{escape(part.note)}</p>']
        else:
            blocks.append(f"<p>{escape(part)}</p>")
    # Without the last two classes, Jupyter sets whatever lies between two dollar signs as mathematics.
    return f'{_NOTEBOOK_STYLE}<div class="hierviz tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def cells_html(cells: Cells) -> str:
    """Each heading explains itself to the pointer. A spread or an interval goes below its number."""
    headings = "".join(
        f'<th scope="col" title="{escape(words)}">{escape(title)}</th>'
        for title, words in zip(cells.text.columns, cells.explanations, strict=True)
    )
    head = f'<thead><tr><th scope="col">{escape(str(cells.text.index.name))}</th>{headings}</tr></thead>'
    return f'{_STYLE}<div class="cells"><table>{head}<tbody>{"".join(_rows(cells))}</tbody></table></div>'


def _rows(cells: Cells) -> Iterator[str]:
    for title, texts, marks in zip(
        cells.text.index, cells.text.to_numpy(), cells.marks.to_numpy(), strict=True
    ):
        yield f'<tr><th scope="row">{escape(title)}</th>'
        for text, mark in zip(texts, marks, strict=True):
            number, _, rest = escape(text).partition(" ")
            cell = f"{number} <small>{rest}</small>" if rest else number
            yield f"<td{_LOOKS[mark]}>{cell}</td>"
        yield "</tr>"
