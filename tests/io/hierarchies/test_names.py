import numpy as np
import pytest

from hierviz.core.class_set import ClassSet
from hierviz.errors import InputError

TREE = "n0,n1\nn0,n2\n"
NAMES = ("n0", "barn owl, white", "jay")


@pytest.fixture
def names_file(tmp_path):
    def write(text):
        path = tmp_path / "names.txt"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "n1 barn owl, white\nn2 jay\nn9 not in the tree\n",
        "n1: barn owl, white\nn2: jay\n",
        "n1\tbarn owl, white\nn2\tjay\n",
        'id,name\nn1,"barn owl, white"\nn2,jay\n',
        "index;wnid;kind;name\n0;n1;x;barn owl, white\n1;n2;y;jay\n",
        "barn owl, white\tn1\njay\tn2\n",
        '{"n1": "barn owl, white", "n2": "jay"}',
        '{"barn owl, white": "n1", "jay": "n2"}',
        '{"0": ["n1", "barn owl, white"], "1": ["n2", "jay"]}',
        '[{"id": "n1", "name": "barn owl, white"}, {"id": "n2", "name": "jay"}]',
    ],
)
def test_ways_of_giving_names(load, names_file, text):
    tree = load(TREE, names=names_file(text))
    assert (tree.names, tree.ids, tree.warnings) == (NAMES, ("n0", "n1", "n2"), ())


@pytest.mark.parametrize(
    "text",
    [
        "0 owl\n1 jay\n",
        '["owl", "jay"]',
        "{0: 'owl', 1: 'jay'}",
        '{"id2label": {"0": "owl", "1": "jay"}}',
        "owl 0\njay 1\n",
    ],
)
def test_names_for_numbered_nodes(load, names_file, text):
    assert load("2 0\n2 1\n", names=names_file(text)).names == ("2", "owl", "jay")


def test_every_name_may_have_a_comma(load, names_file):
    assert load(TREE, names=names_file("n1 owl, Tyto\nn2 jay, Garrulus\n")).names[1] == "owl, Tyto"


def test_a_mapping_may_have_numbers_as_keys(load):
    assert load("2 0\n2 1\n", names={0: "owl", 1: "jay"}).names == ("2", "owl", "jay")


def test_steps_of_paths_can_be_named(load):
    assert load("n0/n1\nn0/n2\n", names={"n1": "owl", "n2": "jay"}).names == ("n0", "owl", "jay")


def test_leaves_that_are_left_out_are_counted(load):
    assert load(TREE, names={"n1": "owl"}).warnings == ("The names leave out 1 leaf: 'n2'.",)


def test_leaves_that_are_cut_away_need_no_names(load):
    tree = load("n0,n1\nn0,n2\nn0,n3\nn0,n4\n", names={"n1": "owl", "n2": "jay"})
    assert ClassSet(tree, np.array([1, 2])).tree.warnings == ()
    assert ClassSet(tree, np.array([1, 3])).tree.warnings == ("The names leave out 1 leaf: 'n3'.",)


@pytest.mark.parametrize("text", ["x1 owl\nx2 jay\n", "bird\nowl\njay\n"])
def test_names_that_match_nothing(load, names_file, text):
    with pytest.raises(InputError, match=r"^names\.txt: None of the names.*'n1', 'n2'"):
        load(TREE, names=names_file(text))


@pytest.mark.parametrize(("second", "root"), [("n1 0", ()), ("n1 -1", ("root",))])
def test_darknet_names_go_by_line(load, names_file, second, root):
    tree = load(f"n0 -1\n{second}\nn2 0\n", names=names_file("bird\nbarn owl\njay\n"))
    assert tree.names == (*root, "bird", "barn owl", "jay")


def test_darknet_names_must_be_as_many_as_the_lines(load, names_file):
    with pytest.raises(InputError, match="There are 2 names"):
        load("n0 -1\nn1 0\nn2 0\n", names=names_file("owl\njay\n"))
