"""What every reader does alike with the source that it is given."""

import numpy as np
import pandas as pd
import pytest

from hierviz import InputError, load_hierarchy, read_as
from hierviz.io.allowed import load_allowed
from hierviz.io.answers import load_answers
from hierviz.io.class_lists import load_classes
from hierviz.io.examples import load_examples
from hierviz.io.features import load_features
from hierviz.io.kept_columns import load_kept_columns
from hierviz.io.scores import load_scores
from hierviz.io.text import read_json

USUAL, WANTED = ["owl", "jay"], ["cat", "dog"]


@pytest.fixture(params=["dict", "npz"])
def held(request, tmp_path):
    def held(**arrays):
        if request.param == "dict":
            return arrays
        np.savez(tmp_path / "arrays.npz", **arrays)
        return tmp_path / "arrays.npz"

    return held


def test_the_array_that_is_stated_to_hold_the_answers_is_read(held, animals):
    given = read_as(held(prediction=USUAL, second_try=WANTED, label=["dog", "owl"]), label="second_try")
    read = load_answers(given, animals)
    assert read.answers.values.tolist() == WANTED
    assert read.labels.values.tolist() == ["dog", "owl"]


@pytest.mark.parametrize(("load", "usual"), [(load_scores, "logits"), (load_features, "features")])
def test_the_array_that_is_stated_to_hold_the_numbers_is_read(held, animals, load, usual):
    arrays = held(**{usual: np.zeros((2, 4)), "averaged": np.ones((2, 4))})
    assert load(read_as(arrays, score="averaged"), animals).read(0, 2).tolist() == [[1] * 4] * 2
    with pytest.raises(InputError, match="There is no array 'average'"):
        load(read_as(arrays, score="average"), animals)


def test_the_array_that_is_stated_to_hold_the_classes_is_read(tmp_path, animals):
    np.savez(tmp_path / "lists.npz", classes=USUAL, local=WANTED)
    given = read_as(tmp_path / "lists.npz", name="local")
    assert list(load_classes(given, animals).names) == WANTED
    assert [list(one.names) for one in load_allowed(given, animals, None).values()] == [WANTED]


def test_a_path_may_begin_with_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "tree.csv").write_text("parent,child\nbird,owl\nbird,jay\n", encoding="utf-8")
    (tmp_path / "names.json").write_text('{"owl": "Owl", "jay": "Jay"}', encoding="utf-8")
    assert load_hierarchy("~/tree.csv", names="~/names.json").names == ("bird", "Owl", "Jay")
    assert read_json("~/names.json") == {"owl": "Owl", "jay": "Jay"}


def test_a_hierarchy_in_memory_is_told_how_to_become_a_tree():
    edges = pd.DataFrame({"parent": ["bird", "bird"], "child": USUAL})
    for given in (edges, read_as(edges, parent="parent")):
        with pytest.raises(InputError, match=r"is a DataFrame\. Give a file's path, or .*from_edges"):
            load_hierarchy(given)


def test_names_in_memory_are_a_mapping(tmp_path):
    (tmp_path / "tree.csv").write_text("parent,child\nbird,owl\nbird,jay\n", encoding="utf-8")
    names = read_as({"owl": "Owl", "jay": "Jay"})
    assert load_hierarchy(tmp_path / "tree.csv", names=names).names == ("bird", "Owl", "Jay")
    with pytest.raises(InputError, match="The names are a list"):
        load_hierarchy(tmp_path / "tree.csv", names=["Owl", "Jay"])


@pytest.mark.parametrize("name", ["sequence", "camera"])
def test_the_header_of_a_single_column_of_examples_needs_no_remark(tmp_path, animals, name):
    path = tmp_path / "examples.csv"
    path.write_text(f"{name}\n5000\n5000\n5001\n5001\n", encoding="utf-8")
    for read in (load_examples(path, animals), load_kept_columns(path, animals, None)):
        assert list(read.table[name]) == ["5000", "5000", "5001", "5001"]
        assert read.warnings == ()
