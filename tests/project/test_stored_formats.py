"""What users have stored must always open. Saved runs and policies have such tests beside their others."""

import shutil
from pathlib import Path

import pytest

import hierviz


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_a_project_of_format_1_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "data", tmp_path / "data")
    project = hierviz.Project(tmp_path / "data" / "project-format-1")
    assert project.summary()["error"].isna().tolist() == [True] * 3
    assert project.tree.names == ("Animal", "Bird", "Cat", "Tawny owl", "Jay")
    for run in ("scores", "saved"):
        evaluation = project.evaluate(run)
        assert evaluation.predict(0.45).tolist() == ["owl", "cat", "bird"]
        assert evaluation.at(0.45)["correct"] == pytest.approx(2 / 3)
        assert evaluation.examples["site"].tolist() == ["north", "north", "south"]
    assert project.evaluate("head").front(0)["confidence"].tolist() == pytest.approx([1, 11 / 12, 9 / 12])
