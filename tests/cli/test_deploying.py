"""`hierviz threshold` and `hierviz predict`."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import hierviz as library
from hierviz.deployment import Costs, Target, deploy, deploy_for_costs, partition, target_costs
from hierviz.deployment.base import records_of

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
UNNAMED = "threshold --hierarchy hierarchy.txt --labels labels.csv --scores logits.npy"
UNNAMED += " --parametrisation flat_softmax"
FILES, PROJECT = f"{UNNAMED} --classes classes.txt", "threshold ../project"


@pytest.fixture
def hierviz(files, project, command, monkeypatch):
    monkeypatch.chdir(files)
    return command


@pytest.mark.parametrize("line", [FILES, PROJECT])
def test_threshold_gives_the_librarys_figures(hierviz, project, line):
    parts = partition(project.evaluate("logits"), share=0.7, seed=3, without=["fox"], fit_temperature=True)
    deployment, present = deploy(parts, 0.9, 0.8), parts.held_out_before.at(0.65)
    line += " --correct 0.9 --confidence-level 0.8 --share 0.7 --seed 3 --without fox --fit-temperature"
    line += " --costs --present 0.65"
    assert json.loads(hierviz(f"{line} --json").out) == {
        "threshold": deployment.threshold,
        "temperature": parts.temperature,
        "guessed": False,
        "inference_rule": "threshold",
        **{"classes_allowed": False, "pooled_by": "", "mixed_groups": 0, "members": 1},
        **dict.fromkeys(["order_assumed", "partial", "answers_limited", "judged_on_training_data"], False),
        **deployment.evidence(),
        "costs": records_of(target_costs(parts, 0.8)),
        "present": {
            "threshold": 0.65,
            "correct": present["correct"],
            "recall": present["recall"],
            "unanswered": present["root_rate"],
        },
    }
    text = hierviz(line).out
    for part in (deployment.promise, repr(deployment.threshold), f"{deployment.interval[0]:.4f}", "depth 3"):
        assert part in text
    assert f"Your threshold, 0.65, gives correct {present['correct']:.4f}" in text


@pytest.mark.parametrize("line", [FILES, PROJECT])
def test_from_a_target_to_a_file_of_answers(hierviz, line):
    result = hierviz(f"{line} --only-rank 'depth 2' --only-node wolf --policy p.json --json")
    assert (result.status, result.err) == (0, "Wrote the policy to p.json.\n")
    evaluation = library.evaluate(
        "hierarchy.txt",
        "logits.npy",
        "labels.csv",
        parametrisation="flat_softmax",
        classes="classes.txt",
        candidates=["owl", "crow", "cat", "dog", "wolf"],
    )
    threshold = deploy(partition(evaluation)).threshold
    assert json.loads(result.out)["threshold"] == threshold

    tables = [pd.read_csv(io.StringIO(hierviz("predict p.json logits.npy").out))]
    for name, read in (("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)):
        assert hierviz(f"predict p.json logits.npy -o {name}") == (0, "", f"Wrote the answers to {name}.\n")
        tables.append(read(name))
    for table in tables:
        assert list(table) == ["row", "node", "name", "rank", "confidence"]
        assert table["node"].tolist() == evaluation.predict(threshold).tolist()


@pytest.mark.parametrize("line", [FILES, PROJECT])
def test_targets_by_rank_beside_todays_thresholds(hierviz, project, line):
    targets = {"leaves": Target(0.7, {"bird": 0.999}), "depth 1": Target(0.7, each_class=True)}
    deployment = deploy(partition(project.evaluate("logits")), confidence_level=0.8, targets=targets)
    line += " --target leaves=0.7 --subtree-target leaves bird 0.999 --target 'depth 1=0.7'"
    line += " --each-class 'depth 1' --confidence-level 0.8 --present-at 'depth 2=0.6' --policy p.json"
    record = json.loads(hierviz(f"{line} --json").out)
    assert record["held_out"]["tiers"] == records_of(deployment.table)
    assert record["present_at"] == records_of(deployment.beside({"depth 2": 0.6}))
    text = hierviz(line).out
    for part in (deployment.promise, f"leaves, bird: {deployment.table['why_not'][0]}", "Your thresholds"):
        assert part in text
    answers = pd.read_csv(io.StringIO(hierviz("predict p.json logits.npy").out))["node"]
    assert answers[deployment.parts.held_out.rows].tolist() == deployment.held_out_answers().tolist()


@pytest.mark.parametrize("rule", ["threshold", "expected_recall"])
@pytest.mark.parametrize(
    ("flags", "wish"),
    [
        ("--among answered --correct 0.8", {"among": "answered", "correct": 0.8}),
        ("--review 0.3", {"review": 0.3}),
    ],
)
def test_other_promises_and_rules(hierviz, project, flags, wish, rule):
    evaluation = project.evaluate("logits")
    deployment = deploy(partition(evaluation.with_rule(rule)), **wish)
    line = f"{PROJECT} {flags} --present 0.6" + ("" if rule == "threshold" else f" --rule {rule}")
    record = json.loads(hierviz(f"{line} --json").out)
    assert record["threshold"] == deployment.threshold < 1
    assert record["present"]["recall"] == partition(evaluation).held_out.at(0.6)["recall"]
    text = hierviz(line).out
    assert deployment.promise in text
    assert f"{deployment.answered_interval[0]:.4f}" in text


def test_costs_in_place_of_a_promise(hierviz, project):
    costs = Costs({"leaves": 3, "*": 1}, {"*": 4}, 0.5)
    deployment = deploy_for_costs(partition(project.evaluate("logits")), costs)
    line = f"{PROJECT} --value leaves=3 --value 1 --wrong-cost 4 --review-cost 0.5"
    assert json.loads(hierviz(f"{line} --json").out)["held_out"] == deployment.evidence()["held_out"]
    assert deployment.promise in hierviz(line).out


def test_an_onnx_model_of_the_tiers(hierviz, project, onnx_in_this_process):
    runtime = pytest.importorskip("onnxruntime")
    assert hierviz(f"{FILES} --target leaves=0.7 --target 'depth 1=0.7' --onnx p.onnx").status == 0
    deployment = deploy(partition(project.evaluate("logits")), targets={"leaves": 0.7, "depth 1": 0.7})
    session, held_out = runtime.InferenceSession("p.onnx"), deployment.parts.held_out
    scores = np.load("logits.npy")[held_out.rows].astype(np.float32)
    nodes = session.run(None, {session.get_inputs()[0].name: scores})[0]
    assert [held_out.tree.ids[node] for node in nodes] == deployment.held_out_answers().tolist()
    assert len(set(nodes)) > 1


def test_it_calibrates_on_one_split_and_reports_on_another(hierviz, project, files):
    np.save("other.npy", np.load("logits.npy")[:100])
    pd.read_csv("labels.csv")["label"][:100].to_csv("other.csv", index=False)
    project.add_runs(
        {"Logits": files / "other.npy"},
        files / "other.csv",
        split="train",
        classes=files / "classes.txt",
        parametrisation="flat_softmax",
    )
    evaluation = project.evaluate("logits")
    threshold = evaluation.threshold_for().threshold
    for line in (
        f"{FILES} --report-scores other.npy --report-labels other.csv",
        f"{PROJECT} --report-on train",
    ):
        result = hierviz(f"{line} --json")
        record = json.loads(result.out)
        assert (record["threshold"], record["held_out"]["examples"]) == (threshold, 100)
        assert record["held_out"]["recall"] == evaluation.subset(range(100)).at(threshold)["recall"]
    assert "'train' is taken for training data by its name" in result.err
    assert "held-out examples are the model's training data" in result.err


def test_groups_come_from_the_table_of_examples(hierviz):
    pd.read_csv("labels.csv").assign(site=np.arange(300) // 3).to_csv("sites.csv", index=False)
    result = hierviz(f"{FILES} --examples sites.csv --group-by site --one-per-group --correct 0.9 --json")
    assert json.loads(result.out)["calibration"]["examples"] == 50


def test_an_assumed_order_is_marked_and_gets_no_policy(hierviz, files):
    assert hierviz(UNNAMED).out.startswith("logits.npy (order assumed)")
    result = hierviz(f"{UNNAMED} --policy p.json")
    assert (result.status, "only assumed" in result.err) == (2, True)
    assert not (files / "p.json").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("threshold", "Give a project's folder, or --hierarchy"),
        (f"{FILES} --correct 95", "such as 0.9 for 90%"),
        (f"{FILES} --correct 0.99", "needs at least 299 calibration examples, and there are 150"),
        (f"{FILES} --only-rank genus", "no rank 'genus'. Choose from: depth 1"),
        (f"{FILES} --only-node animal", "No candidate is more informative than the root"),
        (f"{FILES} --policy logits.npy", "ends in .json"),
        (f"{FILES} --present 65", "threshold is '65.0'"),
        (f"{FILES} --onnx p.json", "ends in .onnx"),
        (f"{FILES} --target 0.9", "with no rank. Write it as in species=0.95"),
        (f"{FILES} --target leaves=90%", "'90%' for a number"),
        (f"{FILES} --target leaves=0.9 --target leaves=0.8", "twice for 'leaves'"),
        (f"{FILES} --target genus=0.9", "no rank 'genus'"),
        (f"{FILES} --each-class leaves", "has no target. Add --target 'leaves=0.9'"),
        (f"{FILES} --target leaves=0.9 --correct 0.9", "--correct and --target each say"),
        (f"{FILES} --review 0.3 --among answered", "--among and --review each say"),
        (f"{FILES} --target leaves=0.9 --rule expected_recall", "has one dial"),
        (f"{FILES} --value 1", "both --value"),
        (f"{FILES} --value 1 --wrong-cost 2 --costs", "--costs lists targets"),
        (f"{FILES} --present-at leaves=80", "threshold for 'leaves' is '80.0'"),
        (f"{FILES} --run logits", "--run chooses within a project"),
        (f"{FILES} --report-scores logits.npy", "are the scores that calibrate"),
        (f"{FILES} --report-scores ./logits.npy --report-labels labels.csv", "are the scores that calibrate"),
        (f"{FILES} --report-labels labels.csv", "go with --report-scores"),
        (f"{PROJECT} --temperature 2", "--temperature is for files"),
        (f"{PROJECT} --run vit", "no run 'vit'"),
        (f"{PROJECT} --report-on night", "no split 'night'"),
        ("predict classes.txt logits.npy", "classes.txt: The JSON is broken"),
    ],
)
def test_bad_input_is_explained(hierviz, line, message):
    result = hierviz(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("narrow.npy -o out.csv", "have 11 columns, but the policy takes 12"),
        ("logits.npy -o out.xlsx", "ends in .csv or .parquet"),
        ("probabilities.csv -o probabilities.csv", "is one of the inputs"),
    ],
)
def test_predict_changes_no_file_when_it_fails(hierviz, files, arguments, message):
    hierviz(f"{FILES} --policy p.json")
    np.save("narrow.npy", np.load("logits.npy")[:, 1:])
    (files / "out.csv").write_bytes(b"yesterday's answers")
    before = {file: file.read_bytes() for file in files.iterdir()}
    result = hierviz(f"predict p.json {arguments}")
    assert (result.status, message in result.err) == (2, True)
    assert {file: file.read_bytes() for file in files.iterdir()} == before


def test_imagenet_from_logits_to_answers(hierviz, cases):
    tree, scores, labels, classes = (
        (cases / "imagenet" / name).as_posix()
        for name in ("imagenet_isa.txt", "resnet18_logits.npy", "labels.npy", "wnids.txt")
    )
    line = f"threshold --hierarchy '{tree}' --scores '{scores}' --labels '{labels}' --classes '{classes}'"
    record = json.loads(hierviz(f"{line} --parametrisation flat_softmax --policy p.json --json").out)
    assert record["held_out"]["interval"][1] > 0.95
    evaluation = library.evaluate(tree, scores, labels, parametrisation="flat_softmax", classes=classes)
    answers = pd.read_csv(io.StringIO(hierviz(f"predict p.json '{scores}'").out))
    assert answers["node"].tolist() == evaluation.predict(record["threshold"]).tolist()
