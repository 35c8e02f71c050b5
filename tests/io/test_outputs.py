"""Outputs, labels and class lists as other programs write them, and stating how they are read."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hierviz import Hierarchy, InputError, evaluate, infer, read_as
from hierviz.io.formats import streamed_tables
from hierviz.io.scores import load_scores

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

SAMPLES = Path(__file__).parents[1] / "data" / "readings"
LEAVES, NODES = "leaf_probabilities", "node_probabilities"
# The scores, the labels, the class list, the parametrisation, a figure and its value.
OUTPUTS = {
    "bioclip-class-column": ("scores.csv", "labels.csv", None, LEAVES, "AC", 1),
    "birdnet-class-list": ("scores.csv", "labels.txt", "classes.txt", LEAVES, "AC", 0.625),
    "birdnet-table": ("scores.csv", "labels.csv", None, LEAVES, "leaf_accuracy", 1),
    "celltypist-sigmoid": (
        "scores.csv",
        "labels.csv",
        None,
        "independent_probabilities",
        "leaf_accuracy",
        0.75,
    ),
    "fasttext-lines": ("scores.txt", "labels.txt", None, LEAVES, "leaf_accuracy", 0.75),
    "id-with-tree-numbers": ("scores.csv", None, None, LEAVES, "AC", 1),
    "inner-class-leaf-accuracy": ("scores.csv", "labels.csv", None, LEAVES, "leaf_accuracy", 0.5),
    "obs-column": ("scores.csv", None, None, LEAVES, "leaf_accuracy", 0.75),
    "one-based-class-table": ("scores.csv", "labels.txt", "classes.csv", LEAVES, "leaf_accuracy", 0.75),
    "qiime-output": ("taxonomy.tsv", "labels.csv", None, NODES, "AC", 0.75),
    "r-dotted-names": ("scores.csv", "labels.csv", None, LEAVES, "leaf_accuracy", 0.75),
    "r-x-prefix": ("scores.csv", None, None, LEAVES, "leaf_accuracy", 0.75),
    "rank-confidence-columns": ("asv.tsv", "labels.csv", None, NODES, "AC", 5 / 6),
    "results-under-a-key": ("scores.json", "labels.csv", None, LEAVES, "leaf_accuracy", 0.75),
    "rounded-probabilities": ("scores.csv", None, None, LEAVES, "AC", 1),
    "sintax-output": ("scores.tsv", "labels.csv", None, NODES, "AC", 2 / 3),
    "tidymodels-pred": ("scores.csv", None, None, LEAVES, "leaf_accuracy", 0.75),
    "two-label-columns": ("scores.csv", "labels.csv", None, "flat_softmax", "leaf_accuracy", 1),
    "two-level-parents": ("s2.csv", None, None, LEAVES, "AC", 1),
}
GUESSED = {"r-x-prefix", "two-label-columns"}
CLASSES = ["owl", "jay", "cat", "dog"]
P = np.eye(4) * 0.6 + 0.1


def files_of(name):
    scores, labels, classes, *_ = OUTPUTS[name]
    files = {"scores": scores, "labels": labels, "classes": classes}
    return {"hierarchy": next((SAMPLES / name).glob("tree.*"))} | {
        k: SAMPLES / name / v for k, v in files.items() if v
    }


def evaluated(name, files):
    return evaluate(files.pop("hierarchy"), parametrisation=OUTPUTS[name][3], **files)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def accuracy(animals):
    def of(scores=P, labels=CLASSES, classes=CLASSES):
        return evaluate(animals, scores, labels, classes=classes, parametrisation=LEAVES).summary()[
            "leaf_accuracy"
        ]

    return of


@pytest.mark.parametrize("name", OUTPUTS)
def test_samples_give_their_figures_and_the_same_once_stated(name):
    found, (figure, value) = evaluated(name, files_of(name)), OUTPUTS[name][4:]
    assert found.summary()[figure] == pytest.approx(value)
    assert ("guessed" in [condition.code for condition in found.conditions]) == (name in GUESSED)
    stated = evaluated(
        name, {k: read_as(v, **found.readings[k].settings()) for k, v in files_of(name).items()}
    )
    assert (stated.summary()["AC"], stated.ids, stated.conditions) == (found.summary()["AC"], found.ids, ())
    assert {reading.grade for reading in stated.readings.values()} == {"stated"}


def test_a_line_is_never_matched_by_its_genus():
    with pytest.raises(InputError, match=r"'Tyto alba \(Scopoli, 1769\)', is not in the hierarchy"):
        evaluated(
            "birdnet-class-list",
            files_of("birdnet-class-list") | {"classes": SAMPLES / "birdnet-class-list/auth.txt"},
        )


def test_a_lineage_has_the_fronts_of_its_long_table_and_no_match_stays_at_the_root():
    folder = SAMPLES / "sintax-output"
    ours, long = (
        infer(folder / "tree.txt", folder / name, parametrisation=NODES)
        for name in ("scores.tsv", "long.csv")
    )
    assert all(ours.front(row).equals(long.front(row)) for row in (0, 1))
    assert (ours.front(2)["name"].tolist(), ours.warnings) == (["d:Bac"], [])


def test_unassigned_stays_at_the_root():
    folder = SAMPLES / "qiime-output"
    assert infer(folder / "tree.txt", folder / "un.tsv", parametrisation=NODES).predict(0)[1] == "k__B"


@pytest.mark.parametrize(
    "text",
    [
        "a\tanimal(100);bird(90);owl(60);\nb\tanimal(100);bird(70);bird_unclassified(70);\n",
        "a\tk:animal(1.00),c:bird(0.90),s:owl(0.60)\t+\nb\tk:animal(1.00),c:bird(0.70)\t+\n",
        '"","tax.Class","tax.Species","boot.Class","boot.Species"\n"a","bird","owl",90,60\n"b","bird",NA,70,31\n',
    ],
    ids=["mothur", "SINTAX", "DADA2"],
)
def test_a_confidence_at_each_rank(saved, animals, text):
    found = infer(animals, saved(text), parametrisation=NODES)
    fronts = [dict(found.front(row)[["name", "confidence"]].to_numpy()[1:]) for row in (0, 1)]
    assert (found.ids, fronts) == (("a", "b"), [{"bird": 0.9, "owl": 0.6}, {"bird": 0.7}])


def test_a_lineage_that_leaves_the_tree_is_refused(saved, animals):
    with pytest.raises(InputError, match=r"line 1 leaves the hierarchy at 'bird;cat'"):
        load_scores(saved("a\tbird(90);cat(60);\n"), animals)


def test_seurat_and_azimuth(saved, animals):
    header = ",predicted.id,prediction.score.owl,prediction.score.jay,prediction.score.max\n"
    wide = load_scores(saved(header + "AAC,owl,0.75,0.25,0.75\n"), animals)
    assert (wide.classes, wide.ids, wide.reading.prefix) == (("owl", "jay"), ("AAC",), "prediction.score.")
    best = load_scores(
        saved("id,predicted.type,predicted.type.score,mapping.score\na,owl,0.75,0.5\n"), animals
    )
    assert (best.classes, best.read(0, 1).tolist(), best.reading.grade) == (("owl",), [[0.75]], "evident")


def test_the_segments_of_a_recording_can_be_examples(saved, animals):
    path = saved("Start (s),Scientific name,Confidence,File\n0,owl,0.5,a.wav\n3,jay,0.25,a.wav\n")
    assert "may be several" in load_scores(path, animals).reading.guesses[0]
    assert load_scores(read_as(path, id=["File", "Start (s)"]), animals).ids == ("a.wav 0", "a.wav 3")


def test_roles_and_a_prefix_can_be_stated(saved, accuracy):
    rows = "".join(f"{n},{name},0.9,{name},0.1\n" for n, name in enumerate(CLASSES))
    path = saved("clip,said,sure,was,noise\n" + rows)
    assert accuracy(read_as(path, id="clip", prediction="said", score="sure", label="was"), None) == 1
    frame = pd.DataFrame(P[:, ::-1], columns=[f"like {name}!" for name in CLASSES[::-1]])
    with pytest.raises(InputError, match="state a `prefix`"):
        accuracy(frame)
    assert accuracy(read_as(frame, prefix="like ", suffix="!")) == 1


@pytest.mark.parametrize("labels", [[1, 2, 3, -100], "label\n1\n2\n3\n-100\n", "label\n1\n2\n3\nunsure\n"])
def test_labels_from_one_and_a_value_for_none(saved, animals, labels):
    source = read_as(saved(labels) if isinstance(labels, str) else labels, first=1, missing=[-100, "unsure"])
    found = evaluate(animals, P, source, classes=CLASSES, parametrisation=LEAVES)
    assert (len(found), found.summary()["leaf_accuracy"]) == (3, 1)


def test_labels_follow_a_class_list_from_one_as_a_guess_until_the_last_class_shows_it(animals):
    classes = dict(enumerate(CLASSES, 1))
    for labels, is_guess in (([1, 2, 3, 3], True), ([1, 2, 3, 4], False), ([0, 1, 2, 3], False)):
        found = evaluate(animals, P, labels, classes=classes, parametrisation=LEAVES)
        assert (found.summary()["leaf_accuracy"], bool(found.conditions)) == (
            0.75 if is_guess else 1,
            is_guess,
        )


def test_unknown_labels_go_to_their_nearest_ancestor_as_unseen():
    tree = Hierarchy.from_paths(
        ["Aves > Bubo > Bubo bubo", "Aves > Bubo > Bubo major", "Aves > Pica > Pica pica"]
    )
    labels, options = (
        ["Bubo bubo", "Bubo novus", "Aves;Corvus;corax"],
        {"parametrisation": LEAVES, "classes": ["Bubo bubo", "Bubo major", "Pica pica"]},
    )
    scores = [[0.5, 0.4, 0.1]] * 3
    with pytest.raises(InputError, match="unknown='ancestor'"):
        evaluate(tree, scores, labels, **options)
    found = evaluate(tree, scores, read_as(labels, unknown="ancestor"), **options)
    assert [found.at(threshold)["correct"] for threshold in (0, 0.6, 0.95)] == pytest.approx(
        [1 / 3, 2 / 3, 1]
    )
    assert "'Bubo novus → Bubo'" in found.warnings[0]


@pytest.mark.parametrize(
    "labels", [[["owl", "cat"]] * 4, ["owl;cat"] * 4, "__label__owl __label__cat hello\n" * 4]
)
def test_two_labels_for_one_example(saved, accuracy, labels):
    with pytest.raises(InputError, match="Each example has one label"):
        accuracy(labels=saved(labels) if isinstance(labels, str) else labels)


def test_a_yolo_file_as_the_class_list(saved, accuracy):
    for names in ("\n  0: owl\n  1: jay\n  2: cat\n  3: dog", "[owl, jay, cat, dog]"):
        assert accuracy(classes=saved(f"path: data\nnc: 4\nnames: {names}\n", "data.yaml")) == 1


class TestLevels:
    TREE = Hierarchy.from_paths(["a > x", "a > y", "b > b", "c"])
    LEVELS = (
        np.array([[0.75, 0.25, 0], [0, 0.625, 0.375]]),
        np.array([[0, 0.25, 0.5, 0.25], [0.375, 0.625, 0, 0]]),
    )

    def test_with_the_classes_of_each(self):
        found = infer(
            self.TREE,
            list(self.LEVELS),
            classes=[["a", "b", "c"], ["", "b", "x", "y"]],
            parametrisation=NODES,
        )
        assert found.predict(0.6).tolist() == ["a", "b > b"]

    def test_without_classes(self):
        with pytest.raises(InputError, match="a matrix for each level"):
            infer(self.TREE, list(self.LEVELS), parametrisation=NODES)

    def test_in_files(self, saved, animals):
        paths = [saved("bird,cat,dog\n0.75,0.25,0\n", "1.csv"), saved("owl,jay\n0.5,0.25\n", "2.csv")]
        assert infer(animals, read_as(paths, format="levels"), parametrisation=NODES).predict(0.6) == ["bird"]


class TestFrames:
    FRAME = pd.DataFrame(P, columns=CLASSES).assign(id=range(4))
    LABELS = pd.DataFrame({"id": range(4), "label": CLASSES})

    @pytest.mark.parametrize("form", ["parquet", "csv", "json"])
    def test_evenly_spaced_ids_in_the_index(self, tmp_path, accuracy, form):
        for part in (0, 1):
            frame = self.FRAME[part::2].set_index("id")
            getattr(frame, f"to_{form}")(
                tmp_path / f"{part}.{form}", **({"orient": "split"} if form == "json" else {})
            )
        assert accuracy(tmp_path, self.LABELS) == 1

    def test_an_index_that_is_no_ids_changes_nothing(self, saved, animals):
        path = saved(self.FRAME[CLASSES].set_axis([9, 4, 7, 2]).to_csv())
        found = evaluate(animals, path, self.LABELS, parametrisation=LEAVES)
        assert (found.summary()["leaf_accuracy"], found.conditions) == (1, ())

    @pytest.mark.parametrize(
        "column",
        [
            pa.array(
                [{"type": 1, "size": None, "indices": None, "values": row} for row in P.tolist()],
                pa.struct(
                    {
                        "type": pa.int8(),
                        "size": pa.int32(),
                        "indices": pa.list_(pa.int32()),
                        "values": pa.list_(pa.float64()),
                    }
                ),
            ),
            pa.FixedShapeTensorArray.from_numpy_ndarray(P),
            pa.array(
                [list(zip(CLASSES, row, strict=True)) for row in P.tolist()],
                pa.map_(pa.string(), pa.float64()),
            ),
        ],
        ids=["Spark vector", "tensor", "map"],
    )
    def test_arrow_columns_in_partitions_with_an_empty_part(self, tmp_path, accuracy, column):
        table = pa.table({"id": range(4), "probability": column})
        for folder, rows in (("site=a", table[2:]), ("site=b", table[:0]), ("site=c", table[:2])):
            (tmp_path / folder).mkdir()
            pq.write_table(rows, tmp_path / folder / "part-0.parquet")
        assert accuracy(tmp_path, self.LABELS) == 1


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_large_text_streams(saved, monkeypatch, name):
    monkeypatch.setattr(streamed_tables, "_BLOCK_CELLS", 5000)
    monkeypatch.setattr(streamed_tables, "_MOST_HELD_BYTES", 1000)
    monkeypatch.setattr("hierviz.io.text._CHUNK_CHARACTERS", 50_000)
    tree, values = (
        Hierarchy.from_edges(("top", f"c{n}x") for n in range(50)),
        np.random.default_rng(0).random((12_000, 50)),
    )
    lines = (json.dumps({"scores": row}) + "\n" for row in values.tolist())
    path = saved(
        "".join(lines)
        if name == "a.jsonl"
        else pd.DataFrame(values, columns=tree.ids[1:]).to_csv(index=False),
        name,
    )
    load_scores(saved("c0x,c1x\n0.5,0.5\n", "first.csv"), tree)
    tracemalloc.start()
    scores = load_scores(path, tree)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(scores.read(0, len(values)).numpy(), values)
    assert peak < values.nbytes / 2


@pytest.mark.parametrize("row", [1, 2500])
def test_a_blank_row_is_reported_wherever_it_is(saved, animals, row):
    lines = ["owl,jay", *["0.5,0.5"] * 3000]
    lines.insert(row + 1, "")
    assert f"the first on line {row + 2}" in load_scores(saved("\n".join(lines)), animals).warnings[0]


@pytest.mark.parametrize(("ours", "theirs"), [("video_id", "video_id"), ("id", "fname"), ("key", "id")])
def test_ids_under_another_name_are_joined_as_a_guess(saved, animals, ours, theirs):
    ids = ["v1", "v2", "v3", "v4"]
    scores = saved(pd.DataFrame(P, columns=CLASSES).assign(**{ours: ids}).to_csv(index=False))
    labels = saved(pd.DataFrame({theirs: ids, "label": CLASSES})[::-1].to_csv(index=False), "b.csv")
    found = evaluate(animals, scores, labels, parametrisation=LEAVES)
    assert (found.summary()["leaf_accuracy"], len(found.conditions)) == (1, 1)
    stored = [
        read_as(path, **found.readings[kind].settings())
        for kind, path in (("scores", scores), ("labels", labels))
    ]
    assert evaluate(animals, *stored, parametrisation=LEAVES).summary()["leaf_accuracy"] == 1
    stated = evaluate(animals, read_as(scores, id=ours), read_as(labels, id=theirs), parametrisation=LEAVES)
    assert (stated.summary()["leaf_accuracy"], stated.conditions) == (1, ())


def test_an_id_column_that_a_reading_passes_over_is_noted(animals):
    labels = read_as(TestFrames.LABELS, id="")
    warnings = evaluate(animals, TestFrames.FRAME, labels, parametrisation=LEAVES).warnings
    assert any("column 'id' was not used" in warning for warning in warnings)


@pytest.mark.parametrize(("text", "right"), [("owl e1\nowl e2\ncat e3\ndog e4\n", 0.75), ("0 1 2 2\n", 0.75)])
def test_labels_set_apart_by_spaces(saved, accuracy, text, right):
    assert accuracy(labels=saved(text, "labels.txt")) == right


@pytest.mark.parametrize("settings", [{"score": ""}, {"ranks": "id", "score": "probs"}])
def test_top_classes_need_both_roles(animals, settings):
    rows = [{"id": "a", "class": "owl", "score": 0.5, "probs": [0.5, 0.5]}]
    with pytest.raises(InputError, match="`score`"):
        load_scores(read_as(rows, format="top-k", **settings), animals)
