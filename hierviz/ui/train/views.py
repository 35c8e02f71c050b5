"""The page's views, and the choices that they share."""

from hierviz.project.folder import Folder
from hierviz.project.manifest import Manifest
from hierviz.training.examples import trainable_splits
from hierviz.ui import choices

VIEW = "train"
VIEWS = {"heads": "Train heads", "sweeps": "Sweeps", "features": "Your features"}
TRAIN_ON = "split.train"


def chosen_split(folder: Folder, manifest: Manifest) -> str | None:
    """The split to train on, as far as the user has chosen one."""
    return split if (split := choices.chosen(TRAIN_ON)) in trainable_splits(folder, manifest) else None
