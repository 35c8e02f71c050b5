"""Input that a machine with 24 GB couldn't evaluate is refused before it is read."""

import numpy as np
import pytest

from hierviz import InputError, evaluate, infer
from hierviz.io.labels import load_labels
from hierviz.io.scores import load_scores

TOO_MANY = r"50,000,001 rows, and the limit is 50,000,000, since .* memory\. Evaluate a random sample"


def rows(count):
    """They take no memory."""
    return np.broadcast_to(np.float32(0), (count, 4))


def test_scores_are_taken_up_to_the_limit(animals):
    assert len(load_scores(rows(50_000_000), animals)) == 50_000_000
    with pytest.raises(InputError, match=TOO_MANY):
        evaluate(animals, rows(50_000_001), "not read.npy", parametrisation="flat_softmax")


def test_the_limit_is_on_all_shards_together(animals):
    with pytest.raises(InputError, match=TOO_MANY):
        infer(animals, [rows(25_000_000), rows(25_000_001)], parametrisation="flat_softmax")


def test_a_table_of_text_has_a_lower_limit(animals, tmp_path, monkeypatch):
    monkeypatch.setattr("hierviz.io.formats.sheets.MAX_LINES", 1500)
    (tmp_path / "labels.csv").write_text("label\n" + "owl\n" * 1499)
    assert len(load_labels(tmp_path / "labels.csv", animals)) == 1499
    (tmp_path / "labels.csv").write_text("label\n" + "owl\n" * 1500)
    with pytest.raises(InputError, match=r"labels\.csv.* more than 1,500 lines, .* Save it as Parquet"):
        load_labels(tmp_path / "labels.csv", animals)
