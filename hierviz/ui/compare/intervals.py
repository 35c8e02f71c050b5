"""The bootstrap, in the background, so that the page can be used meanwhile."""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from threading import main_thread

import streamlit as st

from hierviz.analysis.comparison import Comparison, Differences

_KEY = "bootstrap"
_PATIENCE_SECONDS = 0.5
_workers = ThreadPoolExecutor(2, thread_name_prefix="bootstrap")


class _Job:
    def __init__(self, comparison: Comparison) -> None:
        self.question = _question(comparison)
        self.share, self.is_wanted = 0.0, True
        self.result: Future[Differences] = _workers.submit(comparison.differences, progress=self._advance)

    def _advance(self, done: int, total: int) -> None:
        # A server that is shutting down waits for its threads.
        if not (self.is_wanted and main_thread().is_alive()):
            raise CancelledError
        self.share = done / total


def _question(comparison: Comparison) -> object:
    return comparison.runs, comparison.baseline, comparison.levels


def differences_if_ready(comparison: Comparison) -> Differences | None:
    """Starts the work if need be. Work for an earlier choice stops, and keeps the runs it had finished."""
    job: _Job | None = st.session_state.get(_KEY)
    if job is None or job.question != _question(comparison):
        if job is not None:
            job.is_wanted = False
        job = st.session_state[_KEY] = _Job(comparison)
        wait([job.result], _PATIENCE_SECONDS)
    return job.result.result() if job.result.done() else None


@st.fragment(run_every=1)
def show_progress() -> None:
    """Draws the whole page again when the intervals are there."""
    job: _Job = st.session_state[_KEY]
    if job.result.done():
        st.rerun()
    st.progress(
        job.share, "Resampling the examples for intervals. The rest of the page can be used meanwhile."
    )
