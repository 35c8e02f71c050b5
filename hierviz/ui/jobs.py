"""Work in the background, so that a page can be used meanwhile."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from math import inf
from threading import Thread, main_thread
from time import monotonic
from typing import Generic, TypeVar

_Status = TypeVar("_Status")
_Result = TypeVar("_Result")


class Job(Generic[_Status, _Result]):
    """Runs `work` in a thread of its own, so that no visitor waits for another's.

    The work is given a function to report its status with, which is also where it is stopped.
    """

    def __init__(
        self, work: Callable[[Callable[[_Status], None]], _Result], status: _Status, seconds: float = inf
    ) -> None:
        self.status = status
        """Replaced whole, so that another thread always reads one moment."""
        self.outcome: Future[_Result | None] = Future()
        """None if the work was stopped."""
        self.started = monotonic()
        self.go_on(seconds)
        # A page's thread is a daemon, and torch aborts the process if it exits with one still at work.
        Thread(target=self._run, args=[work], name="job", daemon=False).start()

    def go_on(self, seconds: float) -> None:
        """For this long from now, at most."""
        self._deadline = monotonic() + seconds

    def stop(self) -> None:
        self.go_on(0)

    def _run(self, work: Callable[[Callable[[_Status], None]], _Result]) -> None:
        try:
            self.outcome.set_result(work(self._report))
        except CancelledError:
            self.outcome.set_result(None)
        except Exception as error:
            self.outcome.set_exception(error)

    def _report(self, status: _Status) -> None:
        self.status = status
        # A server that is shutting down waits for its threads.
        if monotonic() >= self._deadline or not main_thread().is_alive():
            raise CancelledError
