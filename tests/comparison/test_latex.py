import string

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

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


def test_each_part_fits_a_float_though_all_together_do_not(tmp_path):
    cells = pd.DataFrame("−1.0 [−9.9, +9.9]", pd.Index(range(60), name="Run"), list("ABCDEFG"))
    latex, in_float = latex_tables(cells, cells != "", ""), "\\begin{table*}\n%s\n\\caption{A}\\end{table*}\n"
    assert "Float too large" in compile_in_article(in_float % latex, tmp_path, "twocolumn")
    assert_fits("".join(in_float % part for part in latex.split("\n\n")), tmp_path, "twocolumn")


def test_parts_line_up_in_the_middle_of_a_wide_float(tmp_path):
    tables = [pd.DataFrame({"AC": ["1.0"]}, pd.Index([title], name="Run")) for title in ("A", AWKWARD[1])]
    latex = "\n".join(latex_tables(cells, cells == "", "") for cells in tables)
    assert_fits(f"\\begin{{table*}}\n{latex}\\end{{table*}}", tmp_path, "twocolumn,letterpaper")
    (page,), rules = PdfReader(tmp_path / "paper.pdf").pages, set()

    def note_rule(operator, operands, matrix, _):
        if operator == b"l":
            rules.add((round(matrix[4]), round(matrix[4] + operands[0])))

    page.extract_text(visitor_operand_before=note_rule)
    ((left, right),) = rules
    assert (left + right) / 2 == pytest.approx(8.5 * 72 / 2, abs=2)


@pytest.mark.parametrize("number", ["12,000", "0.001", "1e-05", "123456"])
def test_a_line_never_ends_in_a_number(number):
    titles = pd.Index([f"{'W' * 30}{number}{'W' * 30}", f"{'long_' * 20}{number}"], name="Run")
    cells = pd.DataFrame({f"edges_within{number}": ["1.0", "2.0"]}, titles)
    assert latex_tables(cells, cells == "", "").count(number) == 3


def test_letters_that_pdflatex_lacks_are_spelt_out_and_named():
    cells = pd.DataFrame({"AC": ["1.0", "2.0"]}, pd.Index(["Москва", "Zürich"], name="Run"))
    latex = latex_tables(cells, cells == "", "In percent.")
    assert "% pdflatex lacks letters of 'Москва', which is written as 'Moskva'.\n" in latex
    assert latex.count("lacks") == 1
    assert '\nMoskva & 1.0 \\\\\nZ\\"{u}rich & 2.0 \\\\\n' in latex


def test_the_check_notices_a_table_that_is_too_wide(tmp_path):
    assert "Overfull" in compile_in_article(rf"\begin{{tabular}}{{l}}{'wide ' * 30}\end{{tabular}}", tmp_path)
