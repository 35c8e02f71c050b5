"""Which row has which label, where some of the files have no ids."""

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError
from hierviz.io.records import Labels
from hierviz.matching.rows import Rows, match_rows
from tests.notes import notes

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

CLASSES = ["owl", "jay", "cat", "dog"]
HOW = {"parametrisation": "leaf_probabilities", "classes": CLASSES}


def scores(ids=None):
    return np.eye(4) if ids is None else pd.DataFrame(np.eye(4), columns=CLASSES).assign(id=list(ids))


def labels(ids=None):
    truth = dict(zip("abcd", CLASSES, strict=True))
    return CLASSES if ids is None else pd.DataFrame({"id": list(ids), "label": [truth[one] for one in ids]})


def table(ids=None):
    sites = pd.DataFrame({"site": ["north", "north", "south", "south"]})
    return sites if ids is None else sites.assign(id=list(ids))


@pytest.mark.parametrize(
    ("lacking", "ids"),
    [
        ("scores", (None, "abcd", "acbd")),
        ("labels", ("abcd", None, "acbd")),
        ("examples", ("abcd", "acbd", None)),
    ],
)
def test_a_file_with_no_ids_is_not_paired_through_one_of_two_orders(animals, lacking, ids):
    with pytest.raises(InputError, match=f"The {lacking} have no ids.* row 1 is 'b' in .* and 'c' in"):
        hierviz.evaluate(animals, scores(ids[0]), labels(ids[1]), examples=table(ids[2]), **HOW)


@pytest.mark.parametrize(
    "ids",
    [
        (None, "abcd", "abcd"),
        ("abcd", None, "abcd"),
        ("abcd", "abcd", None),
        (None, None, "acbd"),
        ("abcd", "dcba", "acbd"),
        (None, "dba", "abcd"),
    ],
)
def test_only_one_order_is_possible(animals, ids):
    evaluation = hierviz.evaluate(animals, scores(ids[0]), labels(ids[1]), examples=table(ids[2]), **HOW)
    assert evaluation.summary()["leaf_accuracy"] == 1


def test_labels_follow_the_file_that_they_stand_in(animals):
    in_scores = hierviz.evaluate(animals, scores("abcd").assign(label=CLASSES), examples=table("dcba"), **HOW)
    in_table = hierviz.evaluate(animals, scores("abcd"), examples=labels("dcba"), **HOW)
    assert in_scores.summary()["leaf_accuracy"] == in_table.summary()["leaf_accuracy"] == 1


@pytest.mark.parametrize(
    "given",
    [
        {"scores": scores("abca").assign(label=CLASSES)},
        {"scores": scores("abca"), "labels": labels()},
        {"scores": scores("abca"), "labels": labels("abca")},
        {"scores": scores(), "labels": labels("abca")},
        {"scores": scores(), "labels": labels(), "examples": table("abca")},
    ],
)
def test_repeated_ids_are_reported_once(animals, given):
    evaluation = hierviz.evaluate(animals, **given, **HOW)
    (note,) = notes(evaluation, "repeated_ids")
    assert "1 id is in more than one row: 'a'" in note
    assert len(evaluation) == 4


def test_repeated_ids_are_reported_with_no_labels(animals):
    assert len(notes(hierviz.infer(animals, scores("abca"), **HOW), "repeated_ids")) == 1
    assert hierviz.infer(animals, scores("abcd"), **HOW).warnings == []


def test_only_what_would_fit_is_said_to_look_transposed(animals):
    with pytest.raises(InputError, match=r"2 rows, but there are 4 labels\. Give one label for each row"):
        hierviz.evaluate(animals, scores()[:2], labels(), **HOW)
    with pytest.raises(InputError, match="The features look transposed"):
        match_rows(Rows(np.arange(2), 2, width=4, noun="features"), Labels(np.arange(4)), None)


def test_the_header_of_a_pandas_series_is_named(animals, tmp_path):
    pd.Series([0, 1, 2, 3]).to_csv(tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match=r"5 labels.*Series\.to_csv.*state header=True"):
        hierviz.evaluate(animals, scores(), tmp_path / "labels.csv", **HOW)


def test_one_label_too_many_is_not_always_a_header(animals):
    with pytest.raises(InputError, match=r"5 labels\. Give one label for each row"):
        hierviz.evaluate(animals, scores(), [1, 0, 1, 2, 3], **HOW)
