import pytest

from hierviz import Project
from hierviz.training import add_features


@pytest.fixture
def trainable(tmp_path, animals, clusters):
    """A project with features for a training and a test split, and no runs."""
    project, (train, test) = Project(tmp_path / "heads"), (clusters(0), clusters(1, 40))
    add_features(
        project, {"train": train[0], "test": test[0]}, {"train": train[1], "test": test[1]}, hierarchy=animals
    )
    return project
