"""The list of examples, of which the browser gets a page at a time, and the user's place in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import ArrayLike

from hierviz.core.arrays import Indices
from hierviz.errors import counted
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.kept import recent
from hierviz.evaluation.wording import percentage
from hierviz.inspection import example_table, find_examples
from hierviz.inspection.naming import example_noun, example_rows, example_title, example_titled
from hierviz.inspection.outcomes import outcomes_help
from hierviz.io.export import csv_bytes
from hierviz.ui import choices
from hierviz.ui.downloads import offer_file
from hierviz.ui.examples.filters import Filters
from hierviz.ui.images import image_of
from hierviz.ui.links import EXAMPLE_ID, EXAMPLE_ROW, FILTERS, LIST_PAGE, PLACE_IN_LIST
from hierviz.ui.messages import plain
from hierviz.ui.selection import ShownRun
from hierviz.ui.tables import Cell, Column, answer_cell, confidence_text, show_rows

PAGE_ROWS = 50
_HEIGHT, _LONGEST_TEXT = 470, 200
_POOLED_BY = "open example pooled by"
_find = recent(2)(find_examples)


@dataclass(frozen=True)
class Listing:
    run: ShownRun
    filters: Filters

    @cached_property
    def found(self) -> Indices:
        return _find(self.run.result, self.run.point, differs_from=self._beside, **self.filters.options)

    @property
    def _beside(self) -> AnyRun | None:
        return self.filters.other.result if self.filters.other else None

    def table(self, examples: ArrayLike) -> pd.DataFrame:
        return example_table(self.run.result, self.run.point, examples, beside=self._beside)

    def csv(self) -> bytes:
        about: dict[str, str | float] = {}
        for prefix, run in (("", self.run), ("other_", self.filters.other)):
            if run is not None:
                about |= {f"{prefix}run": run.marked_title, f"{prefix}threshold": run.threshold}
        table = self.table(self.found).rename(columns={name: f"{name} (given)" for name in about})
        return csv_bytes(table.assign(**about))

    def place_of(self, example: int | None) -> int | None:
        return next(iter(np.flatnonzero(self.found == example).tolist()), None)

    def open_at(self, place: int) -> None:
        _open(_link_to(self.run.result, int(self.found[place])))


def _link_to(run: AnyRun, example: int) -> list[str]:
    """Its title, and its row, which tells apart examples that share an id."""
    return [example_title(run, example), str(example_rows(run)[example])]


def _open(link: list[str]) -> None:
    choices.forget(LIST_PAGE)
    for name, value in zip((EXAMPLE_ID, EXAMPLE_ROW), link, strict=True):
        choices.choose(name, value)


def _close_if_pooled_otherwise(run: ShownRun) -> None:
    """A group may well have the id of some other row, as where both are numbered."""
    pool_by = run.predictions.readout.pool_by
    if st.session_state.get(_POOLED_BY, pool_by) != pool_by and not choices.came_in_link(EXAMPLE_ID):
        choices.forget(*PLACE_IN_LIST)
    st.session_state[_POOLED_BY] = pool_by


def chosen_example(listing: Listing) -> int | None:
    """It outlasts a new threshold or run, but gives way to the first with new filters."""
    _close_if_pooled_otherwise(listing.run)
    result, title = listing.run.result, choices.chosen(EXAMPLE_ID)
    if listing.filters.other is not None:
        listing.filters.other.check_has_answers()
    with st.spinner("Finding the examples"):
        found = listing.found
    example = example_titled(result, title, choices.chosen(EXAMPLE_ROW)) if title else None
    missing = [title] if title and example is None else []
    if example is None and len(found):
        example = int(found[0])
    link = [] if example is None else _link_to(result, example)
    choices.record("Example", EXAMPLE_ID, link[:1], missing, "the first in the list")
    choices.record("Example", EXAMPLE_ROW, link[1:], [], "")
    if link and not title:
        choices.choose(EXAMPLE_ID, link[0])
        choices.choose(EXAMPLE_ROW, link[1])
    return example


def show_listing(listing: Listing, example: int | None) -> None:
    found, place = listing.found, listing.place_of(example)
    pages = -(-len(found) // PAGE_ROWS)
    wanted = choices.chosen(LIST_PAGE) or ""
    page = int(wanted) if wanted.isdecimal() and len(wanted) < 10 else 1 + (place or 0) // PAGE_ROWS
    page = max(min(page, pages), 1)
    if len(found):
        _show_page(listing, found[(page - 1) * PAGE_ROWS : page * PAGE_ROWS].tolist(), example)
    else:
        st.info("No example meets these conditions. Clear the filters, or move the threshold.")
    _show_footer(listing, page, pages)


def _show_page(listing: Listing, examples: list[int], current: int | None) -> None:
    run, other = listing.run, listing.filters.other
    rows, links = listing.table(examples).to_dict("records"), [_link_to(run.result, n) for n in examples]
    with st.spinner("Reading the images"):
        images = [image_of(run, row.get("image"), 240) for row in rows]
    firsts: list[Cell] = [
        {"image": image} if image else str(row.get("text") or title)[:_LONGEST_TEXT]
        for row, image, (title, _) in zip(rows, images, links, strict=True)
    ]
    columns = [Column(example_noun(run.result).capitalize(), firsts)]
    if run.has_labels:
        columns.append(Column("Label", [row["label"] for row in rows]))
    answers = [answer_cell(row["prediction"], row["outcome"]) for row in rows]
    columns.append(Column("Answer", answers, outcomes_help(run.result)))
    if not run.has_labels:
        confidences = ["" if row["outcome"] == "root" else confidence_text(row["confidence"]) for row in rows]
        columns.append(Column("Confidence", confidences, is_number=True))
    if other is not None:
        answers = [answer_cell(row["other_prediction"], row["other_outcome"]) for row in rows]
        columns.append(Column(other.marked_title, answers))
    show_rows(
        columns,
        "examples",
        "Examples",
        values=links,
        on_click=_open,
        current=examples.index(current) if current in examples else None,
        height=_HEIGHT,
        layout="gallery" if any(images) else "table",
    )


def _show_footer(listing: Listing, page: int, pages: int) -> None:
    count, total = len(listing.found), len(listing.run.result)
    share = f"{count:,} of {counted(total, example_noun(listing.run.result))} ({percentage(count / total)})"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if pages > 1:
            # It can't be set through its key, so another page needs another widget.
            key = f"choice {LIST_PAGE} {page}"
            st.pagination(
                pages,
                default=page,
                max_visible_pages=5,
                key=key,
                on_change=lambda: choices.choose(LIST_PAGE, str(st.session_state[key])),
            )
        about = "Every page of this list, with every column."
        offer_file("List as CSV", "examples.csv", listing.csv, help=about, disabled=not count)
        st.caption(plain(", ".join([share, *listing.filters.words])), width="content")
        if count < total:
            st.button(
                "Clear the filters", type="tertiary", on_click=choices.forget, args=[FILTERS, *PLACE_IN_LIST]
            )
