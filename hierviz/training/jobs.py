"""Training in the background, for the dashboard: it goes on when the user leaves the page."""

from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event, Lock, Thread, main_thread
from time import monotonic

from hierviz.errors import InputError
from hierviz.training.fitting import Step
from hierviz.training.runs import TrainedRun, Training

_SECONDS_FOR_A_PACE = 3


@dataclass(frozen=True)
class Status:
    finished: tuple[TrainedRun, ...] = ()
    step: Step | None = None
    """Of the head after those."""


class Job:
    def __init__(self, training: Training) -> None:
        self.recipes, self.warnings = training.recipes, training.warnings
        self.status = Status()
        """Replaced whole, so that another thread always reads one moment."""
        self.outcome: Future[None] = Future()
        """Done once the last head is added, or the job has stopped or failed."""
        self._stop, self._start = Event(), monotonic()
        Thread(target=self._run, args=[training], name="training").start()

    def seconds_left(self) -> float | None:
        """At the pace so far, once there is one. Heads that the project already had took no time."""
        status, spent = self.status, monotonic() - self._start
        part = status.step.done / status.step.total if status.step else 0
        trained = sum(run.is_new for run in status.finished) + part
        if spent < _SECONDS_FOR_A_PACE or not trained:
            return None
        return spent / trained * (len(self.recipes) - len(status.finished) - part)

    def stop(self) -> None:
        """The head in progress is dropped, and the finished ones stay."""
        self._stop.set()

    def _run(self, training: Training) -> None:
        try:
            for run in training.runs(self._advance):
                self.status = Status((*self.status.finished, run))
        except CancelledError:
            self.outcome.set_result(None)
        except Exception as error:
            self.outcome.set_exception(error)
        else:
            self.outcome.set_result(None)

    def _advance(self, _: int, step: Step) -> None:
        # A server that is shutting down waits for its threads.
        if self._stop.is_set() or not main_thread().is_alive():
            raise CancelledError
        self.status = replace(self.status, step=step)


_jobs: dict[Path, Job] = {}
_lock = Lock()


def latest_job(project: Path) -> Job | None:
    return _jobs.get(project)


def start_job(project: Path, training: Training) -> Job:
    with _lock:
        if project in _jobs and not _jobs[project].outcome.done():
            raise InputError("Heads are being trained in this project already. Wait for them, or stop them.")
        _jobs[project] = Job(training)
        return _jobs[project]
