import numpy as np
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_uploaded_features_are_trained_on_and_training_can_be_stopped(page, visit, project, files, upload):
    np.save(files / "features.npy", np.load(files / "logits.npy")[:, :8])
    visit("train?train.flat_softmax.epochs=2,1e9", project)
    expect(page.get_by_text("This project has no features to train on yet.")).to_be_in_viewport()
    upload("Training features", "features.npy")
    upload("Training labels", "labels.csv")
    upload("Test features", "features.npy")
    expect(page.get_by_text("300 examples with 8 features each")).to_have_count(2)
    page.get_by_role("button", name="Add the features").click()
    page.get_by_role("button", name="Train 2 heads").click()

    expect(page.get_by_text("Head 2 of 2")).to_be_in_viewport()
    expect(page.locator(".js-plotly-plot .legend")).to_contain_text("(in training)")
    page.get_by_role("button", name="Stop training").click()
    expect(page.get_by_text("Stopped after 1 of 2. Added 1 head")).to_be_visible()
    page.get_by_role("button", name="See their curves").click()
    expect(page.locator(".hv-figures tbody tr")).to_have_count(1)
    assert list(project.runs.values()) == ["Logits", "Flat softmax, epochs = 2"]
