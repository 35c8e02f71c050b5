"""Allowed classes, pooling and ensembles travel in the policy, which then answers as the evaluation did."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz import InputError, InputWarning
from hierviz.cli.main import main
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.deployment import Costs, deploy, deploy_for_costs, partition
from tests.deployment.conftest import predicted
from tests.field import BY_SITE, LISTS, TREE, Field, classes_of

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
FIELD = Field.of(400)
SITES = FIELD.table["site"].tolist()
MEMBERS = ("flat_softmax", "deep_rtc", "independent_probabilities")
SCORES = [FIELD.scores(name, dtype=torch.float32) for name in MEMBERS]
POOLED = {"pool_by": "sequence"}


def mean_of_members(**options):
    return hierviz.ensemble(
        FIELD.evaluate(name, one, **options) for name, one in zip(MEMBERS, SCORES, strict=True)
    )


def policy_for(run, correct=0.9):
    return deploy(partition(run), correct).policy()


def ids(nodes):
    return [TREE.ids[node] for node in nodes.reshape(-1)]


@pytest.mark.parametrize("name", PARAMETRISATIONS)
def test_the_module_answers_as_the_evaluation_at_each_site(name):
    scores = FIELD.scores(name, dtype=torch.float32)
    run = FIELD.evaluate(name, scores, **BY_SITE)
    policy = policy_for(run, 0.97)
    expected = run.predict(policy.threshold).tolist()
    assert ids(policy(scores, site=SITES)[0]) == expected
    assert len(set(expected)) > 3
    assert ids(policy(scores[7], site=SITES[7])[0]) == expected[7:8]
    index = torch.tensor([policy.sites.index(site) for site in SITES])
    assert ids(policy(scores, site_index=index)[0]) == expected
    assert (policy.allowed_by, policy.sites) == ("site", tuple(sorted(LISTS)))


def test_one_list_needs_no_site():
    run = FIELD.evaluate(scores=SCORES[0], allowed=["bird", "fox"])
    policy = policy_for(run, 0.6)
    assert ids(policy(SCORES[0])[0]) == predicted(policy, SCORES[0])["node"].tolist()
    assert ids(policy(SCORES[0])[0]) == run.predict(policy.threshold).tolist()


@pytest.mark.parametrize("kind", ["threshold", "answered", "tiers", "recall", "costs", "temperature"])
@pytest.mark.parametrize("options", [BY_SITE, POOLED, BY_SITE | POOLED], ids=["sites", "pooled", "both"])
@pytest.mark.parametrize("is_ensemble", [False, True])
def test_predict_gives_the_held_out_answers(kind, options, is_ensemble, tmp_path):
    run = mean_of_members(**options) if is_ensemble else FIELD.evaluate(scores=SCORES[0], **options)
    parts = partition(run, fit_temperature=kind == "temperature" and not is_ensemble)
    deployment = {
        "threshold": lambda: deploy(parts, 0.98),
        "temperature": lambda: deploy(parts, 0.97),
        "answered": lambda: deploy(parts, 0.85, among="answered"),
        "tiers": lambda: deploy(parts, targets={"leaves": 0.85, "depth 1": 0.8}),
        "recall": lambda: deploy(parts.with_rule("expected_recall"), 0.98),
        "costs": lambda: deploy_for_costs(parts, Costs(value={"leaves": 3, "*": 1}, cost=9)),
    }[kind]()
    deployment.save_policy(tmp_path / "policy.json")
    policy = hierviz.load_policy(tmp_path / "policy.json")
    found = predicted(policy, SCORES if is_ensemble else SCORES[0], examples=FIELD.table, ranks=True)
    assert found["id"].tolist() == list(run.ids)
    assert found["site"].tolist() == run.examples["site"].tolist()
    held_out = found.set_index("id").loc[list(parts.held_out.ids), "node"]
    assert held_out.tolist() == deployment.held_out_answers().tolist()
    assert held_out.nunique() > 3


def test_an_ensembles_policy_takes_a_list_in_any_order_of_columns(tmp_path):
    run = mean_of_members()
    deploy(partition(run), 0.99).save_policy(tmp_path / "policy.json")
    classes = [classes_of(MEMBERS[0])[::-1], None, None]
    policy = hierviz.load_policy(tmp_path / "policy.json", classes=classes)
    assert policy.columns is None
    assert policy.members[0] == tuple(classes[0])
    nodes, p = policy([SCORES[0].flip(1), *SCORES[1:]])
    assert ids(nodes) == run.predict(policy.threshold).tolist()
    assert p[0] in run.front(0)["confidence"].tolist()


def test_a_top_k_member_is_cut_before_it_is_masked():
    p = FIELD.scores("leaf_probabilities")
    run = hierviz.ensemble(
        [FIELD.evaluate("leaf_probabilities", p.topk(2), **BY_SITE), FIELD.evaluate(**BY_SITE)]
    )
    policy, scores = policy_for(run, 0.98), FIELD.scores("flat_softmax")
    expected = run.predict(policy.threshold).tolist()
    assert ids(policy([p, scores], site=SITES)[0]) == expected
    assert predicted(policy, [p.topk(2), scores], examples=FIELD.table)["node"].tolist() == expected


def test_members_are_joined_by_id():
    run = mean_of_members(**POOLED)
    policy = policy_for(run, 0.98)
    tables = [
        pd.DataFrame(one.numpy(), columns=classes_of(name)).assign(id=FIELD.table["id"])
        for name, one in zip(MEMBERS, SCORES, strict=True)
    ]
    found = predicted(policy, [tables[0], tables[1][::-1], tables[2]], examples=FIELD.table[::-1])
    assert found["node"].tolist() == run.predict(policy.threshold).tolist()
    with pytest.raises(InputError, match="Member 2 has other examples"):
        predicted(policy, [tables[0], tables[1][1:], tables[2]], examples=FIELD.table)


def test_a_member_with_no_ids_is_in_the_order_of_the_table():
    run = mean_of_members()
    policy = policy_for(run, 0.99)
    named = pd.DataFrame(SCORES[1].numpy(), columns=classes_of(MEMBERS[1])).assign(id=FIELD.table["id"])
    found = predicted(policy, [SCORES[0], named[::-1], SCORES[2]], examples=FIELD.table)
    assert found["node"].tolist() == run.predict(policy.threshold).tolist()
    with pytest.warns(InputWarning, match="Only one of members 1 and 2 has ids"):
        predicted(policy, [SCORES[0], named[::-1], SCORES[2]])


def test_the_module_says_that_it_does_not_pool():
    policy = policy_for(FIELD.evaluate(**POOLED))
    with pytest.warns(InputWarning, match="pooled by 'sequence', and the module answers each row"):
        assert len(policy(SCORES[0])[0]) == len(SITES)
    with pytest.raises(InputError, match="pooled by 'sequence'"):
        policy.onnx_bytes()


def test_a_row_with_nan_is_left_out_of_its_group(tmp_path):
    policy, scores = policy_for(FIELD.evaluate(**POOLED)), SCORES[0][:3].clone()
    scores[1:, 0] = torch.nan
    with pytest.warns(InputWarning, match="Pooled without 2 rows with NaN"):
        found = predicted(policy, scores, examples={"sequence": ["a", "a", "b"]})
    table = pd.DataFrame(scores.numpy(), columns=classes_of(MEMBERS[0])).assign(id=list("xyz"))
    table.loc[1:, classes_of(MEMBERS[0])] = np.nan
    table.to_csv(tmp_path / "scores.csv", index=False)
    with (
        pytest.warns(InputWarning, match="Pooled without 2 rows"),
        pytest.warns(InputWarning, match="Left 1 group"),
    ):
        predicted(policy, tmp_path / "scores.csv", examples={"id": list("xyz"), "sequence": ["a", "a", "b"]})
    alone = predicted(policy, scores[:1], examples={"sequence": ["a"]})
    assert found[:1].equals(alone)
    assert found.loc[1, "node"] == "life"
    assert np.isnan(found.loc[1, "confidence"])


def test_an_unusable_row_or_site_gets_no_answer():
    policy, scores = policy_for(mean_of_members(**BY_SITE)), [one[:5].clone() for one in SCORES]
    scores[0][0, 0], scores[2][1, 0] = torch.nan, 7
    nodes, p = policy(scores, site_index=torch.tensor([0, 0, 3, -1, 0]))
    assert nodes[:4].tolist() == [0] * 4
    assert p.isnan().tolist() == [True] * 4 + [False]
    with pytest.raises(InputError, match="Member 3: Row 1 of the scores has 7"):
        predicted(policy, scores, examples=FIELD.table[:5])


def test_bad_calls_name_the_cause():
    plain, sited, mean = (
        policy_for(run) for run in (FIELD.evaluate(), FIELD.evaluate(**BY_SITE), mean_of_members())
    )
    for call, message in [
        (lambda: sited(SCORES[0]), "allows classes by 'site'"),
        (lambda: sited(SCORES[0], site="west"), "no list of allowed classes for 'west'"),
        (
            lambda: sited(SCORES[0], site=torch.zeros(len(SITES), dtype=int)),
            "no list of allowed classes for '0'",
        ),
        (lambda: sited(SCORES[0], site=SITES[1:]), "one site for all rows, or one for each"),
        (lambda: plain(SCORES[0], site="north"), "Leave `site` out"),
        (lambda: mean(SCORES[0]), "ensemble of 3 models"),
        (lambda: mean([SCORES[1], SCORES[0], SCORES[2]]), "columns, but the policy takes"),
        (lambda: mean([SCORES[0][1:], *SCORES[1:]]), "different numbers of rows"),
        (lambda: predicted(mean, SCORES[:2]), "ensemble of 3 models"),
        (lambda: predicted(mean, [SCORES[1], SCORES[0], SCORES[2]]), "columns, but the policy takes"),
        (lambda: predicted(sited, SCORES[0]), "each row's 'site'.*--examples"),
        (lambda: predicted(sited, SCORES[0], examples=FIELD.table[["id"]]), "no column 'site'"),
        (lambda: predicted(sited, SCORES[0], examples=FIELD.table.replace("coast", "west")), "for 'west'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"allowed": {"by": "site", "lists": {"north": []}}}, "`allowed` can't be empty"),
        ({"allowed": {"by": "site", "lists": {"north": ["yeti"]}}}, "'yeti', which is not in the tree"),
        ({"allowed": {"by": None, "lists": {"north": ["fox"]}}}, "`allowed` needs a list"),
        ({"hierviz_policy": 1}, "Format 1 has no"),
    ],
)
def test_a_damaged_file_is_refused(change, message, tmp_path):
    document = json.loads(deploy(partition(FIELD.evaluate(**BY_SITE))).policy_json())
    (tmp_path / "policy.json").write_text(json.dumps(document | change))
    with pytest.raises(InputError, match=message):
        hierviz.load_policy(tmp_path / "policy.json")


def test_exports_take_each_member_and_the_site(onnx_in_this_process):
    onnxruntime = pytest.importorskip("onnxruntime")
    policy = policy_for(mean_of_members(**BY_SITE), 0.99)
    index = torch.tensor([policy.sites.index(site) for site in SITES])
    nodes, p = policy(SCORES, site_index=index)

    batch = {0: torch.export.Dim("batch")}
    shapes = {"scores": [batch] * 3, "site_index": batch}
    program = torch.export.export(
        policy, ([one[:5] for one in SCORES],), {"site_index": index[:5]}, dynamic_shapes=shapes
    )
    assert program.module()(SCORES, site_index=index)[1].equal(p)

    session = onnxruntime.InferenceSession(policy.onnx_bytes())
    assert json.loads(session.get_modelmeta().custom_metadata_map["sites"]) == list(policy.sites)
    fed = {f"scores_{number}": one.numpy() for number, one in enumerate(SCORES, 1)}
    found, confidences = session.run(None, fed | {"site_index": index.numpy()})
    assert found.tolist() == nodes.tolist()
    assert confidences == pytest.approx(p.numpy(), abs=1e-5)


def test_the_command_gives_the_evaluations_answers(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    run = mean_of_members(**BY_SITE, **POOLED)
    deployment = deploy(partition(run), 0.98)
    deployment.save_policy("policy.json")
    FIELD.table.to_csv("frames.csv", index=False)
    for number, scores in enumerate(SCORES):
        np.save(f"{number}.npy", scores.numpy())
    assert main(["predict", "policy.json", "0.npy", "1.npy", "2.npy", "--examples", "frames.csv"]) == 0
    found = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert found["node"].tolist() == run.predict(deployment.threshold).tolist()
    assert main(["predict", "policy.json", "0.npy", "--examples", "frames.csv"]) != 0
    assert "for 3 models, but got 1 file of scores" in capfd.readouterr().err


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_the_policy_runs_on_a_gpu():
    policy = policy_for(mean_of_members(**BY_SITE))
    expected = policy(SCORES, site=SITES)[1]
    found = policy.to("cuda")([one.cuda() for one in SCORES], site=SITES)[1]
    assert found.is_cuda
    assert ((found.cpu() - expected).abs() < 1e-5).float().mean() > 0.99
