"""Compiling LaTeX as its user would."""

import os
import re
import shutil
import subprocess

import pytest


def compile_in_article(body, folder, options="10pt"):
    """With only the packages that the text names. Returns the log, and leaves paper.pdf in the folder."""
    if shutil.which("pdflatex") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no pdflatex on PATH")
    packages = "".join(dict.fromkeys(re.findall(r"\\usepackage\{[\w,]+\}", body)))
    text = f"\\documentclass[{options}]{{article}}{packages}\\begin{{document}}\n{body}\n\\end{{document}}\n"
    (folder / "paper.tex").write_text(text, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    log = (folder / "paper.log").read_text("utf-8", "replace")
    assert done.returncode == 0, log
    return log


def assert_fits(body, folder, options="10pt"):
    log = compile_in_article(body, folder, options)
    assert re.findall(r"Overfull.*|Missing character.*|Float too large.*", log) == []
    assert ".pk>" not in log.replace("\n", ""), "a font is a bitmap"
