import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

import hierviz
from hierviz.core.columns import ids_of
from hierviz.core.engine import Engine
from hierviz.project import cache
from hierviz.project.folder import Folder
from hierviz.project.loading import run_on_split
from hierviz.project.locations import shipped_demo


@pytest.fixture
def restart(project, monkeypatch):
    """Forgets what is in memory. Gives the lists that each later pass and digest is noted in."""
    passes, digested = [], []
    fronts, read = Engine.fronts, cache._file_digest
    monkeypatch.setattr(Engine, "fronts", lambda *given: passes.append(1) or fronts(*given))
    monkeypatch.setattr(cache, "_file_digest", lambda path: digested.append(path.name) or read(path))

    def forget():
        vars(project).update(vars(hierviz.Project(project.folder)))
        passes.clear()
        digested.clear()
        return passes, digested

    return forget


def entries(project):
    return sorted((project.folder / ".cache" / "hierviz").glob("*.fronts"))


def everything(evaluation):
    curve = evaluation.curve("f1", "distance")
    return (
        evaluation.summary(),
        evaluation.at_leaf(),
        curve.y.tolist(),
        evaluation.predict(0.6).tolist(),
        evaluation.ids,
        evaluation.warnings,
        evaluation.tree.ids,
        hierviz.plots.plot_curves({"": evaluation}, threshold=0.71234).to_json(),
    )


def from_the_files(files):
    return hierviz.evaluate(
        files / "hierarchy.txt",
        files / "logits.npy",
        files / "labels.csv",
        classes=files / "classes.txt",
        parametrisation="flat_softmax",
    )


def test_an_added_run_opens_after_a_restart_without_its_scores_being_read(project, files, restart):
    expected = everything(from_the_files(files))
    passes, _ = restart()
    assert everything(project.evaluate("logits")) == expected
    assert passes == []
    _, digested = restart()
    project.evaluate("logits")
    assert digested == []


def test_new_content_is_seen_even_with_the_same_size_and_mtime(project, files, restart):
    restart()
    before, path = project.evaluate("logits").summary(), files / "logits.npy"
    status = path.stat()
    np.save(path, np.load(path) / 2)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    if path.stat().st_ctime_ns == status.st_ctime_ns:
        pytest.skip("this file system doesn't record when a file was changed")
    restart()
    assert project.evaluate("logits").summary() == from_the_files(files).summary() != before


def test_a_touched_file_is_digested_anew_and_its_fronts_are_kept(project, files, restart):
    restart()
    project.evaluate("logits")
    os.utime(files / "logits.npy", (1e9, 1e9))
    passes, digested = restart()
    project.evaluate("logits")
    assert (passes, digested) == ([], ["logits.npy"])


def test_every_setting_has_its_own_entry(project, restart):
    restart()
    with pytest.warns(hierviz.InputWarning, match="partial"):
        found = [project.evaluate("logits"), project.evaluate("logits", min_threshold=0.4)]
    project.update_run("logits", temperature=3.0)
    found.append(project.evaluate("logits"))
    project.set_class_set(project.tree.ids[leaf] for leaf in project.tree.leaves[2:])
    with pytest.warns(hierviz.InputWarning):
        found.append(project.evaluate("logits"))
    assert len({evaluation.summary()["AC"] for evaluation in found}) == len(entries(project)) == 4


def test_limited_answers_come_back_with_their_candidates(project, restart):
    def climbing():
        folder, families = Folder.at(project.folder), ids_of(project.tree, project.tree.levels[2])
        limited = run_on_split(folder, folder.manifest(), "logits").viewed(candidates=families)
        return hierviz.comparison.rule_predictions(limited.evaluation(), "climbing", 0.5).tolist()

    expected = climbing()
    passes, _ = restart()
    assert climbing() == expected
    assert passes == []


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_a_run_that_cuts_the_tree_down_comes_back_with_its_own(project, files, restart):
    names = (files / "classes.txt").read_text("utf-8").splitlines()
    (files / "classes.txt").write_text("\n".join(names[:7]), "utf-8")
    np.save(files / "logits.npy", np.load(files / "logits.npy")[:, :7])
    manifest = project.folder / "hierviz.toml"
    lines = manifest.read_text("utf-8").splitlines()
    manifest.write_text("\n".join(line for line in lines if "class_set" not in line), "utf-8")
    expected = everything(project.evaluate("logits"))
    passes, _ = restart()
    assert everything(project.evaluate("logits")) == expected
    assert len(expected[-2]) < len(project.tree)
    assert passes == []


def test_a_damaged_or_half_written_entry_is_computed_again(project, files, restart):
    expected, [entry] = from_the_files(files).summary(), entries(project)
    whole, random = entry.read_bytes(), np.random.default_rng(0)
    flipped = [
        whole[:n] + bytes([whole[n] ^ 16]) + whole[n + 1 :] for n in random.integers(len(whole), size=20)
    ]
    for content in (b"", whole[: len(whole) // 2], whole[:-1], bytes(len(whole)), *flipped):
        entry.write_bytes(content)
        for record in entry.parent.glob("*.digest"):
            record.write_bytes(b"0" + record.read_bytes()[:-9])
        restart()
        evaluation = project.evaluate("logits")
        assert evaluation.summary() == expected
        assert evaluation.subset(range(300)).summary() == expected
    assert entries(project) == [entry]


def test_a_file_that_changes_while_it_is_evaluated_leaves_no_entry(project, files, restart):
    shutil.rmtree(project.folder / ".cache")
    restart()
    project.evaluate("logits", progress=lambda *_: os.utime(files / "classes.txt", (1e9, 1e9)))
    assert entries(project) == []


def test_a_kill_while_writing_leaves_the_project_whole(project, files):
    shutil.rmtree(project.folder / ".cache")
    script = (
        "import os, sys, hierviz; os.fsync = lambda _: os._exit(9); hierviz.Project(sys.argv[1]).summary()"
    )
    assert subprocess.run([sys.executable, "-c", script, project.folder], check=False).returncode == 9
    assert entries(project) == []
    command = [sys.executable, "-m", "hierviz", "eval", project.folder, "--json"]
    printed = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert printed["runs"]["logits"]["AC"] == from_the_files(files).summary()["AC"]


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_old_entries_go_once_the_cache_is_full(project, monkeypatch):
    [first] = entries(project)
    os.utime(first, (1e9, 1e9))
    monkeypatch.setattr(cache, "MOST_BYTES", first.stat().st_size + 1)
    project.evaluate("logits", min_threshold=0.2)
    assert len(entries(project)) == 1
    assert not first.exists()


def test_a_project_works_where_no_cache_can_be_written(project, files, restart):
    shutil.rmtree(project.folder / ".cache")
    (project.folder / ".cache").write_text("a file in the way", "utf-8")
    restart()
    assert project.evaluate("logits").summary() == from_the_files(files).summary()
    assert cache.cache_folder(Folder.at(shipped_demo())) is None


def test_a_stamp_waits_until_a_coarse_clock_has_moved_on(files, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(time, "time", lambda: 1e9 + 0.5)
    for modified in (1e9, 1e9 - 2, 1e9 + 0.25):
        os.utime(files / "labels.csv", (modified, modified))
        Folder.at(files).stamp(["labels.csv"])
    assert waits == [1.5]
