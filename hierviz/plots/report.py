"""A comparison as one HTML file that needs no network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from hierviz.comparison import Checkpoints, Comparison, Differences, table_text
from hierviz.comparison.cells import difference_tables, figure_cells
from hierviz.comparison.checkpoints import OPTIMISTIC
from hierviz.comparison.tables import explanations
from hierviz.comparison.verdicts import verdict
from hierviz.io.cells import COLOURS_NOTE, cells_html
from hierviz.plots.checkpoints import STEPS_NOTE, checkpoints_drawing, checkpoints_note, steps_drawing
from hierviz.plots.comparisons import comparison_drawing, curves_note, differences_drawing
from hierviz.plots.drawing import Drawing
from hierviz.plots.on_screen import plotly_figure
from hierviz.plots.style import chart_config
from hierviz.project.provenance import input_digests, versions
from hierviz.project.runs import RunOnSplit


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    comparison: Comparison
    differences: Differences
    sources: Sequence[RunOnSplit]
    colours: Mapping[str, str]
    problems: Sequence[str] = ()
    """What else the reader must know, such as why other runs are missing."""
    checkpoints: Mapping[str, Checkpoints] = field(default_factory=dict)
    best_by: str = "AC"

    @cached_property
    def drawings(self) -> dict[str, Drawing]:
        drawings = {"curves": comparison_drawing(self.comparison, colours=self.colours)}
        if len(self.comparison.runs) > 1:
            drawings["multiples"] = comparison_drawing(self.comparison, multiples=True, colours=self.colours)
        if self.differences.titles:
            drawings["differences"] = differences_drawing(
                self.comparison, self.differences, colours=self.colours
            )
        if self.checkpoints:
            drawings["checkpoints"] = checkpoints_drawing(self.checkpoints, self.best_by)
        if len(self.checkpoints) > 1:
            drawings["steps"] = steps_drawing(self.checkpoints, self.best_by)
        return drawings

    def html(self) -> str:
        comparison, differences = self.comparison, self.differences
        template = files("hierviz.plots").joinpath("report.html").read_text(encoding="utf-8")
        return (
            Environment(autoescape=True, undefined=StrictUndefined)
            .from_string(template)
            .render(
                title=self.title,
                sources=self.sources,
                tree=comparison.runs[comparison.baseline][0].tree,
                examples=len(comparison.runs[comparison.baseline][0]),
                differences=differences,
                notes=[*self.problems, *differences._warnings()],
                names=comparison._marked_titles,
                curves_note=curves_note(comparison),
                findings={title: one._finding(self.best_by) for title, one in self.checkpoints.items()},
                optimistic=OPTIMISTIC,
                at_each_step={
                    title: figure_cells(one._comparison) for title, one in self.checkpoints.items()
                },
                checkpoints_note=checkpoints_note(comparison._figures[self.best_by]),
                steps_note=STEPS_NOTE,
                as_html=cells_html,
                figures=figure_cells(comparison),
                gaps=difference_tables(differences),
                verdict=f"{verdict(comparison, differences)} {COLOURS_NOTE}",
                explained=explanations(comparison),
                in_words=comparison._measures.envelopes,
                exports={
                    name: table_text(comparison, name.lower(), differences)
                    for name in ("LaTeX", "Markdown", "CSV")
                },
                charts={
                    name: plotly_figure(drawing).to_html(
                        chart_config("svg", name), include_plotlyjs=False, full_html=False, div_id=name
                    )
                    for name, drawing in self.drawings.items()
                },
                plotly=get_plotlyjs(),
                versions=versions(),
                digests=input_digests(self.sources),
            )
        )
