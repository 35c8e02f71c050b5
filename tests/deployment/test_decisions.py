"""Policies that go by tiers, by expected recall or by expected value."""

import json

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError, Policy
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.kernels.quick import QUICK
from hierviz.core.parametrisations import PARAMETRISATIONS, EveryNode
from hierviz.core.tiers import Branch, Tier
from hierviz.deployment.policy_file import as_json, from_document

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def stored(readout, decision, kernels=PLAIN):
    return Policy(*from_document(json.loads(as_json(readout, decision, {}))), kernels=kernels)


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
