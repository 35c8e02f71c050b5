"""From uploaded files to the worst mistake and a running policy, by way of a wrong order of columns."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from playwright.sync_api import expect

import hierviz
from hierviz import inspection
from hierviz.deployment import deploy, partition
from hierviz.evaluation.wording import answers_in_words
from hierviz.project.locations import app_folder

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::hierviz.InputWarning")]


@pytest.fixture
def truth(files):
    """Rewrites the example files as an image model's come: codes for ids, and numbers for labels."""
    tree = hierviz.load_hierarchy(files / "hierarchy.txt")
    classes = (files / "classes.txt").read_text("utf-8").splitlines()
    labels = [classes.index(label) for label in pd.read_csv(files / "labels.csv")["label"]]
    codes = {name: f"n{number:03}" for number, name in enumerate(sorted(tree.names))}
    edges = [f"{codes[tree.names[tree.parents[n]]]} {codes[tree.names[n]]}\n" for n in range(1, len(tree))]
    # More classes than the model has, one of them under two parents.
    extra = [f"{codes['bird']} n100\n", f"{codes['mammal']} n100\n", f"{codes['bird']} n101\n"]
    texts = {
        "tree.txt": "".join(edges),
        "large.txt": "".join(edges + extra),
        "ids.txt": "".join(f"{codes[name]}\n" for name in classes),
        "names.json": json.dumps({code: name for name, code in codes.items()}),
    }
    for name, text in texts.items():
        (files / name).write_text(text, "utf-8")
    np.save(files / "labels.npy", labels)
    return hierviz.evaluate(
        hierviz.load_hierarchy(files / "tree.txt", names=files / "names.json"),
        files / "logits.npy",
        labels,
        classes=files / "ids.txt",
        parametrisation="flat_softmax",
    )


def test_an_engineer_ships_a_threshold(
    page, visit, reopen_after_a_restart, settle, upload, files, truth, monkeypatch, expect_figures
):
    def click(role, name):
        page.get_by_role(role, name=name).first.click()

    def expect_text(text):
        expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def promise_about_all_examples():
        expect_text("Promise about")
        settle()
        click("combobox", "Promise about")
        click("option", "All examples")

    # Without the class ids, the order is wrong, and nothing can be shipped.
    promised = deploy(partition(truth), 0.95)
    visit("data")
    for label, name in (("Hierarchy", "tree.txt"), ("Scores", "logits.npy"), ("Labels", "labels.npy")):
        upload(label, name)
    expect_text("19 nodes, 12 leaves, depth 3")
    expect_text("Another order would fit better")
    click("button", "Add 1 run")
    expect(page.locator(".hv-figures")).to_contain_text("order assumed")
    click("link", "Deploy")
    promise_about_all_examples()
    expect_text("No policy is exported")
    expect(page.get_by_role("button", name="Download policy.json")).to_have_count(0)
    click("button", "Give the class list")
    expect(page.get_by_role("button", name="I confirm that this order is right")).to_be_disabled()
    expect_text("Another order would fit better")
    upload("Class list", "ids.txt")
    click("button", "Use this list")
    expect_text("The columns are named")
    click("link", "Deploy")
    expect_text(promised.promise)

    # A larger hierarchy is cut down to the same tree.
    click("link", "Data")
    click("tab", "Add runs")
    page.get_by_text("A new project").click()
    page.get_by_text("Display names, and several parents").click()
    upload("Hierarchy", "large.txt")
    upload("Display names", "names.json")
    for label, name in (("Scores", "logits.npy"), ("Class list", "ids.txt"), ("Labels", "labels.npy")):
        upload(label, name)
    expect_text("cut down to 12 classes, from 21 nodes to 19")
    expect(page.get_by_text("Several parents were given")).to_have_count(1)
    click("button", "Add 1 run")
    expect_figures("logits", truth.at(0.8))

    reopen_after_a_restart()
    expect_figures("logits", truth.at(0.8))

    worst = inspection.worst_subtrees(truth, 0.8).iloc[0]
    mistakes = inspection.find_examples(truth, 0.8, label=worst["node"], outcome="wrong", order="confident")
    mistake = inspection.example_table(truth, 0.8, mistakes[0]).iloc[0]
    click("link", "Hierarchy")
    expect_text("Smallest subtree")
    settle()
    page.locator(".st-key-worst tbody tr").first.click()
    expect_text(f"in {worst['name']} {answers_in_words(inspection.subtree(truth, worst['node']).at(0.8))}")
    click("button", "mistake")
    expect_text(f"Labelled {mistake['label']}. At τ = 0.80 the answer is {mistake['prediction']},")
    expect(page.get_by_text(f"row {mistakes[0]}", exact=True).last).to_be_visible()

    click("link", "Deploy")
    promise_about_all_examples()
    expect_text(promised.promise)
    target, promised = page.get_by_role("spinbutton", name="Correct, %"), deploy(partition(truth), 0.9)
    target.fill("90")
    target.press("Enter")
    expect_text(promised.promise)
    settle()
    with page.expect_download() as download:
        click("button", "Download policy.json")
    download.value.save_as(files / download.value.suggested_filename)

    # The page's own lines are run, as a user would paste them.
    python, shell = page.locator("[data-testid=stCode] code").all_text_contents()
    expected = truth.predict(promised.threshold).tolist()
    (files / "logits.npy").rename(files / "scores.npy")
    monkeypatch.chdir(files)
    monkeypatch.setenv("PYTHONPATH", str(app_folder()))
    exec(python, names := {"scores": torch.tensor(np.load("scores.npy"))})
    assert names["answers"] == expected
    assert names["policy"].evidence["promise"] == promised.promise
    subprocess.run([sys.executable, "-m", *shell.split()], check=True)
    assert pd.read_parquet("answers.parquet")["node"].tolist() == expected
