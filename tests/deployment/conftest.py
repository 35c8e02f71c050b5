import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz.core.costs import Costs
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.parametrisations import PARAMETRISATIONS, Values
from hierviz.core.tiers import NEVER, Branch, Tier
from hierviz.deployment import deploy, partition
from hierviz.deployment.policy_file import as_json, from_document
from hierviz.deployment.predicting import predict_batches
from hierviz.evaluation.ruled import prices_for

KINDS = ("threshold", "tiers", "expected_recall", "expected_value")
COSTS = Costs(value={"leaves": 3, "*": 1}, cost={"leaves": 2, "*": 4}, review=0.1)


def stored(readout, decision, kernels=PLAIN, given=None):
    """The policy, after it has been through its file."""
    document = json.loads(as_json(readout, decision, {"promise": "All is well."}))
    return hierviz.Policy(*from_document(document), given, kernels)


def predicted(policy, scores, **options):
    return pd.concat(predict_batches(policy, scores, **options), ignore_index=True)


@pytest.fixture(scope="session")
def bush():
    """Chains of single children, and one family too large to be added up in one step."""
    random = np.random.default_rng(0)
    parents = [-1, 0, 0, *(int(random.integers(max(node - 6, 0), node)) for node in range(3, 50)), *[5] * 70]
    return hierviz.Hierarchy.from_parents(parents, ids=[f"n{node}" for node in range(len(parents))])


@pytest.fixture(scope="session")
def model_output(bush):
    """Scores of some kind with shuffled columns, their labels and their classes. Half the rows have ties."""

    def make(name, dtype=torch.float32, span=0, rows=300):
        kind, random = PARAMETRISATIONS[name], np.random.default_rng(1)
        columns = random.permutation(kind.spans[span].nodes(bush))
        labels = random.choice(bush.leaves, rows)
        on_path, above = np.zeros((rows, len(bush))), labels
        for _ in range(bush.depth):
            on_path[np.arange(rows), above] = 1
            above = bush.parents[above].clip(min=0)
        logits = torch.tensor(5 * on_path[:, columns] - 3 + random.normal(0, 1.5, (rows, len(columns))))
        logits[::2].round_()
        logits[::7, 3] = -torch.inf
        if kind.takes is not Values.LOGITS:
            logits = logits.softmax(1) if kind.takes is Values.DISTRIBUTION else logits.sigmoid()
        return logits.to(dtype).contiguous(), [bush.ids[n] for n in labels], [bush.ids[n] for n in columns]

    return make


@pytest.fixture(scope="session")
def tiers(bush):
    """The leaves in three branches, of which one never answers, and then the inner nodes of two depths."""

    def ids(nodes):
        return tuple(bush.ids[node] for node in nodes)

    leaves = [Branch(f"part {n}", ids(bush.leaves[n::3]), tau) for n, tau in enumerate([0.55, 0.8, NEVER])]
    inner = [np.setdiff1d(bush.levels[depth], bush.leaves) for depth in (4, 2)]
    return (
        Tier("leaves", tuple(leaves)),
        Tier("depth 4", (Branch("depth 4", ids(inner[0]), 0.7),)),
        Tier("depth 2", (Branch("depth 2", ids(inner[1]), 0.97),)),
    )


@pytest.fixture(scope="session")
def policy_of(bush, model_output, tiers):
    """A policy with one of the KINDS of decision, and scores for it."""

    def make(kind, name, *, top_k=None, backwards=False, **options):
        scores, _, classes = model_output(name)
        calibration = scores.topk(top_k) if top_k else scores
        readout = hierviz.infer(bush, calibration, parametrisation=name, classes=classes, **options).readout
        if kind == "expected_value":
            readout = replace(readout, prices=prices_for(readout, kind, COSTS))
        readout = readout if kind == "tiers" else replace(readout, rule=kind)
        decision = {"threshold": 0.61, "tiers": tiers, "expected_recall": 0.41, "expected_value": 0.0}[kind]
        policy = stored(readout, decision, given=tuple(classes[::-1]) if backwards else None)
        return policy, scores.flip(1) if backwards else scores

    return make


@pytest.fixture
def exported(tmp_path):
    """An evaluation's deployment, and the path of its policy."""

    def export(evaluation, correct=0.8):
        deployment = deploy(partition(evaluation), correct)
        deployment.save_policy(tmp_path / "policy.json")
        return deployment, tmp_path / "policy.json"

    return export


@pytest.fixture
def photos(files):
    """The example files, evaluated."""

    def evaluate(scores="logits.npy", parametrisation="flat_softmax", **options):
        options = {"classes": files / "classes.txt", "labels": files / "labels.csv", **options}
        scores = files / scores if isinstance(scores, str) else scores
        return hierviz.evaluate(files / "hierarchy.txt", scores, parametrisation=parametrisation, **options)

    return evaluate
