import pandas as pd
import pytest

from hierviz import InputError
from hierviz.io.output import WRITERS, check_not_an_input, replacing


def test_a_file_is_replaced_only_by_a_whole_one(tmp_path):
    path = tmp_path / "out.txt"
    path.write_bytes(b"old")

    def write_half():
        with replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    with replacing(path) as file:
        file.write(b"new")
        assert path.read_bytes() == b"old"
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("gone/out.txt", "can't be written")])
def test_a_place_that_takes_no_file(tmp_path, name, message):
    with pytest.raises(InputError, match=message), replacing(tmp_path / name):
        pass


def test_a_shard_counts_as_an_input(tmp_path):
    (tmp_path / "part1.csv").touch()
    check_not_an_input(tmp_path / "out.txt", [None, tmp_path / "part*.csv"])
    with pytest.raises(InputError, match="is one of the inputs"):
        check_not_an_input(tmp_path / "part1.csv", [None, tmp_path / "part*.csv"])


@pytest.mark.parametrize("suffix", WRITERS)
def test_batches_become_one_table_with_exact_values(tmp_path, suffix):
    table = pd.DataFrame({"id": ["=1", "é,\n", "007"], "confidence": [1 / 3, None, 1 - 2**-53]})
    path = tmp_path / f"out{suffix}"
    with replacing(path) as file:
        WRITERS[suffix]([table[:1], table[1:2], table[2:]], file)
    read = pd.read_csv(path) if suffix == ".csv" else pd.read_parquet(path)
    pd.testing.assert_frame_equal(read, table, check_exact=True)
