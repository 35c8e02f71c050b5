import numpy as np
import pandas as pd
import pytest

from hierviz import Hierarchy, InputError
from hierviz.io.formats import streamed_tables
from hierviz.io.scores import load_scores
from tests.io.scores.conftest import rows

CLASSES = ("owl", "jay", "cat", "dog")
ROWS = [[0.5, 0.25, 0.125, 0.125], [0.1, 0.2, 0.3, 0.4], [0.0, 0.0, 1.0, 0.0]]
BODY = "0.5,0.25,0.125,0.125\n0.1,0.2,0.3,0.4\n0,0,1,0\n"
CLEAN = "id,label,owl,jay,cat,dog\né,owl,0.5,0.25,0.125,0.125\nb,dog,0.1,0.2,0.3,0.4\n007,cat,0,0,1,0\n"


def flat_tree(*leaves):
    return Hierarchy.from_edges(("top", leaf) for leaf in leaves)


def frame(**others):
    return pd.DataFrame(ROWS, columns=CLASSES).assign(**others)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("id,label", "ID,Label"),
        CLEAN.replace("\nb", "\n# a remark\nb"),
        CLEAN.replace("\nb", "\nid,label,owl,jay,cat,dog\nb"),
        "Scores of my model\n\n" + CLEAN,
        "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    ],
)
def test_as_people_save_them(text, load_text):
    scores = load_text(text)
    assert (rows(scores), scores.classes, scores.ids) == (ROWS, CLASSES, ("é", "b", "007"))
    assert scores.labels.values.tolist() == ["owl", "dog", "cat"]


@pytest.mark.parametrize("suffix", [None, "csv", "parquet", "excel", "json"])
def test_other_columns_are_no_classes(suffix, tmp_path, animals):
    source = frame(label=[0, 3, 2], loss=[0.7, 0.9, 0.1], pred=["owl", "dog", "cat"], confidence=0.5, age=3.5)
    source.index = [7, 8, 11]
    if suffix:
        path = tmp_path / f"scores.{suffix.replace('excel', 'xlsx')}"
        getattr(source, f"to_{suffix}")(path, **({"orient": "records"} if suffix == "json" else {}))
        source = path
    scores = load_scores(source, animals)
    assert (rows(scores), scores.classes, scores.ids) == (ROWS, CLASSES, None)
    assert scores.labels.values.tolist() == [0, 3, 2]
    assert "'loss', 'confidence', 'age'" in scores.warnings[0]


@pytest.mark.parametrize("suffix", [None, "csv", "parquet"])
def test_an_index_of_text_gives_ids(suffix, tmp_path, animals):
    source = frame().set_axis(["a", "b", "c"])
    if suffix:
        getattr(source, f"to_{suffix}")(source := tmp_path / f"scores.{suffix}")
    assert load_scores(source, animals).ids == ("a", "b", "c")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("owl,jay,cat,dgo", "'dgo' holds numbers"),
        ("owls,jay,cat,dog", "Did you mean 'owl'"),
        ("prob_owl,prob_jay,prob_cat,prob_dgo", "'prob_dgo'"),
        ("prob_owl,prob_jay,prob_cat,dog", "not named alike"),
        ("ant,bee,fly,gnat", "'ant' holds numbers but names no class"),
        ("n17,n42,n43,n99", "'n17'"),
        ("p_0,p_1,p_2,p_4", "'p_0'"),
    ],
)
def test_a_misspelt_class_is_never_dropped(header, message, load_text):
    with pytest.raises(InputError, match=rf"scores\.csv: .*{message}"):
        load_text(f"{header}\n{BODY}")


@pytest.mark.parametrize("form", ["prob_{}", "{}_score", "P({})", "logits.{}", "pred_prob_{}"])
def test_classes_with_an_affix(form, load_text):
    assert load_text(",".join(map(form.format, CLASSES)) + "\n" + BODY).classes == CLASSES


def test_two_sets_of_columns(load_text):
    text = "logit_cat,logit_dog,prob_cat,prob_dog\n" + BODY
    with pytest.raises(InputError, match="'FILE:prob'"):
        load_text(text)
    assert rows(load_text(text, key=":prob")) == [row[2:] for row in ROWS]


@pytest.mark.parametrize(
    "header",
    ["", "0,1,2,3", "LABEL_0,LABEL_1,LABEL_2,LABEL_3", "logit_0,logit_1,logit_2,logit_3", "V1,V2,V3,V4"],
)
def test_numbered_columns_name_no_class(header, load_text):
    scores = load_text(f"{header}\n{BODY}")
    assert (rows(scores), scores.classes) == (ROWS, None)


def test_numbered_columns_are_put_in_order(animals):
    table = pd.DataFrame([range(12)], columns=[f"prob_{n}" for n in range(12)], dtype=float)
    assert rows(load_scores(table[sorted(table.columns)], animals)) == [list(range(12))]


def test_a_header_of_ids(load_text):
    assert load_text("3,1,0,2\n" + BODY, tree=flat_tree(*"0123")).classes == ("3", "1", "0", "2")
    assert load_text("7,9,4,8\n" + BODY, tree=flat_tree(*"4789")).classes == ("7", "9", "4", "8")
    # The default header of pandas, where 0 is the root's id.
    numbered = Hierarchy.from_edges(("0", leaf) for leaf in "1234")
    assert load_text("0,1,2,3\n" + BODY, tree=numbered).classes is None
    # Nor does it choose four classes of a bigger taxonomy.
    assert load_text("0,1,2,3\n" + BODY, tree=flat_tree(*"012345")).classes is None
    assert load_text("V1,V2,V3,V4\n" + BODY, tree=flat_tree(*"4321")).classes is None
    whole = load_text("0,1,2,3\n" + BODY, tree=Hierarchy.from_edges(("3", leaf) for leaf in "012"))
    assert "read as the ids of nodes" in whole.warnings[0]


def test_a_class_may_be_called_like_a_column(load_text):
    tree = flat_tree("file", "label", "cat", "dog")
    assert load_text("file,label,cat,dog\n" + BODY, tree=tree).classes == ("file", "label", "cat", "dog")
    scores = load_text("file,label,cat,dog\na.jpg,2,0.5,0.5\nb.jpg,3,0.1,0.9\n", tree=tree)
    assert (scores.classes, scores.ids, len(scores.labels)) == (("cat", "dog"), ("a.jpg", "b.jpg"), 2)


def test_a_statistic_that_names_a_node_is_out_of_place_among_ids(load_text):
    tree = flat_tree("n1x", "n2x", "n3x", "n4x").with_names({"n4x": "loss"})
    assert load_text("n1x,n2x,n3x,loss\n" + BODY, tree=tree).classes == ("n1x", "n2x", "n3x")


def test_one_hot_columns_beside_scores_are_no_top_classes(load_text):
    scores = load_text("label_0,label_1,prob_0,prob_1\n1,0,0.75,0.25\n0,1,0.5,0.5\n")
    assert (scores.top_k, rows(scores)) == (False, [[0.75, 0.25], [0.5, 0.5]])


def test_a_row_with_no_scores_has_failed(load_text):
    assert load_text(CLEAN.replace("0.1,0.2,0.3,0.4", ",,,")).failed.tolist() == [False, True, False]


def test_an_empty_row_without_an_id_is_reported(load_text):
    assert "line 3" in load_text("cat,dog\n0.5,0.5\n,\n0.1,0.9\n").warnings[0]


@pytest.mark.parametrize(("last", "failed"), [("1,1,0,0", [False, False, True]), ("0,0,1,0", None)])
def test_a_total_is_reported_and_left_out_if_it_is_one(load_text, last, failed):
    scores = load_text(f"id,owl,jay,cat,dog\na,1,0,0,0\nb,0,1,0,0\nTotal,{last}\n")
    assert scores.warnings == ("Line 4, 'Total', may be a row of sums. If so, remove it.",)
    assert failed == (None if scores.failed is None else scores.failed.tolist())


def test_ids_without_a_header(load_text):
    scores = load_text("a.jpg,0.5,0.5\nb.jpg,0.25,0.75\n")
    assert (scores.ids, rows(scores)) == (("a.jpg", "b.jpg"), [[0.5, 0.5], [0.25, 0.75]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.2,", "O.2,"), "'O.2' in line 3, column 'jay', is not a number"),
        (BODY.replace("0.25", "O.25"), "'O.25' in line 1"),
        (CLEAN.replace("0.4", "0,4"), "Line 3 has 7 cells"),
        (CLEAN.replace("\nb,", "\n,"), "no example id in line 3"),
        ("4,0.5,0.5\n7,0.1,0.9\n9,0.2,0.8\n", "column 1 looks like ids or labels"),
        ("a,cat,0.5\nb,dog,0.1\n", "Add a header"),
        ("owl,jay,cat\n0.5,0.5,oops\n", "'oops' in line 2, column 'cat'"),
        ("owl,jay,\n0.5,0.25,0.25\n", "The column '' holds numbers"),
        ("owl,jay,cat,dog\n", "no rows"),
        ("id,text\na,hello\n", "There are no scores"),
        ("cat;dog\n1,234;0.5\n0.5;1.5\n", "thousands separator"),
    ],
)
def test_faults_are_named(text, message, load_text):
    with pytest.raises(InputError, match=message):
        load_text(text)


@pytest.mark.parametrize("untidy", ["", "# the end\n"])
def test_a_big_table_is_read_as_a_small_one_is(untidy, load_text, monkeypatch):
    names = [f"kind {letter}{other}" for letter in "abcdef" for other in "uvwxyz"]
    values = np.random.default_rng(0).random((250, len(names)))
    table = pd.DataFrame(values, columns=names).assign(id=[f"{n:04}" for n in range(250)], label=3)
    monkeypatch.setattr(streamed_tables, "_BLOCK_CELLS", 1000)
    monkeypatch.setattr(streamed_tables, "_MOST_HELD_BYTES", 1000)
    scores = load_text(table.to_csv(sep=";", decimal=",") + untidy, tree=flat_tree(*names))
    assert (rows(scores), scores.classes, scores.ids) == (values.tolist(), tuple(names), tuple(table["id"]))
    assert scores.labels.values.tolist() == [3] * 250
