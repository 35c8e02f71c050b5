import doctest
import re

import matplotlib.pyplot as plt
import pytest

from docs.tutorials.follow import Tutorial
from hierviz.project.locations import app_folder
from tests.tex import assert_fits

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture
def follow(tmp_path, monkeypatch, open_page):
    """In an empty folder. Each step must print what the page shows. `open_page` then has its project."""

    def run(name, alarms=()):
        (folder := tmp_path / name).mkdir()
        monkeypatch.chdir(folder)
        tutorial = Tutorial(name)
        steps = tutorial.follow()
        for step in steps:
            is_shown = doctest.OutputChecker().check_output(step.shown, step.printed, LOOSELY)
            assert is_shown, f"{step.code}\nprinted\n{step.printed}"
        failed = [(step.code.strip(), step.status) for step in steps if step.status]
        assert failed == [(command, 1) for command in alarms]
        monkeypatch.setenv("HIERVIZ_PROJECT", str(folder / tutorial.served[0]))
        return tutorial

    return run


def words(app):
    return " ".join(part.value for part in app.markdown).replace("\\", "").replace("\u2060", "")


def test_from_a_text_classifier_to_a_monitored_policy(follow, open_page):
    alarms = ["hierviz monitor policy.json friday.npy", "hierviz audit policy.json --sheet sheet.csv"]
    follow("text-classifier", alarms)
    assert "With **Naive Bayes** at" in words(open_page("examples"))


def test_from_wildlife_outputs_to_a_threshold_for_each_rank(follow, open_page, labelled):
    follow("wildlife")
    app = open_page("deploy")
    labelled(app.selectbox, "Promise about").select("ranks").run()
    labelled(app.number_input, "Correct, %").set_value(95).run()
    assert "for each rank, 44% get no answer" in words(app)


def test_from_a_new_loss_to_a_table_and_a_figure(follow, open_page, tmp_path):
    tutorial = follow("new-loss")
    plt.close(tutorial.names["figure"])
    assert "Recall margin" in words(open_page("compare"))
    floats = re.search(r"```latex\n(.*?)```", tutorial.text, re.DOTALL)[1]
    assert_fits(f"% \\usepackage{{booktabs,graphicx}}\n{floats}", tmp_path / "new-loss", "twocolumn")


def test_the_readme_runs_on_the_example_files(files, monkeypatch, capsys):
    monkeypatch.chdir(files)
    exec(re.search(r"```python\n(.*?)```", (app_folder() / "README.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert "at least 90% of the answers" in capsys.readouterr().out
    assert (files / "policy.json").exists()


def test_the_readme_leads_to_every_page():
    readme = (app_folder() / "README.md").read_text("utf-8")
    pages = [page.relative_to(app_folder()).as_posix() for page in (app_folder() / "docs").rglob("*.md")]
    assert [page for page in pages if f"]({page})" not in readme] == []
