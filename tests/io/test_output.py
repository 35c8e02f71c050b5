import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hierviz import InputError, InputWarning
from hierviz.io import output
from hierviz.io.output import WRITERS, check_not_an_input, replacing
from hierviz.project.editing import delete_project


@pytest.mark.parametrize("has_nameless_files", [True, False])
def test_a_file_is_replaced_only_by_a_whole_one(tmp_path, monkeypatch, has_nameless_files):
    if not has_nameless_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = tmp_path / "out.txt"
    path.write_bytes(b"old")

    def write_half():
        with replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    with replacing(path) as file:
        file.write(b"new")
        assert path.read_bytes() == b"old"
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]


@pytest.fixture
def being_read(monkeypatch):
    """As on Windows: the next so many attempts to replace or delete a file that is there are refused."""
    refusals = []

    def unless_read(change):
        def attempt(*paths, **options):
            if refusals and Path(paths[-1]).suffix in (".txt", ".toml"):
                raise refusals.pop()
            return change(*paths, **options)

        return attempt

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, unless_read(getattr(Path, name)))
    monkeypatch.setattr(output, "_PATIENCE_SECONDS", 5 * output._PAUSE_SECONDS)
    return lambda attempts: refusals.extend([PermissionError(13, "Access is denied")] * attempts)


def test_a_project_is_changed_and_deleted_while_a_page_reads_it(project, being_read):
    being_read(3)
    project.rename("New")
    assert project.title == "New"
    being_read(3)
    delete_project(project._folder)
    assert not project.folder.exists()


def test_a_file_that_stays_open_is_unchanged_and_that_is_told(tmp_path, being_read):
    path = tmp_path / "out.txt"
    path.write_bytes(b"old")
    being_read(100)
    with pytest.raises(InputError, match="no other program has the file open"), replacing(path) as file:
        file.write(b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    with replacing(tmp_path / "new") as file:
        file.write(b"new")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files with no name")
def test_a_killed_writer_leaves_nothing(tmp_path):
    script = (
        f"import sys, {output.__name__} as output\n"
        "with output.replacing(sys.argv[1]) as file:\n"
        "    file.write(b'half'); file.flush(); print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"\n"
        writer.kill()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("gone/out.txt", "can't be written")])
def test_a_place_that_takes_no_file(tmp_path, name, message):
    with pytest.raises(InputError, match=message), replacing(tmp_path / name):
        pass


def test_a_shard_counts_as_an_input(tmp_path):
    (tmp_path / "part1.csv").touch()
    check_not_an_input(tmp_path / "out.txt", [None, tmp_path / "part*.csv"])
    with pytest.raises(InputError, match="is one of the inputs"):
        check_not_an_input(tmp_path / "part1.csv", [None, tmp_path / "part*.csv"])


@pytest.mark.parametrize("suffix", WRITERS)
def test_batches_become_one_table_with_exact_values(tmp_path, suffix):
    table = pd.DataFrame({"id": ["a\r=1", "é,\n", "007"], "confidence": [1 / 3, None, 1 - 2**-53]})
    path = tmp_path / f"out{suffix}"
    with replacing(path) as file:
        WRITERS[suffix]([table[:1], table[1:2], table[2:]], file)
    read = pd.read_csv(path) if suffix == ".csv" else pd.read_parquet(path)
    pd.testing.assert_frame_equal(read, table, check_exact=True)


def test_formulas_are_defused_in_csv_and_kept_in_parquet():
    numbers = ["-3", "-1.5e-07", "+.5", "-1.000,25", "-12%", "-Inf"]
    formulas = ["=1+1", "@SUM(A1)", "-1+A1", "+cmd", " =1", "-1\n=2"]
    table = pd.DataFrame({"=name": numbers + formulas, "gap": -0.5})
    files = {suffix: io.BytesIO() for suffix in WRITERS}
    with pytest.warns(InputWarning, match=r"'=name' got an apostrophe.*\.parquet"):
        WRITERS[".csv"]([table[:6], table[6:]], files[".csv"])
    WRITERS[".parquet"]([table[:6], table[6:]], files[".parquet"])
    assert pd.read_csv(io.BytesIO(files[".csv"].getvalue())).to_dict("list") == {
        "'=name": numbers + [f"'{formula}" for formula in formulas],
        "gap": [-0.5] * 12,
    }
    pd.testing.assert_frame_equal(pd.read_parquet(files[".parquet"]), table)
