"""A table of figures as HTML, for a light or a dark page."""

from collections.abc import Iterator
from html import escape

from hierviz.comparison.tables import Cells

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
COLOURS_NOTE = "Blue is better than the baseline, and orange is worse."
_LOOKS = {1: ' class="good"', -1: ' class="bad"', 0: ""}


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
            number, _, rest = text.partition(" ")
            cell = f"{number} <small>{rest}</small>" if rest else number
            yield f"<td{_LOOKS[mark]}>{cell}</td>"
        yield "</tr>"
