import numpy as np
import pytest

from hierviz import InputError
from hierviz.io.scores import load_scores


def write(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"part{number}.csv").write_text(text)
    return folder


def test_any_rows_of_shards_in_natural_order(tmp_path, animals):
    matrix = np.arange(96.0).reshape(24, 4)
    paths = [tmp_path / f"part{number}.npy" for number in range(12)]
    for path, shard in zip(paths, np.split(matrix, 12), strict=True):
        np.save(path, shard)
    for source in (tmp_path, tmp_path / "part*.npy", paths, list(map(str, paths))):
        scores = load_scores(source, animals)
        for start, stop in ((0, 24), (1, 2), (2, 4), (3, 9), (23, 30), (24, 24)):
            assert scores.read(start, stop).tolist() == matrix[start:stop].tolist()


def test_columns_are_aligned_by_name(tmp_path, animals):
    write(tmp_path, "id,label,cat,dog\na,cat,0.75,0.25\n", "dog,cat,label,id\n0.9,0.1,,b\n,,dog,c\n")
    scores = load_scores(tmp_path, animals)
    assert (scores.classes, scores.ids) == (("cat", "dog"), ("a", "b", "c"))
    assert scores.read(0, 2).tolist() == [[0.75, 0.25], [0.1, 0.9]]
    assert (scores.failed.tolist(), scores.labels.missing.tolist()) == ([0, 0, 1], [0, 1, 0])


def test_top_k_shards_mention_different_classes(tmp_path, animals):
    write(tmp_path, "id,class,score\na,owl,0.5\n", "id,class,score\nb,cat,0.75\nb,owl,0.25\n")
    scores = load_scores(tmp_path, animals)
    assert (scores.classes, scores.read(0, 2).tolist()) == (("owl", "cat"), [[0.5, 0], [0.25, 0.75]])


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("0.5,0.5\n", "0.5,0.25,0.25\n", "part0.csv has 2 unnamed columns, but part1.csv has 3"),
        ("cat,dog\n0.5,0.5\n", "0.5,0.5\n", "2 named columns, but part1.csv has 2 unnamed"),
        ("cat,dog\n0.5,0.5\n", "cat,owl\n0.5,0.5\n", "different headers: 'dog', 'owl'"),
        ("id,cat,dog\na,0.5,0.5\n", "cat,dog\n0.5,0.5\n", "example ids, but part1.csv has none"),
        ("label,cat,dog\n0,0.5,0.5\n", "label,cat,dog\ncat,0.5,0.5\n", "integers, but those in part1.csv"),
        ("id,class,score\na,owl,0.5\n", "id,class,score\na,jay,0.5\n", "both list classes for 'a'"),
    ],
)
def test_shards_that_disagree(first, second, message, tmp_path, animals):
    with pytest.raises(InputError, match=message):
        load_scores(write(tmp_path, first, second), animals)
