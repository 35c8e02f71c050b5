import hashlib
import html
import io
import re
import shutil

import pandas as pd
import pytest
import torch
from pypdf import PdfReader

import hierviz
from hierviz.cli.main import main
from hierviz.comparison import Comparison
from hierviz.project.locations import shipped_demo
from tests.tex import assert_fits

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The report's body, without the scripts."""
    monkeypatch.chdir(tmp_path)

    def write(project, *options):
        assert main(["report", str(project), "--resamples", "50", *options]) == 0
        return re.sub(r"(?s)<script.*?</script>", "", (tmp_path / "report.html").read_text("utf-8"))

    return write


def table_in(text):
    (csv,) = re.findall(r"(?s)<summary>CSV</summary><pre>(.*?)</pre>", text)
    return pd.read_csv(io.StringIO(html.unescape(csv)), index_col="run")


def test_it_has_the_librarys_figures_with_their_settings_versions_and_digests(report, rivals, files):
    text = report(rivals.folder, "--baseline", "Seed 2", "--level", "0.8", "--seed", "3")
    seeds = [rivals.evaluate(f"seed-{seed}") for seed in (1, 2, 3)]
    comparison = Comparison({"Seeded": seeds, "Logits": rivals.evaluate("logits")}, levels=[0.8])
    differences = comparison.differences(resamples=50, seed=3)
    found = table_in(text).loc["Logits", ["R@80C_difference", "R@80C_low", "R@80C_high"]]
    assert found.tolist() == pytest.approx(differences.table().loc["Logits", "R@80C"].tolist())
    assert differences.in_words("Logits") in text
    assert "Baseline: Seeded (3 seeds). Resamples: 50, with seed 3." in text
    assert f"hierviz {hierviz.__version__}, Python 3." in text
    assert f"torch {torch.__version__.partition('+')[0]}" in text
    inputs = [files / name for name in ("logits.npy", "labels.csv", "hierarchy.txt", "classes.txt")]
    for path in (*inputs, rivals.folder / "hierviz.toml"):
        assert f"{path.name}</td><td><code>{hashlib.sha256(path.read_bytes()).hexdigest()}<" in text


def test_names_stay_text(report, rivals):
    text = report(rivals.folder, "--baseline", "<b>x")
    assert "<b>x" not in text
    assert all(f'"row">{title}</th>' in text for title in ("=1+1", "50%_a&amp;b", "&lt;b&gt;x"))
    assert table_in(text).index.tolist() == ["Logits", "'=1+1", "50%_a&b", "<b>x", "Seeded"]


def test_a_broken_run_and_an_assumed_order_are_told(report, project, files, capsys):
    for title in ("Unnamed", "Lost"):
        shutil.copy(files / "logits.npy", files / f"{title}.npy")
        project.add_runs({title: files / f"{title}.npy"}, parametrisation="flat_softmax")
    (files / "Lost.npy").unlink()
    text = report(project.folder)
    assert "lost is left out" in text
    assert "lost is left out" in capsys.readouterr().err
    assert '"row">Unnamed (order assumed)</th>' in text


def test_one_run_has_no_differences(report, project):
    text = report(project.folder)
    assert table_in(text).index.tolist() == ["Logits"]
    assert "Differences from" not in text


def test_the_shipped_demo_is_only_read(report):
    def listing():
        return {path: path.stat().st_mtime_ns for path in shipped_demo().rglob("*")}

    before, found = listing(), table_in(report(shipped_demo(), "--split", "unseen"))
    assert listing() == before
    demo = hierviz.Project(shipped_demo())
    expected = demo.evaluate("ps-softmax", "unseen").summary()["AC"]
    assert found.loc[demo.runs["ps-softmax"], "AC"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--baseline", "other"], "no run 'other'"),
        (["--split", "other"], "no split 'other'"),
        (["--level", "99"], "from 0 to 1"),
        (["--resamples", "3"], "20 or more"),
        (["--output", "report.pdf"], "ends in .html"),
        (["--output", "nowhere/report.html"], "can't be written"),
    ],
)
def test_bad_options_leave_no_file(project, tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.iterdir())
    assert main(["report", str(project.folder), *options]) == 2
    assert message in capsys.readouterr().err
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("options", "inches"), [([], 6.8), (["--pdf-width", "column"], 3.3), (["--pdf-width", "article"], 4.8)]
)
def test_pdf_figures_need_no_browser_and_keep_names_as_text(rivals, tmp_path, monkeypatch, options, inches):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    assert main(["report", str(rivals.folder), "--resamples", "20", "--pdf", "figures", *options]) == 0
    for name in ("curves", "multiples", "differences"):
        (sheet,) = PdfReader(tmp_path / "figures" / f"{name}.pdf").pages
        assert all(title in sheet.extract_text() for title in ("=1+1", "50%_a&b", "<b>x"))
        assert (sheet.mediabox.width / 72, len(sheet.images)) == (pytest.approx(inches), 0)


def test_the_latex_tables_compile(report, rivals, tmp_path):
    (tables,) = re.findall(r"(?s)<summary>LaTeX</summary><pre>(.*?)</pre>", report(rivals.folder))
    assert_fits(html.unescape(tables), tmp_path)


def test_checkpoints_are_a_series_and_only_seeds_are_averaged(report, checkpointed, tmp_path, capsys):
    text = report(checkpointed.folder, "--best-by", "hAURC", "--pdf", "figures", "--pdf-width", "column")
    risk = checkpointed.checkpoints()["HXE"].table()["hAURC"][2000]
    assert f"<b>HXE</b>: hAURC is lowest at step 2,000, with {risk:.1%} (the mean of 2 seeds)" in text
    assert "<b>&lt;b&gt;Flat</b>" in text
    assert "its figure is optimistic" in text
    assert table_in(text)["seeds"].to_dict() == {"Logits": 1, "HXE, step 2,000": 2, "<b>Flat, step 2,000": 1}
    assert len(list(checkpointed.folder.rglob("*.resamples"))) == 4
    assert all(words in text for words in ("best checkpoint stands for it", "Step 3,000 (2 seeds)"))
    assert "HXE, step 0" in table_in(report(checkpointed.folder, "--baseline", "HXE, step 0")).index
    for name, words in (("checkpoints", "2,000 (best)"), ("steps", "lower is better")):
        assert f'id="{name}"' in text
        assert words in PdfReader(tmp_path / "figures" / f"{name}.pdf").pages[0].extract_text()
    assert main(["report", str(checkpointed.folder), "--best-by", "loss"]) == 2
    assert "There is no figure 'loss'" in capsys.readouterr().err
