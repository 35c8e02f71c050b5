import base64
import io

import numpy as np
import pytest
from PIL import Image

from hierviz import InputError, Project
from hierviz.project.folder import Folder
from hierviz.project.images import PLACEHOLDER, thumbnail


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos" / "owls").mkdir(parents=True)
    for name in ("photos/owls/a.png", "photos/b [1].jpg", "private.png"):
        Image.new("RGB", (200, 100), "red").save(tmp_path / name)
    (tmp_path / "photos" / "notes.png").write_text("no image", "utf-8")
    return Folder.at(tmp_path)


def opened(url):
    return Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))


@pytest.mark.parametrize("entry", ["owls/a.png", "owls\\a.png", "b [1].jpg"])
def test_an_image_is_shrunk(folder, entry):
    assert opened(thumbnail(folder, "photos", entry, 50)).size == (50, 25)


@pytest.mark.parametrize("entry", ["gone.png", "notes.png", "owls", "", "../private.png", "a\0.png"])
def test_anything_else_is_a_placeholder(folder, entry):
    assert thumbnail(folder, "photos", entry, 50) == PLACEHOLDER


def test_only_the_named_folder_is_read(folder):
    assert thumbnail(folder, "photos", str(folder.path / "private.png"), 50) == PLACEHOLDER
    assert thumbnail(folder, None, "private.png", 50) == PLACEHOLDER
    served = Folder.at(folder.path / "photos" / "owls", readable=[])
    assert thumbnail(served, str(folder.path), "private.png", 50) == PLACEHOLDER


def test_a_changed_file_is_read_again_and_deep_greys_are_not_clipped(folder):
    thumbnail(folder, "photos", "owls/a.png", 50)
    ramp = np.tile(np.linspace(1000, 4000, 40).astype(np.uint16), (40, 1))
    Image.fromarray(ramp).save(folder.path / "photos" / "owls" / "a.png")
    greys = np.asarray(opened(thumbnail(folder, "photos", "owls/a.png", 50)).convert("L"))
    assert greys[0, [0, 20, -1]].tolist() == pytest.approx([0, 130, 255], abs=12)


def test_a_project_names_its_folder_of_images(project, folder, files):
    def named():
        return next(iter(project._folder.manifest().splits.values())).images

    project.set_images(folder.path / "photos")
    project.add_runs(files / "top3.jsonl", parametrisation="leaf_probabilities")
    assert named() == "../photos"
    with pytest.raises(InputError, match="There is no folder"):
        project.set_images(folder.path / "private.png")
    with pytest.raises(InputError, match="outside the folders"):
        Project(project.folder, readable=[]).set_images(folder.path)
    project.set_images(None)
    assert named() is None
