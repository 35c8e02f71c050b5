"""Tables that several pages show."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from hierviz.analysis.evaluation import SUMMARY_FIGURES, Evaluation
from hierviz.analysis.wording import marked


def show_summary(evaluations: Mapping[str, Evaluation]) -> None:
    rows = [
        {"Run": marked(title, evaluation), "Examples": len(evaluation), **evaluation.summary()}
        for title, evaluation in evaluations.items()
    ]
    figures = {
        name: st.column_config.NumberColumn(figure.title, help=figure.help, format="%.3f")
        for name, figure in SUMMARY_FIGURES.items()
    }
    st.dataframe(
        pd.DataFrame(rows),
        hide_index=True,
        height="content",
        column_config={"Examples": st.column_config.NumberColumn(format="localized"), **figures},
    )
