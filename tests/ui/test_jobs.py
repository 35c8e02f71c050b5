from threading import Event, Thread, current_thread
from types import SimpleNamespace

import pytest

from hierviz.training import TrainedRun
from hierviz.training.fitting import Step
from hierviz.ui.jobs import Job
from hierviz.ui.train import training_job


def test_a_job_stops_at_its_next_report():
    has_begun, may_go_on = Event(), Event()

    def work(report):
        report("first")
        has_begun.set()
        may_go_on.wait(60)
        report("second")
        return "done"

    job = Job(work, "")
    has_begun.wait(60)
    job.stop()
    may_go_on.set()
    assert (job.outcome.result(60), job.status) == (None, "second")
    assert Job(work, "").outcome.result(60) == "done"
    with pytest.raises(ZeroDivisionError):
        Job(lambda _: 1 / 0, "").outcome.result(60)


def test_the_process_waits_for_a_job_that_a_page_started():
    jobs = []
    page = Thread(target=lambda: jobs.append(Job(lambda _: current_thread().daemon, "")), daemon=True)
    page.start()
    page.join(60)
    assert jobs[0].outcome.result(60) is False


def test_the_time_left_counts_only_heads_that_were_trained(monkeypatch):
    job = training_job.TrainingJob(SimpleNamespace(recipes=range(6), warnings=[], runs=lambda _: []))
    job.outcome.result(60)
    job.started = 0
    monkeypatch.setattr(training_job, "monotonic", lambda: 30)
    assert job.seconds_left() is None
    finished = tuple(TrainedRun("", "", (), is_new) for is_new in (False, True))
    job.status = training_job.Status(finished, Step(5, 10, ()))
    # One and a half heads took 30 seconds, and three and a half are to come.
    assert job.seconds_left() == 70
