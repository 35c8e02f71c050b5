"""The bootstrap, in the background, so that the page can be used meanwhile."""

import time
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from threading import main_thread

import streamlit as st

from hierviz.analysis.comparison import Comparison, Differences

_KEY = "bootstrap"
_PATIENCE_SECONDS = 0.05
# A browser asks for news only once a minute from a tab in the background.
_UNWATCHED_SECONDS = 90


class _Job:
    """It stops once nobody has looked for a while. The runs that it had finished are kept."""

    def __init__(self, comparison: Comparison) -> None:
        self.question, self.share = _question(comparison), 0.0
        self.go_on()
        # A thread of its own, so that no visitor waits for another's work.
        worker = ThreadPoolExecutor(1, thread_name_prefix="bootstrap")
        self.result: Future[Differences] = worker.submit(comparison.differences, progress=self._advance)
        worker.shutdown(wait=False)

    def go_on(self, seconds: float = _UNWATCHED_SECONDS) -> None:
        self._deadline = time.monotonic() + seconds

    @property
    def was_stopped(self) -> bool:
        return self.result.done() and isinstance(self.result.exception(), CancelledError)

    def _advance(self, done: int, total: int) -> None:
        # A server that is shutting down waits for its threads.
        if time.monotonic() >= self._deadline or not main_thread().is_alive():
            raise CancelledError
        self.share = done / total


def _question(comparison: Comparison) -> object:
    return comparison.runs, comparison.baseline, comparison.levels


def differences_if_ready(comparison: Comparison) -> Differences | None:
    """Starts the work if need be, and stops that for an earlier choice."""
    job: _Job | None = st.session_state.get(_KEY)
    if job is None or job.was_stopped or job.question != _question(comparison):
        if job is not None:
            job.go_on(seconds=0)
        job = st.session_state[_KEY] = _Job(comparison)
        wait([job.result], _PATIENCE_SECONDS)
    return job.result.result() if job.result.done() and not job.was_stopped else None


@st.fragment(run_every=0.5)
def show_progress() -> None:
    """Draws the whole page again when the intervals are there."""
    job: _Job = st.session_state[_KEY]
    job.go_on()
    if job.result.done():
        st.rerun()
    st.progress(
        job.share, "Resampling the examples for intervals. The rest of the page can be used meanwhile."
    )
