import pickle
from dataclasses import replace

import numpy as np
import pytest

import hierviz
from hierviz.comparison import Comparison, bootstrap, comparisons
from hierviz.evaluation.evaluation import Evaluation
from hierviz.project import cache

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def runs(project, files):
    """Gives the project's two runs, as after a restart."""
    logits = np.load(files / "logits.npy")
    noisy = logits + np.random.default_rng(0).normal(0, 2, logits.shape)
    project.add_runs({"Noisy": noisy}, classes=files / "classes.txt", parametrisation="flat_softmax")
    return lambda **options: [
        hierviz.Project(project.folder).evaluate(name, **options) for name in project.runs
    ]


@pytest.fixture
def resampled(monkeypatch):
    """Gains an item whenever a run is resampled."""
    calls, measured = [], bootstrap.Resamples._measured
    monkeypatch.setattr(bootstrap.Resamples, "_measured", lambda *given: calls.append(1) or measured(*given))
    return calls


def entries(project):
    return sorted((project.folder / ".cache" / "hierviz").glob("*.resamples"))


def intervals(runs, resamples=20, seed=0, **options):
    found = Comparison(dict(zip("ab", runs, strict=True)), **options).differences(
        resamples=resamples, seed=seed
    )
    (title,) = found.titles
    return [table.to_csv() for table in (found.table(), found.along_recall(title), found.at_same_recall())]


def with_truth(run, **changes):
    return Evaluation(run.predictions, replace(run._truth, **changes))


def without_a_project(runs):
    return [with_truth(run, resample_store=None) for run in runs]


def test_a_restart_resamples_nothing(runs, resampled):
    def ask():
        one, other = runs()
        return intervals([one, other], metrics=["distance"]), intervals([one, other.with_rule("majority")])

    first = ask()
    assert len(resampled) == 6
    assert ask() == first
    intervals(runs(), metrics=["distance"], baseline="b")
    assert len(resampled) == 6


CHANGES = {
    "seed": lambda runs: (runs(), {"seed": np.int64(1)}),
    "number": lambda runs: (runs(), {"resamples": 21}),
    "levels": lambda runs: (runs(), {"levels": [0.9, 0.96]}),
    "metrics": lambda runs: (runs(), {"metrics": ["f1"]}),
    "minimum threshold": lambda runs: (runs(min_threshold=0.3), {}),
    "rule": lambda runs: ([run.with_rule("darts") for run in runs()], {}),
    "examples": lambda runs: ([run.subset(range(299)) for run in runs()], {}),
    "their order": lambda runs: ([runs()[0].subset(range(299, -1, -1)), runs()[1]], {}),
    "labels": lambda runs: ([with_truth(run, labels=run._truth.labels.roll(1)) for run in runs()], {}),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_no_other_question_gets_the_kept_answer(runs, change):
    kept = intervals(runs())
    changed, options = change(runs)
    assert intervals(changed, **options) == intervals(without_a_project(changed), **options) != kept


def test_nor_does_another_point_on_the_same_curve(runs):
    curve, other = runs()
    for rule in ("majority", "leaf"):
        pair = [curve, other.with_rule(rule)]
        assert intervals(pair) == intervals(without_a_project(pair))


def test_nor_do_labels_that_become_unseen(runs):
    coarse = [with_truth(run, labels=run._labelled.outcomes_at(0.9).common) for run in runs()[:1] * 2]
    coarse[1] = Evaluation(runs()[1].predictions, coarse[0]._truth)
    unseen = [with_truth(run, unseen=~run._truth.unseen) for run in coarse]
    assert intervals(coarse) != intervals(unseen) == intervals(without_a_project(unseen))


def test_nor_does_a_file_that_has_changed(runs, files):
    kept = intervals(runs())
    np.save(files / "logits.npy", 2 * np.load(files / "logits.npy"))
    assert intervals(runs()) == intervals(without_a_project(runs())) != kept


def test_rows_on_the_grid_are_never_taken_for_exact_ones(runs, monkeypatch):
    exact = intervals(runs())
    monkeypatch.setattr(comparisons, "FEWEST_FOR_GRID", 1)
    monkeypatch.setattr(comparisons, "would_show", lambda *_: False)
    assert intervals(runs()) == intervals(without_a_project(runs())) != exact


@pytest.mark.parametrize("upgrade", [(cache, "_code", lambda: "newer"), (np, "__version__", "99")])
def test_an_upgrade_resamples_again(runs, resampled, monkeypatch, upgrade):
    intervals(runs())
    monkeypatch.setattr(*upgrade)
    intervals(runs())
    assert len(resampled) == 4


def test_a_users_own_metric_is_not_kept(runs, project):
    def near(edges):
        return [hierviz.Metric("near", "Near", "", lambda o: o.distance() <= edges)]

    assert intervals(runs(), metrics=near(1)) != intervals(runs(), metrics=near(2))
    assert not entries(project)


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[: len(own) // 2],
        lambda own, other: own[:5000] + bytes([own[5000] ^ 1]) + own[5001:],
        lambda own, other: other,
    ],
    ids=["empty", "half", "one bit", "another entry"],
)
def test_a_damaged_entry_is_computed_again(runs, project, resampled, damage):
    kept, (one, other) = intervals(runs()), entries(project)
    one.write_bytes(damage(one.read_bytes(), other.read_bytes()))
    assert intervals(runs()) == intervals(runs()) == kept
    assert len(resampled) == 3


def test_resamples_have_their_own_room(runs, project, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES_OF_RESAMPLES", 1)
    intervals(runs())
    assert len(entries(project)) == 1
    assert len(list((project.folder / ".cache" / "hierviz").glob("*.fronts"))) == 2


def test_a_copy_outlives_its_project(runs, project, tmp_path):
    kept, copies = intervals(runs()), pickle.loads(pickle.dumps(runs()))
    project.folder.rename(tmp_path / "moved")
    assert intervals(copies) == kept
    assert not project.folder.exists()
