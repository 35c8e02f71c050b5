from types import SimpleNamespace

from hierviz.training import jobs
from hierviz.training.fitting import Step
from hierviz.training.runs import TrainedRun


def test_the_time_left_counts_only_heads_that_were_trained(monkeypatch):
    monkeypatch.setattr(jobs, "monotonic", lambda: 0)
    job = jobs.Job(SimpleNamespace(recipes=range(6), warnings=[], runs=lambda _: []))
    job.outcome.result(60)
    monkeypatch.setattr(jobs, "monotonic", lambda: 30)
    assert job.seconds_left() is None
    finished = tuple(TrainedRun("", "", (), is_new) for is_new in (False, True))
    job.status = jobs.Status(finished, Step(5, 10, ()))
    # One and a half heads took 30 seconds, and three and a half are to come.
    assert job.seconds_left() == 70
