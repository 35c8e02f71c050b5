"""A split's whole-number labels have one meaning, in whatever order its user did things."""

from itertools import permutations

import numpy as np
import pytest

import hierviz
from hierviz import InputError, InputWarning, Project
from hierviz.training import Recipe, add_features, train

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
FLAT = {"parametrisation": "flat_softmax"}
SHUFFLE = np.random.default_rng(1).permutation(12)


@pytest.fixture
def positions(labels, classes):
    return [classes.index(label) for label in labels]


@pytest.fixture
def shuffled(classes):
    return [classes[place] for place in SHUFFLE]


@pytest.fixture
def start(tmp_path, files, logits, positions):
    def started(classes=None, scores=None, name="new", **options):
        project = Project(tmp_path / name)
        options |= {"classes": classes, "hierarchy": files / "hierarchy.txt"}
        project.add_runs(scores or {"A": logits}, positions, **FLAT | options)
        return project

    return started


@pytest.fixture
def assert_right(files, logits, labels, classes):
    right = hierviz.evaluate(files / "hierarchy.txt", logits, labels, classes=classes, **FLAT).summary()

    def check(project, *runs, assumed=False):
        for run in runs or project.runs:
            found = Project(project.folder).evaluate(run)
            assert found.summary() == pytest.approx(right, abs=1e-6), run
            assert found.order_assumed == assumed, run

    return check


def test_correcting_a_class_list_corrects_the_labels(start, shuffled, classes, assert_right):
    project = start(shuffled)
    with pytest.warns(InputWarning, match="labels of the split 'test' now follow"):
        project.name_columns("a", classes)
    assert_right(project)


def test_so_does_importing_again(start, shuffled, classes, assert_right):
    start(shuffled)
    with pytest.warns(InputWarning, match="A corrects the run"):
        project = start(classes)
    assert list(project.runs) == ["a"]
    assert_right(project)


@pytest.mark.parametrize("name", ["flat_softmax", "ps_softmax"])
def test_so_does_editing_the_lists_file(start, files, logits, shuffled, classes, assert_right, name):
    tree = hierviz.load_hierarchy(files / "hierarchy.txt")
    inner = [] if name == "flat_softmax" else [tree.ids[n] for n in np.flatnonzero(tree.child_counts)]
    scores = {"A": np.pad(logits, ((0, 0), (0, len(inner))))}
    (files / "list.txt").write_text("\n".join([*shuffled, *inner]), "utf-8")
    project = start(files / "list.txt", scores, parametrisation=name)
    (files / "list.txt").write_text("\n".join([*classes, *inner]), "utf-8")
    assert_right(project)


@pytest.mark.parametrize("first_list", [None, "shuffled"])
@pytest.mark.parametrize("labels_again", [False, True])
def test_every_order_of_steps_ends_the_same(
    start, logits, positions, classes, shuffled, assert_right, first_list, labels_again
):
    given = positions if labels_again else None
    steps = {
        "name": lambda project: project.name_columns("a", classes),
        "permuted": lambda project: project.add_runs(
            {"B": logits[:, SHUFFLE]}, given, classes=shuffled, **FLAT
        ),
        "unnamed": lambda project: project.add_runs({"C": logits}, **FLAT),
    }
    for order in permutations(steps):
        project = start(first_list and shuffled, name=" ".join(order))
        for step in order:
            steps[step](project)
        assert_right(project, "a", "b")
        assert_right(project, "c", assumed=True)


@pytest.mark.parametrize("order", list(permutations("ab")))
def test_runs_that_shared_a_wrong_list_are_corrected_in_any_order(
    start, logits, shuffled, classes, assert_right, order
):
    project = start(shuffled, {"A": logits, "B": logits + 1})
    for run in order:
        project.name_columns(run, classes)
        assert_right(project, run)
    assert_right(project)


@pytest.mark.parametrize("titles", ["AB", "BA"])
def test_labels_stay_when_only_one_runs_columns_were_misnamed(
    start, logits, shuffled, classes, assert_right, titles
):
    scores = {"A": logits, "B": logits[:, SHUFFLE]}
    project = start(classes, {title: scores[title] for title in titles})
    project.name_columns("b", shuffled)
    assert_right(project)


def test_it_does_not_matter_which_run_brought_the_labels(start, logits, shuffled, classes, assert_right):
    project = start(shuffled, {"B": logits[:, SHUFFLE]})
    project.add_runs({"A": logits}, classes=classes, **FLAT)
    assert_right(project)


def test_a_later_run_with_a_wrong_list_leaves_the_labels_alone(
    start, logits, shuffled, classes, assert_right
):
    project = start(classes)
    with pytest.warns(InputWarning, match="near chance"):
        project.add_runs({"B": logits}, classes=shuffled, **FLAT)
    assert_right(project, "a")


def test_labels_whose_order_is_assumed_mark_every_run(start, logits, shuffled, classes, assert_right):
    project = start()
    project.add_runs({"B": logits[:, SHUFFLE]}, classes=shuffled, **FLAT)
    assert project.summary()["order_assumed"].all()
    project.update_split("test", classes=classes)
    assert_right(project, "b")
    assert_right(project, "a", assumed=True)


def test_too_few_examples_to_tell_go_with_the_run_that_brought_them(tmp_path, animals):
    project, names = Project(tmp_path), ["owl", "jay", "cat", "dog"]
    project.add_runs(
        {"A": np.eye(4), "B": 2 * np.eye(4)}, range(4), hierarchy=animals, classes=names[::-1], **FLAT
    )
    project.name_columns("a", names)
    project.name_columns("b", names[1:] + names[:1])
    assert project.summary()["leaf_accuracy"].tolist() == [1, 0]


def test_the_labels_keep_their_meaning_when_their_run_goes(start, logits, shuffled, classes, assert_right):
    project = start(classes)
    project.add_runs({"B": logits[:, SHUFFLE]}, classes=shuffled, **FLAT)
    project.remove_run("a")
    assert_right(project)


@pytest.mark.parametrize("order", list(permutations("ab")))
def test_a_project_written_by_hand_has_one_meaning_too(
    files, logits, positions, shuffled, assert_right, order
):
    np.save(files / "positions.npy", positions)
    np.save(files / "b.npy", logits[:, SHUFFLE])
    (files / "b.txt").write_text("\n".join(shuffled), "utf-8")
    runs = {
        "a": 'scores.test = "logits.npy", classes = "classes.txt"',
        "b": 'scores.test = "b.npy", classes = "b.txt"',
    }
    lines = ["format = 1", 'hierarchy.path = "hierarchy.txt"', 'splits.test.labels = "positions.npy"']
    lines += [f'runs.{name} = {{ parametrisation = "flat_softmax", {runs[name]} }}' for name in order]
    (files / "hierviz.toml").write_text("\n".join(lines), "utf-8")
    assert_right(Project(files))


def test_the_same_labels_are_known_in_any_form(start, files, logits, labels, shuffled, classes, assert_right):
    project = start(classes)
    project.add_runs({"Text": logits + 1}, files / "labels.csv", classes=classes, **FLAT)
    project.add_runs({"Own": logits[:, SHUFFLE]}, list(map(shuffled.index, labels)), classes=shuffled, **FLAT)
    assert_right(project)
    with pytest.raises(InputError, match="already has other labels"):
        project.add_runs({"Other": logits + 2}, labels[::-1], classes=classes, **FLAT)


def test_features_give_a_split_its_class_list(start, logits, positions, classes, assert_right):
    project = start()
    add_features(project, {"test": logits, "train": logits + 1}, {"train": positions}, classes=classes)
    assert_right(project, assumed=True)
    head = project.evaluate(train(project, Recipe(epochs=30))[0].name)
    assert (head.order_assumed, head.summary()["AC"] > 0.75) == (False, True)
    with pytest.raises(InputError, match="would change 'A'"):
        add_features(project, {"test": logits}, classes=classes[::-1])


def test_a_class_set_that_came_from_a_wrong_list_goes_with_it(tmp_path, files, logits, labels, classes):
    project, tree = Project(tmp_path / "new"), files / "hierarchy.txt"
    project.add_runs({"A": logits[:, :8]}, labels, hierarchy=tree, classes=classes[4:], **FLAT)
    project.name_columns("a", classes[:8])
    expected = hierviz.evaluate(tree, logits[:, :8], labels, classes=classes[:8], **FLAT)
    assert project.evaluate("a").summary() == expected.summary()


def test_imagenet_ends_right_from_a_shuffled_list_or_from_none(cases, tmp_path):
    folder, order = cases / "imagenet", np.random.default_rng(0).permutation(1000)
    wnids, scores = (
        np.array((folder / "wnids.txt").read_text("utf-8").split()),
        folder / "resnet18_logits.npy",
    )
    for name, first in (("shuffled", wnids[order]), ("none", None)):
        project = Project(tmp_path / name)
        project.add_runs(
            {"A": scores}, folder / "labels.npy", hierarchy=folder / "imagenet_isa.txt", classes=first, **FLAT
        )
        project.name_columns("a", folder / "wnids.txt")
        project.add_runs({"B": np.load(scores)[:, order]}, classes=wnids[order], **FLAT)
        assert project.summary()["AC"].tolist() == pytest.approx([0.847836] * 2, abs=1e-4)
