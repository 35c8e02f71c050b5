"""A policy applied to files of scores."""

import json
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
import torch

from hierviz import InputError, InputWarning, load_policy
from hierviz.core.devices import available_devices
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.parametrisations import PARAMETRISATIONS, EveryNode
from hierviz.deployment import predict_batches, predicting
from tests.deployment.conftest import KINDS, predicted


@pytest.fixture
def made(photos, exported):
    """A policy, and what its evaluation predicts."""

    def make(*arguments, **options):
        evaluation = photos(*arguments, **options)
        policy = load_policy(exported(evaluation, 0.95)[1])
        return policy, evaluation.predict(policy.threshold).tolist()

    return make


@pytest.mark.parametrize(
    ("scores", "name"),
    [
        ("logits.npy", "flat_softmax"),
        ("probabilities.csv", "leaf_probabilities"),
        ("top3.jsonl", "leaf_probabilities"),
    ],
)
def test_a_file_is_answered_in_batches_as_it_was_evaluated(made, files, monkeypatch, scores, name):
    policy, expected = made(scores, name)
    monkeypatch.setattr(predicting, "_MOST_CHUNK_ROWS", 128)
    steps = []
    batches = list(predict_batches(policy, files / scores, progress=lambda *step: steps.append(step)))
    assert steps == [(128, 300), (256, 300), (300, 300)]
    table = pd.concat(batches)
    assert table["node"].tolist() == expected
    assert table["name"].tolist() == [node.split(" > ")[-1] for node in expected]
    assert table["rank"].tolist() == [f"depth {n.count('>')}" if ">" in n else "root" for n in expected]
    assert (table["confidence"] > policy.threshold).all()
    assert table.iloc[-1, :1].to_dict() == ({"row": 299} if scores == "logits.npy" else {"id": "photo_299"})


def test_columns_are_matched_by_a_header_or_a_class_list(made, files):
    policy, expected = made()
    classes = (files / "classes.txt").read_text("utf-8").splitlines()[::-1]
    backwards = np.load(files / "logits.npy")[:, ::-1].copy()
    assert predicted(policy, backwards, classes=classes)["node"].tolist() == expected
    table = pd.DataFrame(backwards, columns=classes)
    assert predicted(policy, table)["node"].tolist() == expected
    with pytest.raises(InputError, match=r"lack 1 of the policy's 12 columns: .*wolf"):
        predicted(policy, table.drop(columns="wolf"))
    with pytest.raises(InputError, match="have 11 columns, but the policy takes 12"):
        predicted(policy, backwards[:, 1:])


def test_top_k_by_position_and_longer_or_shorter_lists(made, files):
    p = torch.tensor(np.load(files / "logits.npy")).softmax(1)
    policy, expected = made(p.topk(3), "leaf_probabilities")
    for scores in (p, p.topk(3), p.topk(5)):
        assert predicted(policy, scores)["node"].tolist() == expected
    with pytest.warns(
        InputWarning, match="more than 2 classes, but the threshold was calibrated on the top 3"
    ):
        predicted(policy, p.topk(2))


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_a_policy_that_does_not_know_the_order_takes_only_names(made, files):
    policy, expected = made("top3.jsonl", "leaf_probabilities", classes=None)
    lists = [json.loads(line) for line in (files / "top3.jsonl").read_text("utf-8").splitlines()]
    assert predicted(policy, lists[:2])["node"].tolist() == expected[:2]
    p = torch.tensor(np.load(files / "logits.npy")).softmax(1)
    for scores in (p, p.topk(3)):
        with pytest.raises(InputError, match="--classes"):
            predicted(policy, scores)
        assert len(predicted(policy, scores, classes=files / "classes.txt")) == 300


def test_a_row_with_nan_stays_at_the_root_and_others_that_are_no_scores_stop_it(made, files):
    (policy, expected), logits = made(), np.load(files / "logits.npy")
    logits[4, 2] = np.nan
    with pytest.warns(InputWarning, match="Left 1 row with NaN"):
        table = predicted(policy, logits)
    assert table["node"].tolist() == [*expected[:4], "animal", *expected[5:]]
    assert np.flatnonzero(table["confidence"].isna()).tolist() == [4]
    logits[9, 1] = np.inf
    with pytest.raises(InputError, match=r"Row 9 of the scores has \+inf in column 1 \(node '.*fox'\)"):
        predicted(policy, logits)


def test_scores_of_another_kind_are_noticed(made, files):
    with pytest.warns(InputWarning, match="look like probabilities, but the policy reads logits"):
        predicted(made()[0], files / "probabilities.csv")
    with pytest.raises(InputError, match="list only each example's top classes"):
        predicted(made()[0], files / "top3.jsonl")
    with pytest.raises(InputError, match="takes probabilities from 0 to 1"):
        predicted(made("probabilities.csv", "leaf_probabilities")[0], files / "logits.npy")


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize(("name", "kind"), list(zip(PARAMETRISATIONS, cycle(KINDS))))
def test_every_kind_of_policy_gives_the_p_of_its_answers_ancestors(policy_of, bush, name, kind):
    policy, scores = policy_of(kind, name)
    table = predicted(policy, scores, ranks=True, device="cpu")
    nodes, every_p = policy(scores)[0].tolist(), EveryNode(policy._readout.module(PLAIN))(scores)
    assert table["node"].tolist() == [bush.ids[node] for node in nodes]
    for row, node in enumerate(nodes):
        lineage = bush.lineage(node)[1:]
        expected = [cell for above in lineage for cell in (bush.names[above], float(every_p[row, above]))]
        cells = table.loc[row, "depth_1":]
        assert cells.iloc[: len(expected)].tolist() == expected
        assert cells.iloc[len(expected) :].isna().all()


@pytest.mark.gpu
@pytest.mark.skipif(available_devices() == ["cpu"], reason="no GPU")
def test_a_file_is_answered_on_a_gpu(made, files):
    device = available_devices()[0]
    policy, expected = made(device=device)
    table = predicted(policy, files / "logits.npy", device=device, ranks=True)
    assert table["node"].tolist() == expected
    on_cpu = predicted(policy, files / "logits.npy", device="cpu", ranks=True)
    np.testing.assert_allclose(table["depth_1_confidence"], on_cpu["depth_1_confidence"], atol=1e-5)
