import json

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

import hierviz
from hierviz import InputError
from hierviz.io.formats.known import SUFFIXES
from hierviz.io.scores import load_scores
from tests.io.scores.conftest import rows

MATRIX = np.arange(24, dtype=np.float32).reshape(6, 4) / 4 + 0.125
LABELS = np.array([0, 1, 2, 3, 0, 1])


@pytest.mark.parametrize(
    "source",
    [
        MATRIX,
        MATRIX.astype(np.float16),
        MATRIX.astype(">f8"),
        MATRIX.astype(np.longdouble),
        np.asfortranarray(MATRIX),
        MATRIX[::-1].copy()[::-1],
        MATRIX.tolist(),
        list(MATRIX),
        list(torch.tensor(MATRIX)),
        [torch.tensor(MATRIX[:4]), MATRIX[4:]],
        torch.tensor(MATRIX, dtype=torch.bfloat16),
        torch.tensor(MATRIX, requires_grad=True),
        pd.DataFrame(MATRIX),
        pd.Series(list(MATRIX)),
        {"logits": MATRIX, "loss": MATRIX[:, 0]},
    ],
)
def test_objects_in_memory(source, animals):
    scores = load_scores(source, animals)
    assert (scores.shape, scores.classes, scores.failed) == ((6, 4), None, None)
    assert rows(scores) == MATRIX.tolist()
    assert scores.read(3, 5).tolist() == MATRIX[3:5].tolist()
    assert scores.read(5, 9).tolist() == MATRIX[5:].tolist()
    assert not scores.read(0, 1).requires_grad
    assert load_scores(scores, animals) is scores


def test_arrays_and_tensors_are_not_copied(animals):
    tensor = torch.tensor(MATRIX, dtype=torch.float16)
    assert load_scores(tensor, animals).read(2, 4).data_ptr() == tensor[2:].data_ptr()
    assert np.shares_memory(load_scores(MATRIX, animals).read(2, 4).numpy(), MATRIX)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (MATRIX[0], r"shape \(4,\)"),
        (MATRIX[None], r"shape \(1, 6, 4\)"),
        (MATRIX[:0], "empty"),
        ([], "empty"),
        (None, "a single value"),
        (MATRIX.astype(str), "text"),
        (MATRIX.astype(complex), "unusual values"),
        ([[1, 2], [3]], "Row 1 has length 1"),
        (torch.eye(3).to_sparse(), "sparse"),
        ("nowhere.npy", "There is no file nowhere.npy"),
    ],
)
def test_what_is_no_matrix(source, message, animals):
    with pytest.raises(InputError, match=message):
        load_scores(source, animals)


SAVERS = {
    "a.npy": lambda path: np.save(path, MATRIX),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(MATRIX)),
    "a.npz": lambda path: np.savez(path, MATRIX),
    "packed.npz": lambda path: np.savez_compressed(path, scores=MATRIX, settings=np.array({})),
    "a.pt": lambda path: torch.save(torch.tensor(MATRIX, requires_grad=True), path),
    "pair.pt": lambda path: torch.save((torch.tensor(MATRIX), torch.tensor(LABELS)), path),
    "old.pth": lambda path: torch.save(torch.tensor(MATRIX), path, _use_new_zipfile_serialization=False),
    "a.safetensors": lambda path: save_file({"x": torch.tensor(MATRIX).bfloat16()}, path),
    "a.parquet": lambda path: pd.DataFrame(MATRIX).to_parquet(path),
    "lists.parquet": lambda path: pd.DataFrame({"logits": list(MATRIX)}).to_parquet(path),
    "a.txt": lambda path: np.savetxt(path, MATRIX),
    "a.csv": lambda path: pd.DataFrame(MATRIX).to_csv(path),
    "a.csv.gz": lambda path: pd.DataFrame(MATRIX).to_csv(path, index=False),
    "a.xlsx": lambda path: pd.DataFrame(MATRIX).to_excel(path),
    "a.json": lambda path: path.write_text(json.dumps(MATRIX.tolist())),
    "columns.json": lambda path: pd.DataFrame(MATRIX).to_json(path),
    "split.json": lambda path: pd.DataFrame(MATRIX).to_json(path, orient="split"),
    "a.jsonl": lambda path: path.write_text("\n".join(json.dumps({"logits": r}) for r in MATRIX.tolist())),
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_kind_of_file(name, tmp_path, animals):
    SAVERS[name](tmp_path / name)
    scores = load_scores(tmp_path / name, animals)
    assert name.endswith(SUFFIXES)
    assert (rows(scores), scores.classes, scores.warnings) == (MATRIX.tolist(), None, ())
    assert scores.read(4, 6).tolist() == MATRIX[4:].tolist()


def test_arrays_beside_the_scores(tmp_path, animals):
    classes, ids = ["owl", "jay", "cat", "dog"], list("abcdef")
    np.savez(tmp_path / "a.npz", features=MATRIX + 1, logits=MATRIX, y=LABELS, ids=ids, classes=classes)
    scores = load_scores(tmp_path / "a.npz", animals)
    assert (rows(scores), scores.reading.key) == (MATRIX.tolist(), "logits")
    assert (scores.classes, scores.ids) == (tuple(classes), tuple(ids))
    assert scores.labels.values.tolist() == LABELS.tolist()


def test_a_key_chooses_among_arrays(tmp_path, animals):
    path = tmp_path / "a.npz"
    np.savez(path, val_logits=MATRIX, val_labels=LABELS, test_logits=MATRIX + 1, test_labels=3 - LABELS)
    with pytest.raises(InputError, match=r"a\.npz: .*'FILE:val_logits'"):
        load_scores(path, animals)
    with pytest.raises(InputError, match="no array 'train'"):
        load_scores(f"{path}:train", animals)
    scores = load_scores(f"{path}:test_logits", animals)
    assert (rows(scores), scores.labels.values.tolist()) == ((MATRIX + 1).tolist(), (3 - LABELS).tolist())


def test_one_hot_labels_beside_scores_are_no_top_classes(animals):
    scores = load_scores({"scores": MATRIX, "labels": np.eye(4, dtype=int)[LABELS]}, animals)
    assert (scores.top_k, scores.labels.values.tolist()) == (False, LABELS.tolist())


@pytest.mark.parametrize(
    ("beside", "message"), [({"labels": LABELS[:5]}, "'labels' has 5"), ({"classes": ["owl"]}, "4 columns")]
)
def test_arrays_that_do_not_fit_the_scores(beside, message, animals):
    with pytest.raises(InputError, match=message):
        load_scores({"scores": MATRIX, **beside}, animals)


@pytest.mark.parametrize("classes", ["wnids.txt", "imagenet_class_index.json"])
def test_real_logits(classes, cases):
    folder = cases / "imagenet"
    evaluation = hierviz.evaluate(
        hierviz.load_hierarchy(folder / "imagenet_fiveai.csv"),
        folder / "resnet18_logits.npy",
        folder / "labels.npy",
        classes=folder / classes,
        parametrisation="flat_softmax",
    )
    assert evaluation.summary()["R@95C"] == pytest.approx(0.742940, abs=1e-4)


def test_real_half_precision_probabilities(cases, animals):
    path = cases / "cifar100" / "probs_float16.npy"
    assert np.array_equal(load_scores(path, animals).read(9000, 10000).numpy(), np.load(path)[9000:])
