import numpy as np
import pandas as pd
import pytest
import torch

from hierviz import InputError, InputWarning, Project
from hierviz.io.features import load_features
from hierviz.training import Recipe, add_features, train

CLASSES = ["owl", "jay", "cat", "dog"]


def table(features, labels):
    frame = pd.DataFrame(features, columns=[f"f{n}" for n in range(features.shape[1])])
    return frame.assign(id=[f"photo {n}" for n in range(len(labels))], label=labels)


WRITERS = {
    "x.npz": lambda path, x, y: np.savez(path, features=x, labels=y, classes=["a", "b"]),
    "x.pt": lambda path, x, y: torch.save({"embeddings": torch.from_numpy(x), "labels": y}, path),
    "wide.csv": lambda path, x, y: table(x, y).to_csv(path),
    "wide.parquet": lambda path, x, y: table(x, y).to_parquet(path),
    "lists.parquet": lambda path, x, y: pd.DataFrame({"embedding": list(x), "label": y}).to_parquet(path),
    "x.jsonl": lambda path, x, y: pd.DataFrame({"vector": x.tolist(), "label": y}).to_json(
        path, orient="records", lines=True
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_features_with_their_labels_in_one_file(tmp_path, animals, clusters, name):
    features, labels = clusters(0)
    WRITERS[name](tmp_path / name, features, labels)
    np.testing.assert_allclose(load_features(tmp_path / name, animals).read(0, 80), features, rtol=1e-6)
    project = Project(tmp_path / "p")
    add_features(project, dict.fromkeys(["train", "test"], tmp_path / name), hierarchy=animals)
    assert list(project.splits) == ["test", "train"]
    with pytest.warns(InputWarning, match="training data"):
        assert project.evaluate(train(project, Recipe())[0].name).predict(0).tolist() == labels


def test_a_second_form_of_the_label_is_no_feature(animals, clusters):
    features = load_features(table(*clusters(0)).assign(class_id=np.arange(80) % 4, site="x"), animals)
    assert features.classes == ("f0", "f1", "f2", "f3")
    assert features.warnings == ("These columns are not used as features: 'class_id', 'site'.",)


def test_labels_are_joined_by_id_and_missing_ones_left_out(tmp_path, animals, clusters):
    frame, project = table(*clusters(0)), Project(tmp_path / "p")
    frame[["id", "label"]].iloc[:2:-1].to_csv(tmp_path / "labels.csv", index=False)
    given = [
        dict.fromkeys(["train", "test"], x) for x in (frame.drop(columns="label"), tmp_path / "labels.csv")
    ]
    with pytest.warns(InputWarning, match="Left out 3 rows"):
        add_features(project, *given, hierarchy=animals)
    with pytest.warns(InputWarning, match="Left out 3 rows"):
        assert project.evaluate(train(project, Recipe())[0].name).predict(0).tolist() == clusters(0)[1][3:]


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize("loss", ["flat_softmax", "soft_max_margin"])
@pytest.mark.parametrize("classes", [CLASSES, None])
def test_positions_follow_the_class_list_or_are_marked(tmp_path, animals, clusters, loss, classes):
    project, (features, labels) = Project(tmp_path / "p"), clusters(0)
    given = [dict.fromkeys(["train", "test"], x) for x in (features, np.arange(80) % 4)]
    add_features(project, *given, hierarchy=animals, classes=classes)
    evaluation = project.evaluate(train(project, Recipe(loss))[0].name)
    assert evaluation.order_assumed == (classes is None)
    assert evaluation.summary()["leaf_accuracy"] == 1
    assert (evaluation.predict(0).tolist() == labels) == (classes is not None)


def test_heads_join_the_runs_of_a_split_that_has_scores(project, files):
    before, logits = project.evaluate("logits").summary(), files / "logits.npy"
    with pytest.raises(InputError, match="has other labels"):
        add_features(project, {"test": logits}, {"test": ["lion"] * 300})
    assert add_features(project, {"train": logits, "test": logits}, {"train": files / "labels.csv"}) == [
        "train",
        "test",
    ]
    train(project, Recipe(epochs=30))
    with pytest.warns(InputWarning, match="training data"):
        summary = project.summary("test")
    assert summary["examples"].tolist() == [300, 300]
    assert summary.loc["flat-softmax", "leaf_accuracy"] >= before["leaf_accuracy"] - 0.03
    assert project.evaluate("logits").summary() == before


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x, y: (x[:70], y), "features have 70 rows, but there are 80 labels"),
        (lambda x, y: (x[:, :3], y), "features have 3 columns"),
        (lambda x, y: (x[:, 0], y), "Give a row of numbers"),
        (lambda x, y: (np.where(np.arange(80)[:, None] == 7, np.nan, x), y), "nan in row 7, column 0"),
        (lambda x, y: (x, ["emu"] * 80), "'emu', is not in the hierarchy"),
        (lambda x, y: (x * np.inf, None), "inf in row 0, column 0"),
    ],
)
def test_bad_features_change_nothing(trainable, clusters, change, words):
    before = sorted(trainable.folder.rglob("*")), trainable._folder.manifest()
    features, labels = change(*clusters(0))
    with pytest.raises(InputError, match=words):
        add_features(trainable, {"more": features}, {"more": labels})
    assert (sorted(trainable.folder.rglob("*")), trainable._folder.manifest()) == before


def test_tables_must_have_the_same_columns(tmp_path, animals, clusters):
    frame = table(*clusters(0))
    with pytest.raises(InputError, match="in name or order"):
        add_features(
            Project(tmp_path / "p"), {"train": frame, "test": frame.iloc[:, ::-1]}, hierarchy=animals
        )
    assert not (tmp_path / "p").exists()


def test_features_are_replaced_only_until_a_head_uses_them(trainable, clusters):
    features, labels = clusters(5, 20)
    add_features(trainable, {"test": features}, {"test": labels})
    assert len(trainable.evaluate(train(trainable, Recipe(epochs=1))[0].name)) == 20
    add_features(trainable, {"test": features}, {"test": labels})
    with pytest.raises(InputError, match="has other features"):
        add_features(trainable, {"test": features + 1})


def test_a_limited_project_reads_no_other_files(trainable, files):
    with pytest.raises(InputError, match="outside the folders"):
        add_features(Project(trainable.folder, readable=[]), {"more": files / "logits.npy"})


def test_a_name_that_only_contains_train_is_not_taken_for_training(tmp_path, animals, clusters):
    project, (features, labels) = Project(tmp_path / "p"), clusters(0)
    splits = {"Lab": features, "New strains": features + 1}
    add_features(project, splits, dict.fromkeys(splits, labels), hierarchy=animals)
    with pytest.raises(InputError, match="Say which split to train on"):
        train(project, Recipe(epochs=1))
