"""Policy files: those of format 1 must load for ever, and a damaged one must never give answers."""

import json
from dataclasses import replace
from math import exp
from pathlib import Path

import pytest
import torch

import hierviz
from hierviz import InputError, InputWarning, load_policy
from hierviz.core.costs import Price, Prices
from hierviz.core.tiers import Branch, Tier
from hierviz.deployment import deploy, partition
from hierviz.deployment.policy_file import as_json, from_document

# Never write these again: they stand for the files that users have deployed.
STORED = Path(__file__).parents[1] / "data" / "policy-format-1.json"
STORED_TOP_K = STORED.with_name("policy-format-1-top-k.json")
ODD_VALUES = [None, True, -1, 2, 0.25, 10**400, float("nan"), "", "owl", [], [7], {}]


def stored(path=STORED):
    return json.loads(path.read_text("utf-8"))


READOUT = from_document(stored())[0]
PRICES = Prices((Price(("owl", "jay", "dog", "cat", "eel"), 3, 2), Price(("bird",), 1, 2)), 0.5)
TIERS = (
    Tier("species", (Branch("owls", ("owl",), 0.9), Branch("others", ("jay", "rook"), 1.0))),
    Tier("class", (Branch("class", ("bird",), 0.6),)),
)


def written(decision, **changes):
    return json.loads(as_json(replace(READOUT, **changes), decision, {"promise": "none"}))


def with_branch(**changes):
    document = written(TIERS)
    document["tiers"][1]["branches"][0] |= changes
    return document


def answers(policy, scores):
    nodes, confidences = policy(torch.tensor(scores))
    return [policy.tree.ids[node] for node in nodes], confidences.tolist()


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "p.json").write_text(text, "utf-8")
        return load_policy(tmp_path / "p.json")

    return write_and_load


def test_format_1_gives_the_answers_worked_out_on_paper():
    policy, big = load_policy(STORED), exp(6 / 1.32)
    assert policy.columns == ("dog", "owl", "cat", "jay", "rook", "eel")
    assert (policy.threshold, policy.evidence["target"]) == (0.7352612614631653, 0.9)
    rows = [[0.0, 6, 0, 0, 0, 0], [0, 6, 0, 6, 0, 0], [0, 0, 0, 0, 6, 0], [6, 0, 6, 0, 0, 0]]
    # The rook is not a candidate.
    assert answers(policy, rows) == (
        ["owl", "bird", "bird", "animal"],
        pytest.approx([big / (big + 5), (2 * big + 1) / (2 * big + 4), (big + 2) / (big + 5), 1]),
    )
    tree = policy.tree
    assert [tree.index(name) for name in ("Strix", "geai des chênes")] == [4, 5]
    assert tree.ranks[:3] == ("kingdom", "class", "species")


def test_format_1_with_a_top_k_cut():
    # The three birds of the last row would pass 0.547 together, but only two are kept.
    rows = [[0.1, 0.6, 0, 0.3, 0, 0], [0.1, 0.4, 0, 0.3, 0.2, 0], [0.1, 0.26, 0.1, 0.25, 0.24, 0.05]]
    assert answers(load_policy(STORED_TOP_K), rows) == (
        ["owl", "bird", "animal"],
        pytest.approx([0.6, 0.7, 1]),
    )


def test_a_new_file_adds_the_rule_to_the_fields_of_format_1(photos):
    deployment = deploy(partition(photos()))
    document = json.loads(deployment.policy_json(run="vit"))
    assert list(document) == ["hierviz_policy", "rule", *list(stored())[1:]]
    assert (document["hierviz_policy"], document["rule"]) == (2, "threshold")
    assert document["threshold"] == deployment.threshold
    assert document["evidence"] == {**deployment.evidence(), "source": {"run": "vit"}}
    assert document["evidence"]["held_out"]["interval"] == list(deployment.interval)
    assert document["evidence"]["calibration"]["examples"] == 150


def test_ids_of_any_kind_come_back_as_they_were(exported):
    leaves = ["007", "7", "=1+1", "NA", 'a "b"\\', "鶴", "Owl", "owl"]
    tree = hierviz.Hierarchy.from_edges((f"group, {place % 2}", leaf) for place, leaf in enumerate(leaves))
    scores = 9 * torch.eye(8).repeat(6, 1)
    evaluation = hierviz.evaluate(tree, scores, leaves * 6, parametrisation="flat_softmax", classes=leaves)
    policy = load_policy(exported(evaluation)[1])
    assert policy.tree.ids == tree.ids
    assert answers(policy, scores[:8].tolist())[0] == leaves


def test_a_formatter_does_no_harm(load):
    text = json.dumps(stored(), indent=4, sort_keys=True, ensure_ascii=False).replace(": 1.0,", ": 1,")
    assert load("\ufeff" + text).evidence == stored()["evidence"]


def test_an_edit_is_refused_until_the_guarantee_is_given_up(load):
    edited = stored() | {"threshold": 0.5}
    with pytest.raises(InputError, match=r"p\.json: The policy is damaged or was edited.*`checksum`"):
        load(edited)
    del edited["checksum"]
    with pytest.warns(InputWarning, match="carries no guarantee"):
        policy = load(edited)
    assert (policy.threshold, policy.evidence) == (0.5, {})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty"),
        (STORED.read_text("utf-8")[:900], "JSON is broken at line 7"),
        ([1, 2], "not a policy"),
        ({"threshold": 0.5}, "not a policy"),
        ({"hierviz_policy": 3}, "has format 3.*Upgrade hierviz"),
        ({key: value for key, value in stored().items() if key != "threshold"}, "lacks `threshold`"),
        (stored() | {"threshold": 1.5}, "damaged. The threshold is '1.5'"),
        (stored() | {"threshold": "0.7"}, "`threshold` can't be '0.7'"),
        (stored() | {"bias": 1}, "unknown field 'bias'"),
        (stored() | {"columns": ["yeti"]}, "`columns` has 'yeti', which is not in the tree"),
        (stored() | {"rule": "expected_recall"}, "damaged. Format 1 has no `rule`"),
        (written(0.5) | {"rule": "majority"}, "damaged. No policy can hold the rule 'majority'"),
        (written(0.5) | {"threshold": None}, "damaged. `threshold` is null with"),
        (written(0.0, rule="expected_value", prices=PRICES) | {"prices": True}, "It must be a table"),
        (written(0.0, rule="expected_value", prices=PRICES) | {"threshold": 0.5}, "`threshold` is null with"),
        (written(TIERS) | {"threshold": 0.5}, "damaged. With `tiers`, `threshold` and `candidates` must"),
        (written(TIERS) | {"rule": "expected_recall"}, "damaged. Tiers can't go with the rule"),
        (written(TIERS) | {"tiers": []}, "damaged. `tiers` needs at least one tier"),
        (written(TIERS) | {"tiers": [{"name": "a", "branches": []}]}, "each tier at least one branch"),
        (with_branch(nodes=["yeti"]), "damaged. `tiers` has 'yeti', which is not in the tree"),
        (with_branch(nodes=["bird", "owl"]), "damaged. `tiers` has 'owl' more than once"),
        (with_branch(nodes=["animal"]), "damaged. `tiers` has the root"),
        (with_branch(nodes=[]), "damaged. The branch 'class' has no nodes"),
        (with_branch(threshold=1.5), "damaged. The threshold of 'class' is '1.5'"),
        (with_branch(target=0.9), "damaged.*unknown field `target`"),
        (with_branch(threshold=0.5), "doesn't match its checksum"),
        (stored() | {"columns": stored()["columns"][::-1]}, "doesn't match its checksum"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_damage_is_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_policy_that_could_not_be_loaded_is_not_written():
    with pytest.raises(InputError, match=r"No policy can hold the rule 'majority'.*expected_recall"):
        written(0.5, rule="majority")
    with pytest.raises(InputError, match="more than once"):
        written(TIERS + TIERS)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.json: There is no such file"):
        load_policy(tmp_path / "gone.json")


def damaged(value):
    """Copies with one value replaced or removed, anywhere but inside the evidence."""
    yield from (odd for odd in ODD_VALUES if odd != value)
    if isinstance(value, list) and value:
        yield value[1:]
        yield from ([*value[:-1], other] for other in damaged(value[-1]))
    elif isinstance(value, dict) and "promise" not in value:
        for key in value:
            yield {name: kept for name, kept in value.items() if name != key}
            yield from (value | {key: other} for other in damaged(value[key]))


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize(
    "whole",
    [stored(), stored(STORED_TOP_K), written(TIERS)],
    ids=["full", "top-k", "tiers"],
)
def test_any_one_change_is_refused_and_none_crashes_without_the_checksum(load, whole):
    fields, refused = dict(whole), 0
    checksum = {"checksum": fields.pop("checksum")}
    for document in damaged(fields):
        with pytest.raises(InputError):
            load(document | checksum if isinstance(document, dict) else json.dumps(document))
        try:
            policy = load(json.dumps(document))
            nodes, _ = policy(torch.eye(len(policy.columns or "?")))
            assert 0 <= nodes.min() <= nodes.max() < len(policy.tree)
        except InputError:
            refused += 1
    assert refused > 200
