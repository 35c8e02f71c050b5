"""A hierviz loss and an Accumulator in a plain loop, then a notebook's figure, then the dashboard."""

import numpy as np
import pandas as pd
import pytest
import torch
from playwright.sync_api import expect
from torch.utils.data import DataLoader, TensorDataset

import hierviz
from hierviz.deployment import deploy, partition

pytestmark = pytest.mark.browser


def test_a_developer_follows_training_into_the_dashboard(page, visit, files, tmp_path, expect_figures):
    classes = (files / "classes.txt").read_text("utf-8").splitlines()
    inputs = torch.from_numpy(np.load(files / "logits.npy"))
    targets = torch.tensor([classes.index(label) for label in pd.read_csv(files / "labels.csv")["label"]])
    tree = hierviz.load_hierarchy(files / "hierarchy.txt")
    loss = hierviz.losses.SoftMaxMargin(tree, classes=files / "classes.txt")
    torch.manual_seed(0)
    model = torch.nn.Linear(inputs.shape[1], loss.num_outputs)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.05)
    accumulator, epochs = hierviz.Accumulator.for_loss(tree, loss), {}
    for epoch in (1, 2, 3):
        for x, y in DataLoader(TensorDataset(inputs[:150], targets[:150]), batch_size=10):
            optimiser.zero_grad()
            loss(model(x), y).backward()
            optimiser.step()
        accumulator.reset()
        for x, y in DataLoader(TensorDataset(inputs[150:], targets[150:]), batch_size=64):
            accumulator.update(model(x), y)
        epochs[f"Epoch {epoch}"] = last = accumulator.compute()
    assert repr(accumulator) == "<Accumulator: 150 rows, descendant_softmax>"
    assert last.summary()["AC"] > epochs["Epoch 1"].summary()["AC"]
    reading = {"parametrisation": loss.parametrisation, "classes": loss.columns}
    scores = model(inputs[150:]).detach()
    assert last.summary() == pytest.approx(
        hierviz.evaluate(tree, scores, targets[150:], **reading).summary(), abs=1e-4
    )

    # A notebook draws the figure with plotly.js alone, as this page does.
    page.set_content(hierviz.plots.plot_curves(epochs).to_html())
    expect(page.locator(".legendtext").filter(has_text="Epoch")).to_have_text(list(epochs))
    expect(page.locator(".scatterlayer .js-line").first).to_be_in_viewport()

    project = hierviz.Project(tmp_path / "training")
    project.add_evaluations(epochs, split="Validation")
    visit("", project)
    for title, evaluation in epochs.items():
        expect_figures(title, evaluation.at(0.8))
    visit("deploy?run=epoch-3&deploy.promise=all", project)
    expect(page.get_by_text(deploy(partition(last)).promise)).to_be_visible()
    expect(page.get_by_role("button", name="Download policy.json")).to_be_visible()

    # The open server finds a run that is added meanwhile.
    project.add_runs({"Final": scores}, targets[150:], **reading)
    visit("deploy?run=final", project)
    expect(page.get_by_role("button", name="Download policy.json")).to_be_visible()
