import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError, deployment
from hierviz.cli.main import main
from tests.heads import SUMMED, scaled, summed
from tests.plugins import LAB_ENTRY_POINTS, LAB_TOOLS, forget_plug_ins, write_plug_in

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def add(project, files, parametrisation):
    scores = {"Own": np.load(files / "logits.npy") + 1}
    project.add_runs(scores, classes=files / "classes.txt", parametrisation=parametrisation)


def area(project, run="own"):
    """As a new process would find it."""
    return hierviz.Project(project.folder).evaluate(run).summary()["AC"]


def test_a_project_takes_a_head_once_it_is_registered(project, files):
    with pytest.raises(InputError, match=r"`hierviz\.register` first"):
        add(project, files, SUMMED)
    add(project, files, hierviz.register(SUMMED))
    assert project.evaluate("own").summary() == pytest.approx(project.evaluate("logits").summary())
    assert project.evaluate("logits", parametrisation=SUMMED).parametrisation == "summed"


def test_registering_again_changes_new_results_only(project, files):
    add(project, files, hierviz.register(SUMMED))
    old = project.evaluate("own")
    hierviz.register(scaled(0.25))
    assert project.evaluate("own").at(0.5)["recall"] < old.at(0.5)["recall"]
    assert old.with_rule("climbing").at(0.5) == project.evaluate("logits").with_rule("climbing").at(0.5)
    with pytest.raises(InputError, match="Give a `Metric`, a `Parametrisation` or a `Rule`"):
        hierviz.register(SUMMED.module)


def test_a_project_sees_that_a_registered_module_was_trained_on(project, files):
    module = SUMMED.module(project.evaluate("logits").tree)
    add(project, files, hierviz.register(summed(module)))
    before = project.evaluate("own")
    assert project.evaluate("own").predictions.readout.own is before.predictions.readout.own
    module.scale.data.fill_(0.25)
    assert project.evaluate("own").at(0.5)["recall"] < before.at(0.5)["recall"]


@pytest.mark.parametrize("run", ["own", "mean"])
def test_no_old_curve_outlives_a_change_to_a_plug_in(project, files, install_plug_in, run):
    install_plug_in(LAB_TOOLS, LAB_ENTRY_POINTS)
    add(project, files, "summed")
    project.combine_runs("Mean", ["logits", "own"])
    before = area(project, run)
    install_plug_in(LAB_TOOLS.replace("SCALE = 1", "SCALE = 0.1"), LAB_ENTRY_POINTS)
    assert area(project, run) != pytest.approx(before)


@pytest.mark.parametrize("run", ["own", "mean"])
def test_no_promise_outlives_a_change_to_its_head(project, files, tmp_path, run):
    add(project, files, hierviz.register(SUMMED))
    project.combine_runs("Mean", ["logits", "own"])
    run, saved, policy = project.evaluate(run), tmp_path / "run.hierviz", tmp_path / "policy.json"
    run.save(saved)
    deployed = deployment.deploy(deployment.partition(run), correct=0.8)
    deployed.save_policy(policy)
    hierviz.register(scaled(1))
    assert hierviz.load_policy(policy).threshold == deployed.threshold

    hierviz.register(scaled(1.01))
    with pytest.raises(InputError, match=r"policy\.json.*'summed' has changed since this was saved"):
        hierviz.load_policy(policy)
    hierviz.load_evaluation(saved).save(saved)
    loaded = hierviz.load_evaluation(saved)
    assert loaded.summary() == run.summary()
    with pytest.raises(InputError, match="'summed' has changed"):
        deployment.deploy(deployment.partition(loaded), correct=0.8).policy()


def test_what_needs_a_missing_plug_in_says_which(project, files, install_plug_in, tmp_path, capsys):
    folder = install_plug_in(LAB_TOOLS, LAB_ENTRY_POINTS)
    add(project, files, "summed")
    run, saved, policy = project.evaluate("own"), tmp_path / "run.hierviz", tmp_path / "policy.json"
    run.save(saved)
    deployed = deployment.deploy(deployment.partition(run), correct=0.8)
    deployed.save_policy(policy)
    scores = torch.from_numpy(np.load(files / "logits.npy"))
    assert hierviz.load_policy(policy)(scores)[0].equal(deployed.policy()(scores)[0])
    assert hierviz.load_evaluation(saved).summary() == run.summary()
    assert main(["predict", str(policy), str(files / "logits.npy")]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 1 + len(scores)

    sys.path.remove(str(folder))
    forget_plug_ins()
    for opening in (
        lambda: hierviz.load_evaluation(saved),
        lambda: hierviz.load_policy(policy),
        lambda: area(project),
    ):
        with pytest.raises(
            InputError, match=r"no parametrisation 'summed'.*the package 'lab-tools'"
        ) as caught:
            opening()
        assert "damaged" not in str(caught.value)
    summary = hierviz.Project(project.folder).summary()
    assert summary["error"].notna().to_dict() == {"logits": False, "own": True}
    project.update_run("own", title="Renamed")
    assert "lab-tools" in (project.folder / "hierviz.toml").read_text("utf-8")
    project.update_run("own", parametrisation="flat_softmax")
    assert "lab-tools" not in (project.folder / "hierviz.toml").read_text("utf-8")


def test_a_project_takes_a_saved_run_of_a_head_that_it_knows(project, files, install_plug_in):
    given = [files / name for name in ("hierarchy.txt", "logits.npy", "labels.csv")]
    run = hierviz.evaluate(*given, classes=files / "classes.txt", parametrisation=SUMMED)
    with pytest.raises(InputError, match=r"no parametrisation 'summed'.*`hierviz\.register`"):
        project.add_evaluations({"Own": run})
    folder = install_plug_in(LAB_TOOLS, LAB_ENTRY_POINTS)
    project.add_evaluations({"Own": run})
    assert area(project) == run.summary()["AC"]
    sys.path.remove(str(folder))
    forget_plug_ins()
    errors = hierviz.Project(project.folder).summary()["error"].dropna()
    assert list(errors.index) == ["own"]
    assert "install the package 'lab-tools'" in errors["own"]


def test_the_commands_take_and_suggest_a_plug_in(files, install_plug_in, capsys):
    install_plug_in(LAB_TOOLS, LAB_ENTRY_POINTS)
    names = {
        "hierarchy": "hierarchy.txt",
        "scores": "logits.npy",
        "labels": "labels.csv",
        "classes": "classes.txt",
    }
    command = ["eval", "--json", *(f"--{flag}={files / name}" for flag, name in names.items())]
    assert main(command) == 2
    errors = capsys.readouterr().err
    assert "suggests flat_softmax. These plug-ins fit too: summed" in errors
    assert errors.count("'broken', from 'lab-tools', can't be loaded") == 1
    areas = []
    for name in ("summed", "flat_softmax"):
        assert main([*command, "--parametrisation", name]) == 0
        areas.append(json.loads(capsys.readouterr().out)["AC"])
    assert areas[0] == pytest.approx(areas[1])
    for rule in ("best_leaf", "leaf"):
        assert main([*command, "--parametrisation", "summed", "--rule", rule]) == 0
        areas.append(json.loads(capsys.readouterr().out)["AC"])
    assert areas[0] != areas[2] == areas[3]


def test_eval_applies_a_rule_to_each_run_that_can_serve_it(project, files, capsys):
    project.add_runs({"Top": files / "top3.jsonl"}, parametrisation="leaf_probabilities")
    assert main(["eval", str(project.folder), "--json", "--rule", "expected_f1"]) == 2
    found = json.loads(capsys.readouterr().out)
    expected = project.evaluate("logits").with_rule("expected_f1").at(0)["f1"]
    assert found["runs"]["logits"]["majority_F1"] == pytest.approx(expected)
    assert found["runs"]["logits"]["inference_rule"] == "expected_f1"
    assert "top-k output doesn't give" in found["errors"]["top"]
    assert main(["eval", str(project.folder), "--rule", "absent"]) == 2
    assert capsys.readouterr().err.count("There is no rule 'absent'") == 1


def name_in_manifest(project, name):
    path = project.folder / "hierviz.toml"
    path.write_text(
        path.read_text("utf-8").replace('"flat_softmax"', f'"{name}"\npackage = "lab_tools"'), "utf-8"
    )


@pytest.mark.parametrize("name", ["os:system", "lab_tools:SUMMED", "lab_tools.SUMMED"])
def test_a_name_is_only_a_name(project, name, monkeypatch):
    write_plug_in(project.folder, LAB_TOOLS, {})
    monkeypatch.syspath_prepend(project.folder)
    name_in_manifest(project, name)
    with pytest.raises(InputError, match=f"There is no parametrisation '{name}'"):
        area(project, "logits")
    assert "lab_tools" not in sys.modules


def test_a_package_in_the_projects_folder_is_not_imported(project):
    """`python -m` puts the working folder on the path."""
    write_plug_in(project.folder, f"open('imported', 'w')\n{LAB_TOOLS}", LAB_ENTRY_POINTS)
    name_in_manifest(project, "summed")
    script = (
        "import sys; sys.path[1:1] = sys.argv[1:]; from hierviz.cli.main import main; main(['eval', '.'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *sys.path], cwd=project.folder, capture_output=True, text=True
    )
    assert "There is no parametrisation 'summed'" in done.stderr
    assert not (project.folder / "imported").exists()
