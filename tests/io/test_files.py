import pytest

from hierviz import InputError
from hierviz.io.formats.files import expand, split_key


def touch(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).touch()
    return folder


def test_a_folder_gives_its_data_files_in_natural_order(tmp_path):
    touch(tmp_path, "part10.npy", "Part2.npy", "part1.npy", "README.md", ".hidden.npy", "_SUCCESS")
    assert [path.name for path in expand(tmp_path)] == ["part1.npy", "Part2.npy", "part10.npy"]


def test_a_glob_with_a_key_in_a_folder_with_brackets(tmp_path):
    folder = touch(tmp_path / "run[1]", "a.npz", "b.npz", "c.csv")
    assert expand(f"{folder}/*.npz:logits") == [folder / "a.npz", folder / "b.npz"]
    assert split_key(f"{folder}/*.npz:logits")[1] == "logits"


def test_a_colon_in_the_name_of_a_file_is_no_key(tmp_path):
    path = touch(tmp_path, "at 12:30.npy") / "at 12:30.npy"
    assert split_key(path) == (path, None)


@pytest.mark.parametrize(
    ("names", "source", "message"),
    [
        ([], "", "has no file that ends in"),
        (["a.npy", "b.npy", "c.csv"], "", r"several kinds.*\*\.npy"),
        ([], "*.npy", "No file matches"),
        ([], "a.npy", "There is no file"),
    ],
)
def test_paths_that_stand_for_nothing_clear(names, source, message, tmp_path):
    with pytest.raises(InputError, match=message):
        expand(touch(tmp_path, *names) / source)
