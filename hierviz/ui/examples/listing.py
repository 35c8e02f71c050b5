"""The list of examples, of which the browser gets a page at a time, and the user's place in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from hierviz.core.arrays import Indices
from hierviz.errors import counted, quoted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.kept import recent
from hierviz.evaluation.wording import percentage, threshold_text
from hierviz.inspection import example_table, find_examples
from hierviz.inspection.naming import example_title, example_titled
from hierviz.io.export import csv_bytes
from hierviz.project.images import thumbnail
from hierviz.ui import choices
from hierviz.ui.examples.filters import Filters
from hierviz.ui.links import EXAMPLE, FILTERS
from hierviz.ui.messages import plain, show_warnings
from hierviz.ui.selection import ShownRun
from hierviz.ui.tables import OUTCOME_COLUMN, OUTCOME_TEXTS, show_rows

PAGE_ROWS = 50
_ID, _ROW, _PAGE = (EXAMPLE + name for name in ("id", "row", "page"))
_find = recent(2)(find_examples)


@dataclass(frozen=True)
class Listing:
    run: ShownRun
    threshold: float
    filters: Filters

    @cached_property
    def found(self) -> Indices:
        return _find(self.run.evaluation, self.threshold, differs_from=self._beside, **self.filters.options)

    @property
    def _beside(self) -> Evaluation | None:
        return self.filters.other.evaluation if self.filters.other else None

    def table(self, examples: Indices) -> pd.DataFrame:
        return example_table(self.run.evaluation, self.threshold, examples, beside=self._beside)

    def csv(self) -> bytes:
        runs = {"run": self.run, "other_run": self.filters.other}
        about = {column: marked(run.title, run.evaluation) for column, run in runs.items() if run}
        table = self.table(self.found)
        for column, value in (about | {"threshold": self.threshold}).items():
            table.insert(table.shape[1], column, value, allow_duplicates=True)
        return csv_bytes(table)

    def place_of(self, example: int | None) -> int | None:
        return next(iter(np.flatnonzero(self.found == example).tolist()), None)

    def open(self, place: int) -> None:
        choices.forget(_PAGE)
        _pin(self.run.evaluation, int(self.found[place]))


def _pin(evaluation: Evaluation, example: int) -> None:
    title = example_title(evaluation, example)
    choices.choose(_ID, title)
    choices.forget(_ROW)
    if example_titled(evaluation, title) != example:
        choices.choose(_ROW, str(evaluation.rows[example]))


def chosen_example(listing: Listing) -> int | None:
    """It outlasts a new threshold or run, but gives way to the first with new filters or another split."""
    evaluation, filters = listing.run.evaluation, listing.filters
    asked = listing.run.source.split_name, filters.options, filters.other and filters.other.name
    if st.session_state.get("last filters", asked) != asked:
        choices.forget(EXAMPLE)
    st.session_state["last filters"] = asked
    # The URL has to reopen this view, whichever run comes first by then.
    choices.choose(choices.RUN, listing.run.name)

    with st.spinner("Finding the examples"):
        found = listing.found
    if title := choices.chosen(_ID):
        if (example := example_titled(evaluation, title, choices.chosen(_ROW))) is not None:
            return example
        show_warnings([f"This run has no example {quoted(title)} in this split, so another is shown."])
    if not len(found):
        return None
    _pin(evaluation, int(found[0]))
    return int(found[0])


def show_listing(listing: Listing, example: int | None) -> None:
    found, place = listing.found, listing.place_of(example)
    pages = -(-len(found) // PAGE_ROWS)
    wanted = choices.chosen(_PAGE) or ""
    page = int(wanted) if wanted.isdecimal() and len(wanted) < 10 else 1 + (place or 0) // PAGE_ROWS
    page = max(min(page, pages), 1)
    start = (page - 1) * PAGE_ROWS
    if len(found):
        table = listing.table(found[start : start + PAGE_ROWS])
        has_images = "image" in table and listing.run.source.split.images is not None
        if has_images:
            with st.spinner("Reading the images"):
                table["image"] = [image_of(listing.run, entry, 96) for entry in table["image"]]
        for column in {"outcome", "other_outcome"} & {*table}:
            table[column] = table[column].map(OUTCOME_TEXTS)
        show_rows(
            table,
            _columns(table, listing.filters.other, has_images),
            "examples",
            lambda row: listing.open(start + row),
            current=place - start if place is not None and 0 <= place - start < PAGE_ROWS else None,
            **({"rows_on_show": 3, "row_height": 52} if has_images else {"rows_on_show": 5}),
        )
    else:
        st.info("No example meets these conditions. Clear the filters, or move the threshold.")
    _show_footer(listing, page, pages)


def _show_footer(listing: Listing, page: int, pages: int) -> None:
    count, total = len(listing.found), len(listing.run.evaluation)
    share = f"{count:,} of {counted(total, 'example')} ({percentage(count / total)})"
    with st.container(horizontal=True, vertical_alignment="center"):
        words = [f"{share} at τ = {threshold_text(listing.threshold)}", *listing.filters.words]
        st.caption(plain(", ".join(words)))
        if count < total:
            st.button("Clear the filters", type="tertiary", on_click=choices.forget, args=[FILTERS])
        if pages > 1:
            key = f"choice {_PAGE} {page}"
            st.pagination(
                pages,
                default=page,
                max_visible_pages=5,
                key=key,
                on_change=lambda: choices.choose(_PAGE, str(st.session_state[key])),
            )
        st.download_button(
            "List as CSV",
            listing.csv,
            "examples.csv",
            "text/csv",
            help="Every page of this list.",
            on_click="ignore",
            icon=":material/download:",
            disabled=not count,
        )


def image_of(run: ShownRun, entry: str, size: int) -> str:
    return thumbnail(run.source.folder, run.source.split.images, entry, size)


def _columns(table: pd.DataFrame, other: ShownRun | None, has_images: bool) -> dict[str, Any]:
    config = st.column_config
    known = {
        "id": config.TextColumn("Id"),
        "row": config.NumberColumn("Row", help="Of the scores, counting from 0.", format="%d"),
        "text": config.TextColumn("Text", width=260),
        "image": config.ImageColumn("Image") if has_images else config.TextColumn("Image"),
        "label": config.TextColumn("Label"),
        "prediction": config.TextColumn("Answer"),
        "confidence": config.NumberColumn("Confidence", help="In the answer.", format="%.3f"),
        "outcome": OUTCOME_COLUMN,
        "other_prediction": config.TextColumn(marked(other.title, other.evaluation) if other else None),
        "other_outcome": config.TextColumn("Its outcome"),
        "severity": config.NumberColumn(
            "Severity", help="Of a mistake: the height of the node where the label and the answer meet."
        ),
    }
    return {column: known.get(column) or config.TextColumn() for column in table.columns[:-2]}
