import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def logits(files):
    return np.load(files / "logits.npy")


@pytest.fixture
def classes(files):
    return (files / "classes.txt").read_text("utf-8").splitlines()


@pytest.fixture
def labels(files):
    return pd.read_csv(files / "labels.csv")["label"].tolist()


@pytest.fixture
def model(files):
    """How the example logits are read."""
    return {"classes": files / "classes.txt", "parametrisation": "flat_softmax"}
