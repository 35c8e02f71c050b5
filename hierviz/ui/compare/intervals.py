"""The bootstrap, in the background, so that the page can be used meanwhile."""

from collections.abc import Callable
from concurrent.futures import wait

import streamlit as st

from hierviz.comparison import Comparison, Differences
from hierviz.ui.jobs import Job

_KEY = "bootstrap"
_PATIENCE_SECONDS = 0.05
# A browser asks for news only once a minute from a tab in the background.
_UNWATCHED_SECONDS = 90


def differences_if_ready(comparison: Comparison) -> Differences | None:
    """Starts the work if need be, and stops that for an earlier choice. Runs that were finished are kept."""

    def work(report: Callable[[float], None]) -> Differences:
        return comparison.differences(progress=lambda done, total: report(done / total))

    question = comparison.runs, comparison.baseline, comparison._measures
    job: Job[float, Differences] | None
    asked, job = st.session_state.get(_KEY, (None, None))
    if job is None or asked != question or (job.outcome.done() and job.outcome.result() is None):
        if job is not None:
            job.stop()
        job = Job(work, 0.0, _UNWATCHED_SECONDS)
        st.session_state[_KEY] = question, job
        wait([job.outcome], _PATIENCE_SECONDS)
    return job.outcome.result() if job.outcome.done() else None


@st.fragment(run_every=0.5)
def show_progress() -> None:
    """Draws the whole page again when the intervals are there. They stop once nobody looks."""
    _, job = st.session_state[_KEY]
    job.go_on(_UNWATCHED_SECONDS)
    if job.outcome.done():
        st.rerun()
    st.progress(
        job.status, "Resampling the examples for intervals. The rest of the page can be used meanwhile."
    )
