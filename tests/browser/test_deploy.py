import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from playwright.sync_api import expect

from hierviz import Project
from hierviz.analysis.deployment import deploy, partition
from hierviz.project.locations import app_folder, shipped_demo

pytestmark = pytest.mark.browser


def test_the_first_screen_shows_the_promise_and_its_cost(page, demo_url):
    deployment = deploy(partition(Project(shipped_demo()).evaluate("ps-softmax")))
    page.goto(f"{demo_url}/deploy?runs=ps-softmax")
    expect(page.get_by_text(deployment.promise)).to_be_in_viewport(ratio=1)
    chart = page.locator(".js-plotly-plot").first
    expect(chart.locator(".scatterlayer .js-line").first).to_be_in_viewport()
    # The axis title is below every curve. An SVG path's own share in view is 1 only up to rounding.
    expect(chart.get_by_text("Target share correct")).to_be_in_viewport()


def test_an_exported_policy_answers_as_the_page_does(page, serve, settle, project, files, monkeypatch):
    evaluation = project.evaluate("logits")
    deployment = deploy(partition(evaluation), 0.9)
    expected = evaluation.predict(deployment.threshold).tolist()
    page.goto(f"{serve(project.folder)}/deploy")
    target = page.get_by_role("spinbutton", name="Correct, %")
    target.fill("90")
    target.press("Enter")
    expect(page.get_by_text(deployment.promise)).to_be_visible()
    settle()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download policy.json").click()
    download.value.save_as(files / download.value.suggested_filename)

    # The page's own lines are run, as a user would paste them.
    python, shell = page.locator("[data-testid=stCode] code").all_text_contents()
    (files / "logits.npy").rename(files / "scores.npy")
    monkeypatch.chdir(files)
    monkeypatch.setenv("PYTHONPATH", str(app_folder()))
    exec(python, names := {"scores": torch.tensor(np.load("scores.npy"))})
    assert names["answers"] == expected
    assert names["policy"].evidence["promise"] == deployment.promise
    subprocess.run([sys.executable, "-m", *shell.split()], check=True)
    assert pd.read_parquet("answers.parquet")["node"].tolist() == expected
