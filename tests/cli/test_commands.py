import json
import os
import socket
import subprocess
import sys

import pytest
from streamlit import net_util

from hierviz import Project

FILES = "--hierarchy hierarchy.txt --labels labels.csv"
LOGITS = f"{FILES} --classes classes.txt --parametrisation flat_softmax"


@pytest.fixture
def hierviz(files, command, monkeypatch):
    monkeypatch.chdir(files)
    return command


def test_tree(hierviz):
    assert json.loads(hierviz("tree hierarchy.txt --json").out) == {
        "nodes": 19,
        "leaves": 12,
        "depth": 3,
        "format": "paths",
        "guessed": False,
        "reading": {
            **{"grade": "evident", "format": "paths", "encoding": "utf-8", "separator": "none", "skip": 0},
            **{
                "header": False,
                "step_mark": ">",
                "missing": [],
                "path": 1,
                "id": "",
                "name": "",
                "aliases": "",
            },
            **{"guesses": [], "left_out": []},
        },
        "warnings": [],
    }
    assert "└─ dog (3 classes)" in hierviz("tree hierarchy.txt").out


def test_eval_gives_the_librarys_figures(hierviz, project):
    summary = project.evaluate("logits").summary()
    expected = {"examples": 300, **summary, "order_assumed": False, "partial": False, "warnings": []}
    expected |= {
        "answers_limited": False,
        "judged_on_training_data": False,
        "temperature": 1.0,
        "guessed": False,
        "inference_rule": "threshold",
        **{"classes_allowed": False, "pooled_by": "", "mixed_groups": 0, "members": 1},
    }
    found = json.loads(hierviz(f"eval --scores logits.npy {LOGITS} --json").out)
    readings = found.pop("readings")
    assert (found, readings["labels"]["label"], readings["scores"]["grade"]) == (expected, "label", "evident")
    assert json.loads(hierviz("eval ../project --json").out)["runs"] == {
        "logits": {"title": "Logits", **expected}
    }
    assert f"{summary['AC']:.4f}" in hierviz("eval ../project").out


def test_warnings_go_to_stderr_and_marks_stay_with_the_result(hierviz):
    line = f"eval --scores logits.npy {FILES} --parametrisation flat_softmax --min-threshold 0.6"
    result = hierviz(line)
    assert "logits.npy (order assumed) (partial)" in result.out
    assert "warning: Column order assumed" in result.err
    record = json.loads(hierviz(f"{line} --json").out)
    assert (record["order_assumed"], record["partial"], record["majority_F1"]) == (True, True, None)


def test_add_starts_a_project_and_extends_it(hierviz, files):
    assert hierviz(f"add new logits.npy {LOGITS} --title First").out == "Added 1 run to new:\n  First\n"
    assert (
        hierviz("add new 'prob*.csv' top3.jsonl --parametrisation leaf_probabilities --group g").status == 0
    )
    assert Project(files / "new").summary()["group"].tolist()[1:] == ["g", "g"]


def test_a_broken_run_is_reported_after_the_others(hierviz, files, project):
    hierviz("add ../project top3.jsonl --parametrisation leaf_probabilities")
    (files / "top3.jsonl").unlink()
    result = hierviz("eval ../project")
    assert (result.status, "Logits" in result.out, "top3: There is no file" in result.err) == (2, True, True)


def test_siblings_together(hierviz, files):
    (files / "edges.csv").write_text("parent,child\nr,a\na,a1\nr,b\na,a2\n", "utf-8")
    (files / "p.csv").write_text("9,0,0,9\n", "utf-8")
    (files / "y.txt").write_text("a2\n", "utf-8")
    line = "eval --hierarchy edges.csv --scores p.csv --labels y.txt --parametrisation conditional_softmax"
    record = json.loads(hierviz(f"{line} --siblings-together --json").out)
    assert (record["leaf_accuracy"], record["order_assumed"]) == (1, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tree absent.csv", "absent.csv"),
        ("tree hierarchy.txt --format xml", "Choose from"),
        ("eval", "Give a project's folder"),
        ("eval .", "no hierviz.toml"),
        ("eval . --temperature 2", "--temperature is for files"),
        (f"eval --scores logits.npy {FILES}", "look like logits. That suggests flat_softmax"),
        (f"eval --scores probabilities.csv {FILES}", "That suggests leaf_probabilities"),
        (f"eval --scores logits.npy {LOGITS} --device cuda:99", "not available"),
        ("add new logits.npy --parametrisation flat_softmax", "needs a hierarchy"),
        (f"add new 'none/*.npy' {LOGITS}", "No file matches"),
        ("demo .", "not an empty folder"),
        ("serve .", "no hierviz.toml"),
        ("serve --host 0.0.0.0", "HIERVIZ_PASSWORD"),
        ("--port 99999", "1 to 65535"),
        ("serve --allow absent", "takes a folder"),
    ],
)
def test_bad_input_exits_2_with_a_message(hierviz, server_flags, line, message):
    result = hierviz(line)
    assert (result.status, result.out, server_flags) == (2, "", [])
    assert message in result.err


@pytest.fixture
def server_flags(monkeypatch):
    """What Streamlit would be started with. It never is, and its look-ups never reach a network."""
    flags = []
    monkeypatch.setenv("OMP_WAIT_POLICY", "PASSIVE")
    monkeypatch.setattr("streamlit.web.cli.main", lambda arguments, **_: flags.extend(arguments))
    for lookup in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, lookup, lambda: "looked up")
    return flags


def test_the_server_stays_on_this_machine(hierviz, server_flags, project, monkeypatch):
    monkeypatch.chdir(project.folder)
    assert hierviz("").status == 0
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(server_flags)
    assert "--server.allowedHosts=*" not in server_flags
    assert (net_util.get_external_ip(), net_util.get_internal_ip()) == (None, None)
    assert os.environ["HIERVIZ_PROJECT"] == str(project.folder)


def test_the_server_and_its_navigation_start_without_torch():
    code = "import sys, hierviz.cli.serve, hierviz.ui.shell; print(sys.modules.keys() & {'torch', 'pandas'})"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True)
    assert result.stdout.strip() == "set()"


def test_a_port_in_use_is_a_clear_error(hierviz, server_flags):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in hierviz(f"serve --port {taken.getsockname()[1]}").err


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "hierviz", "eval", "--help"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "--parametrisation" in result.stdout
    assert not {"torch", "numpy", "pandas", "streamlit"} & set(result.stderr.split())
