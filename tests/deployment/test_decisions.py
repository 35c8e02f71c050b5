"""Policies that go by tiers, by expected recall or by expected value."""

import copy
import pickle

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError
from hierviz.core.devices import available_devices
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.kernels.quick import QUICK
from hierviz.core.parametrisations import PARAMETRISATIONS, EveryNode
from hierviz.core.tiers import Branch, Tier
from tests.deployment.conftest import COSTS, KINDS, stored

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def by_tiers_literally(tree, tiers, p):
    for tier in tiers:
        thresholds = {tree.ids.index(node): one.threshold for one in tier.branches for node in one.nodes}
        node = max(sorted(thresholds), key=p.__getitem__)
        if p[node] > thresholds[node]:
            return node, p[node]
    return 0, 1


@pytest.mark.parametrize("kernels", [PLAIN, QUICK], ids=["plain", "quick"])
@pytest.mark.parametrize("name", PARAMETRISATIONS)
def test_tiers_answer_as_their_definition_does(bush, model_output, tiers, name, kernels):
    scores, _, classes = model_output(name)
    readout = hierviz.infer(bush, scores, parametrisation=name, classes=classes).readout
    every_p = EveryNode(readout.module(PLAIN))(scores).double().tolist()
    expected = [by_tiers_literally(bush, tiers, p) for p in every_p]
    nodes, confidences = stored(readout, tiers, kernels)(scores)
    assert list(zip(nodes.tolist(), confidences.tolist(), strict=True)) == expected
    assert len(set(nodes.tolist())) > 5


def test_a_tier_passes_on_what_its_best_node_cannot_answer():
    tree = hierviz.Hierarchy.from_edges(
        [("all", "bird"), ("bird", "owl"), ("bird", "jay"), ("all", "fish"), ("fish", "eel")]
    )
    rows = [[0.75, 0.25, 0], [0.5, 0.25, 0.25], [0.5, 0.5, 0], [0.25, 0.5, 0.25], [0, 0, 1], [0.25, 0, 0.75]]
    scores = torch.tensor([*rows, [0.5, 0, 0.5]])
    classes = ["owl", "jay", "eel"]
    readout = hierviz.infer(tree, scores, parametrisation="leaf_probabilities", classes=classes).readout
    species = (Branch("owls", ("owl",), 0.5), Branch("jays", ("jay",), 0.1), Branch("eels", ("eel",), 1.0))
    tiers = (Tier("species", species), Tier("class", (Branch("class", ("bird", "fish"), 0.7),)))
    policy = stored(readout, tiers)
    # The jay passes its own threshold in the second and third rows, but is not its tier's proposal.
    answers = [tree.ids[node] for node in policy(scores)[0]]
    assert answers == ["owl", "bird", "bird", "jay", "fish", "fish", "all"]
    assert (policy.tiers, policy.threshold, policy.rule) == (tiers, None, "threshold")
    assert set(policy.candidates) == set(tree.ids[1:])
    policy.threshold = 0.9
    with pytest.raises(InputError, match="goes by its tiers, and takes no single threshold"):
        policy(scores)


def test_a_tiers_threshold_is_not_rounded_with_the_model(bush, model_output):
    scores, _, classes = model_output("flat_softmax", torch.float64)
    readout = hierviz.infer(bush, scores, parametrisation="flat_softmax", classes=classes).readout

    def leaves_above(threshold):
        policy = stored(readout, (Tier("leaves", (Branch("leaves", tuple(classes), threshold),)),))
        return policy.half().float()(scores[1])

    leaf, exact = leaves_above(0.0)
    assert leaves_above(float(exact))[0] == 0
    assert leaves_above(np.nextafter(float(exact), 0))[0] == leaf != 0


@pytest.mark.parametrize("rule", ["expected_recall", "expected_value"])
@pytest.mark.parametrize("name", PARAMETRISATIONS)
def test_a_rule_answers_as_its_evaluation_does(bush, model_output, name, rule):
    scores, labels, classes = model_output(name)
    usual = hierviz.evaluate(bush, scores, labels, parametrisation=name, classes=classes, device="cpu")
    evaluation = usual.with_rule(rule, **({"costs": COSTS} if rule == "expected_value" else {}))
    readout, dials = evaluation.predictions.readout, [0.0]
    if rule == "expected_recall":
        # A calibrated dial is one at which some example changes its answer.
        exact = np.quantile(evaluation.curve().thresholds, [0.1, 0.5, 0.9], method="nearest")
        dials += [0.41, 1.0, *exact.tolist()]
    every_p = EveryNode(readout.module(PLAIN))(scores).double()
    for dial in dials:
        policy = stored(readout, dial)
        nodes, confidences = policy(scores)
        assert [bush.ids[node] for node in nodes] == evaluation.predict(dial).tolist()
        assert torch.equal(confidences, every_p.gather(1, nodes[:, None])[:, 0])
        assert (policy.rule, policy.threshold) == (rule, None if rule == "expected_value" else dial)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", PARAMETRISATIONS)
def test_an_unusable_row_gets_the_root_and_no_confidence(policy_of, name, kind):
    policy, scores = policy_of(kind, name)
    expected = torch.stack(policy(scores))
    scores[0, 5], scores[1, 5] = torch.nan, torch.inf
    nodes, confidences = policy(scores)
    assert nodes[:2].tolist() == [0, 0]
    assert confidences[:2].isnan().all()
    assert torch.equal(torch.stack([nodes, confidences])[:, 2:], expected[:, 2:])


@pytest.mark.parametrize("kind", KINDS[1:])
def test_it_goes_wherever_its_model_goes(policy_of, kind):
    policy, scores = policy_of(kind, "conditional_sigmoid")
    expected, model = torch.stack(policy(scores)), torch.nn.Sequential(policy)
    assert model.state_dict() == {}
    for other in (copy.deepcopy(model).half(), pickle.loads(pickle.dumps(model))):
        assert torch.equal(torch.stack(other(scores)), expected)
    assert all(part.is_meta for part in model.to("meta")(scores.to("meta")))


@pytest.mark.gpu
@pytest.mark.skipif(available_devices() == ["cpu"], reason="no GPU")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["flat_softmax", "conditional_sigmoid", "node_probabilities"])
def test_on_a_gpu_it_answers_as_on_the_cpu(policy_of, name, kind):
    device, (policy, scores) = available_devices()[0], policy_of(kind, name)
    # The other rows have ties, which other rounding may break.
    scores = scores[1::2]
    expected_nodes, expected_p = policy(scores)
    nodes, p = policy.to(device).half()(scores.to(device))
    assert nodes.device.type == p.device.type == ("cuda" if device == "cuda" else "cpu")
    assert torch.equal(nodes.cpu(), expected_nodes)
    torch.testing.assert_close(p.cpu(), expected_p, rtol=0, atol=1e-5)
