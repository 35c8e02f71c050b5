import pickle
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import hierviz
from hierviz import InputError, deployment, inspection
from hierviz.comparison import Comparison, rule_curve
from hierviz.core.kinds import OwnKind
from hierviz.evaluation.rules import RULES
from hierviz.losses import FlatSoftmax
from tests.heads import SUMMED, Calling, SummedSoftmax, summed

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
CLASSES = ["jay", "dog", "owl", "cat"]
_random = np.random.default_rng(0)
LABELS = _random.integers(4, size=400)
SCORES = _random.normal(0, 2, (400, 4)) + 4 * np.eye(4)[LABELS]
EXAMPLES = {"id": list(range(400)), "site": ["north", "south"] * 200, "pair": np.arange(400).astype(str)}


@pytest.fixture
def evaluate(animals):
    def run(parametrisation, scores=SCORES, **options):
        options = {"classes": CLASSES} | options
        return hierviz.evaluate(animals, scores, LABELS, parametrisation=parametrisation, **options)

    return run


def assert_alike(own, ours):
    found, expected = own.curve(), ours.curve()
    for part in ("x", "y"):
        np.testing.assert_allclose(getattr(found, part)[-50:], getattr(expected, part)[-50:])
    assert own.summary() == pytest.approx(ours.summary(), nan_ok=True)
    assert own.predict(0.4).tolist() == ours.predict(0.4).tolist()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"temperature": 2.5, "batch_size": 7},
        {"candidates": ["bird", "cat"]},
        {"allowed": ["owl", "jay", "dog"]},
        {"examples": EXAMPLES, "allowed": {"north": ["cat", "dog"], "south": CLASSES}, "allowed_by": "site"},
        {"examples": EXAMPLES, "pool_by": "pair"},
    ],
)
def test_a_head_gives_what_ours_with_the_same_formula_does(evaluate, options):
    own = evaluate(SUMMED, **options)
    assert_alike(own, evaluate("flat_softmax", **options))
    assert own.parametrisation == "summed"


def test_a_head_can_build_on_one_of_ours(evaluate):
    def module(tree):
        leaves = [tree.ids[leaf] for leaf in tree.leaves]
        return hierviz.Confidences(tree, "flat_softmax", classes=leaves, temperature=2)

    assert_alike(evaluate(summed(module), temperature=1.5), evaluate("flat_softmax", temperature=3))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_head_may_be_torchscript(evaluate, animals):
    own = evaluate(summed(torch.jit.script(SummedSoftmax(animals))))
    assert_alike(pickle.loads(pickle.dumps(own)), evaluate("flat_softmax"))
    assert_alike(own.with_rule("climbing"), evaluate("flat_softmax").with_rule("climbing"))


def test_classes_that_the_model_lacks_have_no_confidence(animals):
    even = summed(Calling(lambda theta: torch.ones(len(theta), len(animals))), guarantees="")
    answers = hierviz.infer(
        animals, SCORES[:, :2], parametrisation=even, classes=["cat", "dog"], class_set=CLASSES
    )
    assert set(inspection.example_nodes(answers, 0).query("confidence > 0")["node"]) == {
        "animal",
        "cat",
        "dog",
    }


def test_columns_for_nodes_and_probabilities_arrive_in_the_order_of_the_tree(animals):
    order, p = ["owl", "dog", "bird", "jay", "cat"], np.random.default_rng(1).random((400, 5))
    padding = Calling(lambda theta: nn.functional.pad(theta, (1, 0), value=1))
    own = summed(padding, columns="below_root", takes="probabilities", guarantees="")
    labels = [CLASSES[label] for label in LABELS]
    for options in ({}, {"allowed": ["owl", "dog"]}):
        assert_alike(
            *(
                hierviz.evaluate(animals, p, labels, parametrisation=one, classes=order, **options)
                for one in (own, "node_probabilities")
            )
        )
    with pytest.raises(InputError, match="no logits for a temperature"):
        hierviz.infer(animals, p, parametrisation=own, classes=order, temperature=2)


def test_rules_comparisons_ensembles_and_inspection(evaluate):
    own, ours = evaluate(SUMMED), evaluate("flat_softmax")
    for rule in RULES:
        assert own.with_rule(rule).at(0.3) == pytest.approx(ours.with_rule(rule).at(0.3), nan_ok=True), rule
    np.testing.assert_allclose(rule_curve(own, "expected_f1"), rule_curve(ours, "expected_f1"))
    assert_alike(hierviz.ensemble([own, ours]), ours)
    assert Comparison({"Own": own, "Ours": ours}).table()["AC"].nunique() == 1
    found, expected = (inspection.example_nodes(run, 3)["confidence"].tolist() for run in (own, ours))
    assert found == pytest.approx(expected)


def test_temperature_and_policy(evaluate, tmp_path):
    own, ours = (evaluate(one, SCORES.astype("float32") * 3) for one in (SUMMED, "flat_softmax"))
    assert deployment.fit_temperature(own) == deployment.fit_temperature(ours) > 2
    found, expected = (
        deployment.deploy(deployment.partition(run, fit_temperature=True), correct=0.9) for run in (own, ours)
    )
    assert found.threshold == pytest.approx(expected.threshold, abs=1e-6)
    policy, scores = found.policy(), torch.tensor(SCORES[:50] * 2).float()
    nodes, p = expected.policy()(scores)
    for one in (policy, pickle.loads(pickle.dumps(policy)), deepcopy(policy).half().train()):
        with torch.autocast("cpu"):
            assert one(scores)[0].tolist() == nodes.tolist()
            assert one(scores)[1].tolist() == pytest.approx(p.tolist(), abs=1e-6)
    with pytest.raises(InputError, match="no ONNX model for 'summed'"):
        found.save_onnx(tmp_path / "policy.onnx")


def test_an_evaluation_keeps_the_module_as_it_was_and_leaves_the_users_alone(evaluate, animals):
    module = SummedSoftmax(animals)
    head = summed(module)
    before = evaluate(head)
    assert (module.training, module.scale.dtype, module.scale.requires_grad) == (True, torch.float32, True)
    module.scale.data.fill_(0.25)
    assert_alike(before.with_rule("climbing"), evaluate("flat_softmax").with_rule("climbing"))
    assert_alike(evaluate(head), evaluate("flat_softmax", temperature=4))
    with pytest.raises(InputError, match="parametrisation"):
        deployment.partition(before, held_out=evaluate(head, SCORES[::-1].copy()))


def test_an_accumulator_takes_the_module_afresh_in_each_epoch(evaluate, animals):
    module = SummedSoftmax(animals)

    class Mine(FlatSoftmax):
        parametrisation = summed(module)

    accumulator = hierviz.Accumulator.for_loss(animals, Mine(animals, classes=CLASSES))
    for temperature in (1, 4):
        module.scale.data.fill_(1 / temperature)
        accumulator.reset()
        for rows in np.split(np.arange(400), 4):
            accumulator.update(SCORES[rows], LABELS[rows])
        assert_alike(accumulator.compute(), evaluate("flat_softmax", temperature=temperature))


def test_a_copy_for_another_process_needs_no_code(evaluate):
    class Local(SummedSoftmax):
        pass

    copied = pickle.loads(pickle.dumps(evaluate(summed(Local))))
    assert_alike(copied, evaluate("flat_softmax"))
    with pytest.raises(InputError, match="could not be pickled with this copy"):
        deployment.deploy(deployment.partition(copied), correct=0.8).policy()
    whole = pickle.loads(pickle.dumps(evaluate(SUMMED)))
    assert deployment.deploy(deployment.partition(whole), correct=0.8).policy().parametrisation == "summed"


def test_the_fingerprint_that_files_hold_stays_whatever_the_order_of_the_tree(animals):
    edges = [(animals.ids[animals.parents[node]], animals.ids[node]) for node in range(1, len(animals))]
    reordered = hierviz.Hierarchy.from_edges(edges[::-1])
    assert reordered.ids != animals.ids
    for tree in (animals, reordered):
        assert OwnKind(SUMMED).fingerprint(tree) == pytest.approx([-0.436623, -0.328243, -0.011219], abs=1e-6)


def test_two_heads_of_one_name_are_not_taken_for_each_other(evaluate):
    with pytest.raises(InputError, match="parametrisation"):
        deployment.partition(evaluate(SUMMED), held_out=evaluate(summed(), SCORES[::-1].copy()))


def test_confidences_trains_the_users_module(animals):
    module = SummedSoftmax(animals)
    confidences = hierviz.Confidences(animals, summed(module), classes=CLASSES, temperature=2).eval()
    theta = torch.tensor(SCORES[:6]).float().reshape(2, 3, 4)
    expected = hierviz.Confidences(animals, "flat_softmax", classes=CLASSES, temperature=2)(theta)
    torch.testing.assert_close(confidences(theta), expected)
    assert list(confidences.parameters()) == [module.scale]
    confidences(theta)[..., 1].sum().backward()
    assert module.scale.grad != 0


def spoilt(change):
    def make(tree):
        sound = SummedSoftmax(tree).double().eval()
        return Calling(lambda theta: change(sound(theta), theta))

    return summed(make)


@pytest.mark.parametrize("options", [{}, {"allowed": CLASSES}])
@pytest.mark.parametrize(
    ("head", "message"),
    [
        (spoilt(lambda p, t: p.masked_fill(t.amax(1, True) > 9, torch.nan)), r"row \d+ .* 'summed' gave NaN"),
        (spoilt(lambda p, _: p * 1.5), "gave 1.5 for the node 'animal'.*from 0 to 1"),
        (spoilt(lambda p, _: p.log()), r"gave -\d"),
        (spoilt(lambda p, _: p.flip(1)), "'summed' gave the root"),
        (spoilt(lambda p, _: p.sqrt()), "lacks the property 'c'"),
        (spoilt(lambda p, _: p[:, 1:]), r"shape \(3, 5\).*shape \(3, 6\)"),
        (spoilt(lambda p, _: p > 0.5), "torch.bool"),
        (spoilt(lambda p, _: (p, p)), "gave a tuple"),
        (spoilt(lambda p, _: p / p.sum(0)), "other confidences a second time"),
        (spoilt(lambda p, _: p @ torch.eye(6)), "failed.*parameters or buffers.*RuntimeError"),
        (summed(lambda tree: nn.Sequential(nn.Linear(4, 4), SummedSoftmax(tree))), "their trained values"),
        (summed(lambda tree: 1 / 0), "'summed' failed.*ZeroDivisionError"),
        (summed(lambda theta: theta.softmax(1)), "called with the tree, from which it must make"),
        (summed(lambda tree: "text"), "made a str of the tree"),
        (SummedSoftmax, "Give a name, or a `hierviz.Parametrisation`"),
    ],
)
def test_a_faulty_head_is_blamed(evaluate, head, message, options):
    with pytest.raises(InputError, match=message):
        evaluate(head, **options)


def test_a_child_above_its_parent_is_refused_unless_that_is_meant(animals):
    padding = Calling(lambda theta: nn.functional.pad(theta.sigmoid(), (1, 0), value=1))
    head = hierviz.Parametrisation("each", "Each", "", padding, columns="below_root")
    scores, classes = [[1.0, 0, 0, 0, 0], [0, 2, 0, 0, 0]], ["bird", "owl", "jay", "cat", "dog"]
    with pytest.raises(InputError, match=r"row 1 .* 0.880797 for 'owl', and only 0.5 for its parent 'bird'"):
        hierviz.infer(animals, scores, parametrisation=head, classes=classes)
    answers = hierviz.infer(animals, scores, parametrisation=replace(head, guarantees=""), classes=classes)
    assert answers.predict(0.6).tolist() == ["bird", "owl"]


def test_faulty_scores_and_columns_are_not_blamed_on_the_head(evaluate, animals):
    with pytest.raises(InputError, match="Row 0 of the scores has NaN"):
        evaluate(SUMMED, np.where(np.arange(4) == 2, np.nan, SCORES))
    with pytest.raises(InputError, match=r"some name an inner node.*'bird'"):
        evaluate(SUMMED, classes=["jay", "bird", "owl", "cat"])
    with pytest.raises(InputError, match="needs a column for the root"):
        hierviz.infer(
            animals, np.zeros((1, 5)), parametrisation=summed(columns="nodes"), classes=animals.ids[1:]
        )
    with pytest.raises(InputError, match="has its own parametrisation 'multilabel'"):
        evaluate(hierviz.Parametrisation("multilabel", "Mine", "", SummedSoftmax, columns="leaves"))


@pytest.mark.parametrize(
    "options", [{"columns": "leafs"}, {"takes": "odds"}, {"guarantees": "x"}, {"module": 1}]
)
def test_a_bad_definition_is_refused(options):
    with pytest.raises(InputError):
        summed(**options)
