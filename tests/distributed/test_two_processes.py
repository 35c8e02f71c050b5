"""Two processes on gloo, over loopback, against one."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz.comparison import rule_predictions
from hierviz.project.locations import app_folder

FLAGS = "--hierarchy hierarchy.txt --labels labels.csv --classes classes.txt --parametrisation flat_softmax"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="gloo needs the loopback interface's name")


@pytest.fixture
def torchrun(files):
    def run(*arguments):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        launcher = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
        loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
        variables = {"GLOO_SOCKET_IFNAME": loopback, "PYTHONPATH": str(app_folder()), "OMP_NUM_THREADS": "1"}
        return subprocess.run(
            [sys.executable, *launcher.split(), *arguments],
            cwd=files,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )

    return run


def alone(files, rows):
    scores, labels = np.load(files / "logits.npy"), pd.read_csv(files / "labels.csv")["label"]
    options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt", "device": "cpu"}
    return hierviz.evaluate(files / "hierarchy.txt", scores[:rows], list(labels[:rows]), **options)


def test_accumulators_gather_uneven_empty_and_padded_shares(files, torchrun):
    (files / "names.txt").write_text("\n".join(pd.read_csv(files / "labels.csv")["label"]), "utf-8")
    result = torchrun(Path(__file__).with_name("validation_loop.py"), files)
    assert result.returncode == 0, result.stderr
    for rank in (0, 1):
        for name, rows in (("padded", 299), ("uneven", 299), ("empty", 299), ("one-row", 1)):
            found, expected = hierviz.load_evaluation(files / f"{name}-{rank}.hierviz"), alone(files, rows)
            assert (found.summary(), found.warnings) == (expected.summary(), [])
            assert (found.predict(0.7) == expected.predict(0.7)).all()
            if rows > 1:
                assert (rule_predictions(found, "top_down") == rule_predictions(expected, "top_down")).all()
    with pytest.warns(hierviz.InputWarning, match="a sampler may have repeated up to 1"):
        assert len(hierviz.load_evaluation(files / "no-ids-0.hierviz")) == 300


def test_the_frameworks_count_each_example_once(files, torchrun):
    for library in ("accelerate", "lightning", "transformers"):
        pytest.importorskip(library)
    result = torchrun(Path(__file__).with_name("framework_loops.py"), files)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("finished") == 2


def test_eval_splits_shards_and_prints_once(files, torchrun):
    for number, shard in enumerate(np.split(np.load(files / "logits.npy"), [40, 210])):
        np.save(files / f"shard{number}.npy", shard)
    result = torchrun(
        "-m", "hierviz", "eval", "--scores", "shard*.npy", *FLAGS.split(), "--json", "--device=cpu"
    )
    assert result.returncode == 0, result.stderr
    printed = json.loads(result.stdout)
    assert printed == printed | alone(files, 300).summary() | {"examples": 300}


def test_eval_splits_a_projects_runs(project, files, torchrun):
    halved = {"Halved": np.load(files / "logits.npy") / 2}
    project.add_runs(halved, classes=files / "classes.txt", parametrisation="flat_softmax")
    result = torchrun("-m", "hierviz", "eval", project.folder, "--json", "--device=cpu")
    found = {name: run["AC"] for name, run in json.loads(result.stdout)["runs"].items()}
    assert found == project.summary(device="cpu")["AC"].to_dict()


def test_a_bad_row_in_the_second_share_is_reported_once(files, torchrun):
    scores = np.load(files / "logits.npy")
    scores[250, 1] = np.nan
    np.save(files / "logits.npy", scores)
    result = torchrun("-m", "hierviz", "eval", "--scores", "logits.npy", *FLAGS.split())
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert result.stderr.count("error: Row 250 of the scores has NaN") == 1
