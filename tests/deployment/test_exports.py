"""An exported policy answers as the policy does, in a batch of any size."""

import io
import json
import logging
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import hierviz
from hierviz import InputError
from hierviz.core.kernels.plain import GroupMax
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.core.tiers import Branch, Tier
from hierviz.deployment import onnx_export
from tests.deployment.conftest import KINDS, stored

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
# Single children among them tie with their parents.
SOME = [f"n{node}" for node in (*range(1, 40), *range(60, 80))]
CASES = [
    ("threshold", "flat_softmax", {"candidates": SOME, "temperature": 0.6}),
    ("tiers", "multilabel", {"temperature": 0.7}),
    ("expected_recall", "conditional_softmax", {"backwards": True}),
    ("expected_value", "conditional_sigmoid", {}),
    ("threshold", "deep_rtc", {}),
    ("tiers", "ps_softmax", {}),
    ("expected_value", "descendant_softmax", {"candidates": SOME}),
    ("expected_recall", "leaf_probabilities", {"top_k": 3, "backwards": True}),
    ("tiers", "independent_probabilities", {}),
    ("threshold", "node_probabilities", {"top_k": 20}),
]
quickly = pytest.mark.usefixtures("onnx_in_this_process")
each_case = pytest.mark.parametrize(("kind", "name", "options"), CASES, ids=[f"{a}-{b}" for a, b, _ in CASES])


def spoilt(scores):
    scores = scores.clone()
    scores[8, 0], scores[9, 2], scores[10, -1], scores[11] = torch.nan, torch.nan, torch.inf, -torch.inf
    return scores


def in_onnxruntime(model):
    session = onnxruntime.InferenceSession(model)
    return lambda scores: tuple(
        map(torch.from_numpy, session.run(["node", "confidence"], {"scores": scores.numpy()}))
    )


def assert_same(exported, policy, scores, tolerance=0):
    for batch in (spoilt(scores), scores[:1], scores[20:22]):
        torch.testing.assert_close(exported(batch), policy(batch), rtol=0, atol=tolerance, equal_nan=True)


def test_the_cases_cover_everything():
    assert ({case[0] for case in CASES}, {case[1] for case in CASES}) == (set(KINDS), set(PARAMETRISATIONS))


@quickly
@each_case
def test_in_onnxruntime(policy_of, kind, name, options):
    policy, scores = policy_of(kind, name, **options)
    if policy.top_k:
        # Which of equal classes are among the top k is each runtime's own choice.
        kept = scores.topk(policy.top_k + 1).values
        scores = scores[kept[:, -1] < kept[:, -2]]
    assert len(policy(scores)[0].unique()) > 5
    assert_same(in_onnxruntime(policy.onnx_bytes()), policy, scores, 1e-6)


@each_case
def test_after_torch_export(policy_of, kind, name, options):
    policy, scores = policy_of(kind, name, **options)
    program = torch.export.export(policy, (scores[:5],), dynamic_shapes=[{0: torch.export.Dim("batch")}])
    torch.export.save(program, file := io.BytesIO())
    file.seek(0)
    assert_same(torch.export.load(file).module(), policy, scores)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [*CASES, *((kind, name, {}) for kind in KINDS[1:] for name in PARAMETRISATIONS)],
)
def test_after_a_trace(policy_of, kind, name, options):
    policy, scores = policy_of(kind, name, **options)
    assert_same(torch.jit.trace(policy, scores[:7], check_trace=False), policy, scores)


@pytest.fixture
def small(animals):
    def make(name="flat_softmax"):
        columns = [animals.ids[node] for node in PARAMETRISATIONS[name].spans[0].nodes(animals)]
        scores = torch.randn(2000, len(columns), generator=torch.Generator().manual_seed(0)) * 3
        return hierviz.infer(animals, scores, parametrisation=name, classes=columns).readout, scores

    return make


def test_the_file_is_usable_alone_and_made_quietly(small, animals, tmp_path, capfd, caplog, recwarn):
    policy = stored(small()[0], 0.7)
    policy.save_onnx(tmp_path / "policy.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "policy.onnx")
    logged = [record for record in caplog.records if record.levelno >= logging.WARNING]
    assert (capfd.readouterr(), logged, list(recwarn)) == (("", ""), [], [])
    onnx.checker.check_model(tmp_path / "policy.onnx", full_check=True)
    assert [file.name for file in tmp_path.iterdir()] == ["policy.onnx"]
    assert b".py" not in (tmp_path / "policy.onnx").read_bytes()

    about = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    assert (about["promise"], about["columns"]) == ("All is well.", ["cat", "dog", "owl", "jay"])
    assert [(one.name, one.shape) for one in session.get_inputs()] == [("scores", ["batch", 4])]
    (nodes,) = session.run(["node"], {"scores": np.float32([[0, 0, 9, 0], [0, 0, 9, 9], [0, 0, 0, 0]])})
    assert [about["node_names"][node] for node in nodes] == ["owl", "bird", "animal"]


def test_other_threads_get_right_answers_meanwhile(policy_of):
    policy, scores = policy_of("expected_recall", "flat_softmax")
    expected = torch.stack(policy(scores))
    with ThreadPoolExecutor(1) as pool:
        export = pool.submit(policy.onnx_bytes)
        while wait([export], timeout=0.02).not_done:
            assert torch.equal(torch.stack(policy(scores)), expected)
    assert_same(in_onnxruntime(export.result()), policy, scores, 1e-6)


def test_an_exporter_that_stops_is_explained(small, monkeypatch, tmp_path):
    (tmp_path / "torch.py").write_text("raise MemoryError('no room')", "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"(?s)stopped with status 1.*MemoryError: no room"):
        stored(small()[0], 0.7).onnx_bytes()


@quickly
def test_a_threshold_set_by_hand_is_exported_without_the_promise(small):
    readout, scores = small()
    policy = stored(readout, 0.7)
    policy.threshold = 0.3
    model = policy.onnx_bytes()
    assert b"All is well" not in model
    assert_same(in_onnxruntime(model), policy, scores, 1e-6)


@quickly
def test_other_rounding_does_not_let_in_the_examples_on_the_threshold(small):
    readout, scores = small()
    leaves, p = stored(readout, 0.0)(scores)
    rounded_up = (in_onnxruntime(stored(readout, 0.0).onnx_bytes())(scores)[1] - p).where(p > 0.6, 0)
    row = int(rounded_up.argmax())
    assert rounded_up[row] > 0
    tiers = (Tier("leaves", (Branch("leaves", readout.columns, float(p[row])),)),)
    for decision in (float(p[row]), tiers):
        nodes, _ = in_onnxruntime(stored(readout, decision).onnx_bytes())(scores)
        assert nodes[row] != leaves[row]
        assert torch.equal(nodes[p > p[row] + 1e-5], leaves[p > p[row] + 1e-5])


@quickly
def test_a_budgets_margin_keeps_the_examples_that_must_be_answered(animals):
    scores = torch.tensor([[0.8, 0.1, 0.05, 0.05]] * 180 + [[0.3, 0.3, 0.2, 0.2]] * 20)
    options = {"parametrisation": "leaf_probabilities", "classes": ["cat", "dog", "owl", "jay"]}
    parts = hierviz.deployment.partition(hierviz.evaluate(animals, scores, ["cat"] * 200, **options))
    nodes, _ = in_onnxruntime(hierviz.deployment.deploy(parts, review=0.3).policy().onnx_bytes())(scores)
    assert (nodes != 0).sum() == 180


@quickly
def test_the_dial_of_expected_recall_has_a_wider_margin(small, animals):
    readout, _ = small()
    # The owl gains 0.3 of recall over the bird, and loses 0.3 of confidence, so it takes over at 0.5.
    scores = torch.tensor([[0.05, 0.05, 0.6, 0.3], [0.05, 0.05, 0.601, 0.299]]).log()
    policy = stored(replace(readout, rule="expected_recall"), 0.5 - 2e-5)
    assert [animals.ids[node] for node in policy(scores)[0]] == ["owl", "owl"]
    assert [animals.ids[node] for node in in_onnxruntime(policy.onnx_bytes())(scores)[0]] == ["bird", "owl"]


@quickly
def test_a_threshold_that_float32_would_round_to_1(small, animals):
    readout, _ = small("multilabel")
    scores = torch.full((3, 5), -5.0)
    scores[:, readout.columns.index("owl")] = torch.tensor([19.99, 20, 20.01])
    policy = stored(readout, float(stored(readout, 0.5)(scores)[1][1]))
    nodes, _ = in_onnxruntime(policy.onnx_bytes())(scores)
    assert [animals.ids[node] for node in nodes] == ["animal", "animal", "owl"]


@quickly
def test_a_wrong_export_is_an_error_and_leaves_no_file(small, tmp_path, monkeypatch):
    right = GroupMax.forward

    def wrong_in_onnx(self, table):
        values, nodes = right(self, table)
        return values, nodes.clamp(max=2) if torch.compiler.is_exporting() else nodes

    monkeypatch.setattr(GroupMax, "forward", wrong_in_onnx)
    with pytest.raises(InputError, match=r"other answers than the policy for \d+ of 257 trial rows"):
        stored(small()[0], 0.7).save_onnx(tmp_path / "policy.onnx")
    assert list(tmp_path.iterdir()) == []


def test_a_missing_extra_is_named(small, monkeypatch):
    assert onnx_export.onnx_is_installed()
    monkeypatch.setattr(onnx_export, "find_spec", lambda name: name != "onnxscript" or None)
    assert not onnx_export.onnx_is_installed()
    with pytest.raises(InputError, match=r'pip install "\.\[onnx\]"'):
        stored(small()[0], 0.7).onnx_bytes()
