import pytest

from hierviz import Hierarchy, InputError, siblings_together


def test_information_counts_leaves(animals):
    assert animals.ids == ("animal", "bird", "cat", "dog", "owl", "jay")
    assert animals.information.tolist() == [0, 1, 2, 2, 2, 2]
    assert animals.heights.tolist() == [2, 1, 0, 0, 0, 0]
    assert animals.describe() == "6 nodes, 4 leaves, depth 2"


def test_edges_may_come_in_any_order_and_ids_become_text():
    tree = Hierarchy.from_edges([(2, 3), (1, 2), (2, 4.0)])
    assert tree.ids == ("1", "3", "2", "4")
    assert tree.path(tree.index(4)) == "1 > 2 > 4"


def test_several_top_nodes_get_a_root_whose_id_is_free():
    tree = Hierarchy.from_parents({"root": None, "stem": None, "tip": "stem"})
    assert tree.ids == ("(root)", "root", "stem", "tip")


def test_a_cycle_is_shown():
    with pytest.raises(InputError, match="cycle") as error:
        Hierarchy.from_edges([("top", "x"), ("ant", "bee"), ("bee", "cow"), ("cow", "ant")])
    assert all(node in str(error.value) for node in ("ant", "bee", "cow"))


@pytest.mark.parametrize(("choice", "parent"), [("first", "r"), ("deepest", "b")])
def test_a_node_with_several_parents_keeps_one(choice, parent):
    tree = Hierarchy.from_edges([("r", "x"), ("r", "a"), ("a", "b"), ("b", "x")], several_parents=choice)
    assert tree.ids[tree.parents[tree.index("x")]] == parent
    assert "'x'" in tree.warnings[0]


def test_a_repeated_name_is_two_nodes_and_needs_its_path():
    tree = Hierarchy.from_paths(["bird/crane", "bird/owl", "machine/crane", "machine/pump"])
    assert tree.index("bird > crane") != tree.index("machine/crane")
    with pytest.raises(InputError, match=r"bird > crane.*machine > crane"):
        tree.index("crane")


def test_a_cut_keeps_ancestors_and_counts_inner_classes(animals):
    cut = animals.cut_to([animals.index(name) for name in ("bird", "owl", "cat")])
    assert dict(zip(cut.ids, cut.sizes.tolist(), strict=True)) == {"animal": 3, "bird": 2, "cat": 1, "owl": 1}


def test_siblings_together_goes_parent_by_parent():
    tree = Hierarchy.from_edges([("r", "a"), ("a", "a1"), ("r", "b"), ("b", "b1"), ("a", "a2")])
    assert siblings_together(tree) == ["a", "b", "a1", "a2", "b1"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Hierarchy.from_edges([]), "empty"),
        (lambda: Hierarchy.from_edges(["ab"]), "pair"),
        (lambda: Hierarchy.from_edges([("a", float("nan"))]), "id is nan"),
        (lambda: Hierarchy.from_parents([-1, 5]), "parent of node 1 is 5"),
        (lambda: Hierarchy.from_parents([-1, 0], ids=["a", "a"]), "same id: 'a'"),
        (lambda: Hierarchy.from_parents(range(-1, 600)), "500"),
    ],
)
def test_bad_trees_name_their_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()
