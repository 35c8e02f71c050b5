"""A project's training in the background. It goes on when the user leaves the page."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from time import monotonic

import streamlit as st

from hierviz.errors import InputError
from hierviz.training.fitting import Step
from hierviz.training.runs import TrainedRun, Training
from hierviz.ui.jobs import Job

_SECONDS_FOR_A_PACE = 3
_starting = Lock()


@dataclass(frozen=True)
class Status:
    finished: tuple[TrainedRun, ...] = ()
    step: Step | None = None
    """Of the head after those."""


class TrainingJob(Job[Status, None]):
    """If it is stopped, the head in progress is dropped and the finished ones stay."""

    def __init__(self, training: Training) -> None:
        self.recipes, self.warnings = training.recipes, training.warnings

        def work(report: Callable[[Status], None]) -> None:
            for run in training.runs(lambda _, step: report(Status(self.status.finished, step))):
                report(Status((*self.status.finished, run)))

        super().__init__(work, Status())

    def seconds_left(self) -> float | None:
        """At the pace so far, once there is one. Heads that the project already had took no time."""
        status, spent = self.status, monotonic() - self.started
        part = status.step.done / status.step.total if status.step else 0
        trained = sum(run.is_new for run in status.finished) + part
        if spent < _SECONDS_FOR_A_PACE or not trained:
            return None
        return spent / trained * (len(self.recipes) - len(status.finished) - part)


@st.cache_resource(show_spinner=False)
def _jobs() -> dict[Path, TrainingJob]:
    """Each project's latest, for every visitor."""
    return {}


def latest_job(project: Path) -> TrainingJob | None:
    return _jobs().get(project)


def start_job(project: Path, training: Training) -> TrainingJob:
    with _starting:
        if (job := latest_job(project)) is not None and not job.outcome.done():
            raise InputError("Heads are being trained in this project already. Wait for them, or stop them.")
        job = _jobs()[project] = TrainingJob(training)
        return job
