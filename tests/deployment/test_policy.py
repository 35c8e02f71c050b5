"""A policy must answer as the evaluation that it came from does: to the last bit, on every example."""

import copy
import io
import pickle

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError, InputWarning, load_policy
from hierviz.core.devices import available_devices
from hierviz.core.parametrisations import PARAMETRISATIONS, Values

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
every_parametrisation = pytest.mark.parametrize("name", PARAMETRISATIONS)


def assert_same_answers(policy, evaluation, scores):
    """At the policy's threshold, at both ends, and at and just below confidences that examples have."""
    fronts = evaluation._labelled.fronts
    exact = np.quantile(fronts.confidences[fronts.nodes != 0], [0.1, 0.5, 0.9], method="nearest")
    for threshold in (policy.threshold, 0, 1, *exact, *np.nextafter(exact, 0)):
        moved = copy.copy(policy)
        moved.threshold = float(threshold)
        nodes, confidences = moved(scores)
        assert [policy.tree.ids[node] for node in nodes] == evaluation.predict(threshold).tolist()
        assert torch.equal(confidences, fronts.confidences[fronts.entries_at(threshold)])


def top_k_lists(scores, classes, k):
    kept, places = scores.topk(k)
    rows = zip(places.tolist(), kept.tolist(), strict=True)
    return [{"classes": [classes[place] for place in row], "scores": values} for row, values in rows]


@pytest.fixture
def made(bush, model_output, exported):
    def make(name, dtype=torch.float32, span=0, **options):
        scores, labels, classes = model_output(name, dtype, span)
        evaluation = hierviz.evaluate(
            bush, scores, labels, parametrisation=name, classes=classes, device="cpu", **options
        )
        return load_policy(exported(evaluation)[1]), evaluation, scores

    return make


@every_parametrisation
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_answers_equal_the_evaluations(made, name, dtype):
    assert_same_answers(*made(name, dtype))


@every_parametrisation
def test_with_a_temperature_candidates_and_the_other_width(made, bush, name):
    temperature = 1 if PARAMETRISATIONS[name].takes is Values.PROBABILITIES else 1.7
    # Single children among them tie with their parents.
    candidates = bush.ids[1:40] + bush.ids[60:80]
    policy, evaluation, scores = made(name, span=-1, temperature=temperature, candidates=candidates)
    assert_same_answers(policy, evaluation, scores)
    assert policy.temperature == temperature
    assert set(evaluation.predict(0)) <= {"n0", *policy.candidates} <= {"n0", *candidates}


@every_parametrisation
def test_the_example_that_set_the_threshold_backs_off(made, name):
    policy, evaluation, scores = made(name)
    fronts = evaluation._labelled.fronts
    (entries,) = torch.where(fronts.confidences == policy.threshold)
    assert len(entries) > 0
    nodes, confidences = policy(scores[fronts.examples()[entries]])
    assert (nodes != fronts.nodes[entries]).all()
    assert (confidences > policy.threshold).all()


@every_parametrisation
def test_an_answer_does_not_depend_on_the_batch(made, name):
    policy, _, scores = made(
        name, temperature=1 if PARAMETRISATIONS[name].takes is Values.PROBABILITIES else 0.9
    )
    untouched, whole = scores.clone(), torch.stack(policy(scores))
    for size in (1, 7):
        parts = [torch.stack(policy(batch)) for batch in scores[:42].split(size)]
        assert torch.equal(torch.cat(parts, 1), whole[:, :42])
    assert torch.equal(torch.stack(policy(scores.T.contiguous().T)), whole)
    assert torch.equal(torch.stack(policy(scores.reshape(20, 15, -1))), whole.reshape(2, 20, 15))
    assert torch.equal(torch.stack(policy(scores[3])), whole[:, 3])
    assert torch.stack(policy(scores[:0])).shape == (2, 0)
    with torch.inference_mode(), torch.autocast("cpu"):
        assert torch.equal(torch.stack(policy.half()(scores)), whole)
    assert torch.equal(scores, untouched)


@pytest.mark.parametrize("name", ["leaf_probabilities", "independent_probabilities", "node_probabilities"])
@pytest.mark.parametrize("rows", [40, 300])
def test_full_rows_are_cut_as_the_top_k_lists_were(bush, model_output, exported, name, rows):
    scores, labels, classes = model_output(name, rows=2 * rows)
    scores, labels = scores[1::2], labels[1::2]
    evaluation = hierviz.evaluate(
        bush, top_k_lists(scores, classes, 3), labels, parametrisation=name, classes=classes
    )
    policy = load_policy(exported(evaluation)[1])
    assert (policy.top_k, policy.columns) == (3, tuple(classes))
    assert_same_answers(policy, evaluation, scores)


@pytest.mark.parametrize("name", ["leaf_probabilities", "independent_probabilities"])
def test_classes_that_no_list_named_do_not_change_the_last_bit(bush, model_output, exported, name):
    # Lists are added up in float64, where sums of float32 values would be exact in any order.
    scores, labels, classes = model_output(name, torch.float64)
    scores, labels = scores[1::2], labels[1::2]
    scores[:, ::4] = 0
    lists = top_k_lists(scores, classes, 45)
    evaluation = hierviz.evaluate(bush, lists, labels, parametrisation=name, classes=classes)
    assert_same_answers(load_policy(exported(evaluation)[1]), evaluation, scores)


def test_top_k_lists_of_names_leave_the_order_to_be_given(bush, model_output, exported):
    scores, labels, classes = model_output("leaf_probabilities", rows=80)
    scores, labels = scores[1::2], labels[1::2]
    lists = top_k_lists(scores, classes, 2)
    evaluation = hierviz.evaluate(bush, lists, labels, parametrisation="leaf_probabilities")
    deployment, path = exported(evaluation)
    with pytest.raises(InputError, match=r"don't tell the order.*classes="):
        load_policy(path)(scores)

    policy = load_policy(path, classes=classes)
    answers = [policy.tree.ids[node] for node in policy(scores)[0]]
    assert answers == evaluation.predict(deployment.threshold).tolist()
    unlisted = next(c for c in classes if all(c not in row["classes"] for row in lists))
    node, confidence = policy(torch.eye(len(classes))[classes.index(unlisted)])
    assert (policy.tree.ids[node], confidence) == (unlisted, 1)


def test_with_a_cut_tree_inner_classes_and_repeated_columns(bush, exported):
    classes = [*(bush.ids[leaf] for leaf in bush.leaves[::3]), "n5", "n2", bush.ids[bush.leaves[0]]]
    random = np.random.default_rng(0)
    labels = random.integers(len(classes), size=200)
    scores = torch.tensor(4 * np.eye(len(classes))[labels] + random.normal(size=(200, len(classes)))).float()
    evaluation = hierviz.evaluate(bush, scores, labels, parametrisation="flat_softmax", classes=classes)
    policy = load_policy(exported(evaluation)[1])
    assert policy.tree.ids == evaluation.tree.ids != bush.ids
    assert policy.tree.inner_classes == evaluation.tree.inner_classes != ()
    assert_same_answers(policy, evaluation, scores)


def test_with_columns_outside_a_projects_class_set(project, files, exported):
    project.set_class_set(["barn owl", "snowy owl", "raven", "lion", "lynx"])
    evaluation = project.evaluate("logits")
    policy = load_policy(exported(evaluation)[1])
    assert (len(policy.columns), len(policy.tree.leaves)) == (12, 5)
    assert_same_answers(policy, evaluation, np.load(files / "logits.npy"))


def test_columns_can_come_in_another_order(made, tmp_path):
    policy, _, scores = made("conditional_softmax")
    path, columns = tmp_path / "policy.json", policy.columns
    backwards = load_policy(path, classes=columns[::-1])
    assert torch.equal(torch.stack(backwards(scores.flip(1))), torch.stack(policy(scores)))
    for classes, message in (
        (columns[1:], "lack 1 of the policy's 119 columns"),
        ((*columns, columns[0]), "no further column"),
        (("unicorn", *columns[1:]), "'unicorn', is not in the hierarchy"),
        ("classes.txt", "no file classes.txt"),
    ):
        with pytest.raises(InputError, match=message):
            load_policy(path, classes=classes)


@pytest.mark.parametrize(("shape", "width"), [((4, 118), 118), ((119, 4), 4), ((0, 3), 3), ((), 0)])
def test_a_wrong_width_is_a_clear_error(made, shape, width):
    with pytest.raises(InputError, match=f"have {width} columns, but the policy takes 119"):
        made("multilabel")[0](torch.zeros(shape))


def test_arrays_are_taken_too_and_other_things_are_explained(made):
    policy, _, scores = made("flat_softmax")
    assert torch.equal(policy(scores.numpy()[::-1])[1], policy(scores)[1].flip(0))
    for other in ({"logits": scores}, "scores.npy", [[1, 2], [3]]):
        with pytest.raises(InputError, match="not a matrix of numbers"):
            policy(other)


def assert_exports(policy, scores):
    program = torch.export.export(policy, (scores[:5],), dynamic_shapes=[{0: torch.export.Dim("batch")}])
    torch.export.save(program, file := io.BytesIO())
    file.seek(0)
    module = torch.export.load(file).module()
    for batch in (scores, scores[:1]):
        assert torch.equal(torch.stack(module(batch)), torch.stack(policy(batch)))


@every_parametrisation
def test_it_passes_torch_export_for_any_batch_size(made, bush, name):
    policy, _, scores = made(name, candidates=bush.ids[1:60] if name == "ps_softmax" else None)
    assert_exports(policy, scores)


def test_a_top_k_policy_with_another_order_passes_torch_export(photos, files, exported):
    _, path = exported(photos("top3.jsonl", "leaf_probabilities"))
    policy = load_policy(path, classes=load_policy(path).columns[::-1])
    assert_exports(policy, torch.tensor(np.load(files / "logits.npy")).softmax(1).flip(1))


def test_it_goes_behind_a_model_and_to_other_processes(made):
    policy, _, scores = made("ps_softmax")
    model = torch.nn.Sequential(torch.nn.Identity(), policy)
    assert model.state_dict() == {}
    for other in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        answers = other(scores.clone().requires_grad_())
        assert torch.equal(torch.stack(answers), torch.stack(policy(scores)))


@every_parametrisation
def test_every_tensor_follows_it_to_another_device(made, name):
    # The meta device has no data, so any step that would wait for a GPU's values fails there.
    policy, _, scores = made(name)
    nodes, confidences = policy.to("meta")(scores.to("meta"))
    assert (nodes.is_meta, confidences.is_meta, nodes.shape) == (True, True, (300,))
    assert not any(torch.is_tensor(value) for part in policy.modules() for value in vars(part).values())


@pytest.mark.gpu
@pytest.mark.skipif(available_devices() == ["cpu"], reason="no GPU")
@every_parametrisation
def test_on_a_gpu_it_answers_as_an_evaluation_there_does(bush, model_output, exported, name):
    device, (scores, labels, classes) = available_devices()[0], model_output(name)
    evaluation = hierviz.evaluate(bush, scores, labels, parametrisation=name, classes=classes, device=device)
    deployment, path = exported(evaluation)
    policy = load_policy(path).to(device)
    nodes, confidences = policy(scores.to(device))
    assert nodes.device.type == confidences.device.type == ("cuda" if device == "cuda" else "cpu")
    answers = [policy.tree.ids[node] for node in nodes.tolist()]
    assert answers == evaluation.predict(deployment.threshold).tolist()


def test_none_is_exported_while_the_order_is_assumed(photos, exported, tmp_path):
    with pytest.raises(InputError, match="order of the columns is only assumed"):
        exported(photos(classes=None))
    assert not (tmp_path / "policy.json").exists()


def test_it_is_the_same_whatever_became_of_the_scores(photos, files, exported):
    scores = np.load(files / "logits.npy")
    evaluation = photos(scores)
    before = exported(evaluation)[1].read_bytes()
    scores *= 2
    assert exported(evaluation)[1].read_bytes() == before


def test_lists_of_several_lengths_get_a_warning(photos, files, exported):
    scores = torch.tensor(np.load(files / "logits.npy")).softmax(1)
    classes = (files / "classes.txt").read_text("utf-8").splitlines()
    lists = top_k_lists(scores[:100], classes, 2) + top_k_lists(scores[100:], classes, 4)
    with pytest.warns(InputWarning, match="from 2 to 4 classes"):
        _, path = exported(photos(lists, "leaf_probabilities"))
    assert "keeps the top 4" in load_policy(path).evidence["warnings"][-1]


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@every_parametrisation
def test_a_trace_gives_the_same_answers_at_another_batch_size(made, name):
    policy, _, scores = made(name)
    traced = torch.jit.trace(policy, scores[:7])
    assert all(map(torch.equal, traced(scores), policy(scores)))
