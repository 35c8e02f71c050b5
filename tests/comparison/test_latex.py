import string

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz.comparison import Comparison, table_text
from hierviz.io.latex import latex_tables
from hierviz.project.locations import shipped_demo
from tests.tex import assert_fits, compile_in_article

# Simulated mistakes take no notice of the tree.
pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

AWKWARD = [
    "vit_base_patch16_224.augreg_in21k_ft_in1k/checkpoint-12000",
    "A long title, of the kind that says all about how the model was trained, and for how long",
    f"[{string.punctuation} --lr",
    "*Łódź, Åsa, Straße, naïve e\u0301 ą ð “α ≥ 0.5” – 3×3 €",
    "Модель 猫 🦉\x00\u200b\n\\end{document}",
    "W" * 40,
]


def with_differences(comparison):
    return table_text(comparison, "latex", comparison.differences(resamples=20))


def test_the_demos_table_is_in_one_part_and_fits(tmp_path):
    project = hierviz.Project(shipped_demo())
    runs = {title: project.evaluate(name).subset(range(500)) for name, title in project.runs.items()}
    assert table_text(Comparison(runs), "latex").count(r"\toprule") == 1
    assert_fits(with_differences(Comparison(runs)), tmp_path)


@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_awkward_titles_with_seeds_and_marks_fit(simulate, tree, tmp_path, size):
    runs = simulate(np.random.default_rng(0), 100, range(7), temperature=1.234567, candidates=tree.ids[1:9])
    groups = {title: runs[place : place + 2] for place, title in enumerate(AWKWARD)}
    assert_fits(with_differences(Comparison(groups, levels=[0.5, 0.9, 0.99999])), tmp_path, size)


def test_many_runs_go_on_several_pages_and_no_cell_is_lost(tmp_path):
    texts = [[f"−{row}.{column} [−99.9, +99.9]" for column in range(7)] for row in range(60)]
    cells = pd.DataFrame(texts, pd.Index([f"Run {row}" for row in range(60)], name="Run"), [*AWKWARD, ""])
    latex = latex_tables(cells, cells != "", "")
    assert all(latex.count(rf"\textbf{{$-${row}.{column}}}") == 1 for row, column in np.ndindex(60, 7))
    assert_fits(latex, tmp_path)


def test_letters_that_pdflatex_lacks_are_spelt_out_and_named():
    cells = pd.DataFrame({"AC": ["1.0", "2.0"]}, pd.Index(["Москва", "Zürich"], name="Run"))
    latex = latex_tables(cells, cells == "", "In percent.")
    assert "% pdflatex lacks letters of 'Москва', which is written as 'Moskva'.\n" in latex
    assert latex.count("lacks") == 1
    assert '\nMoskva & 1.0 \\\\\nZ\\"{u}rich & 2.0 \\\\\n' in latex


def test_the_check_notices_a_table_that_is_too_wide(tmp_path):
    assert "Overfull" in compile_in_article(rf"\begin{{tabular}}{{l}}{'wide ' * 30}\end{{tabular}}", tmp_path)
