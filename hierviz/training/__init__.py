"""Fitting linear heads on a project's features, and sweeps over their hyper-parameters."""

from hierviz.training.features import add_features
from hierviz.training.recipes import Recipe
from hierviz.training.runs import TrainedRun, train
from hierviz.training.sweeps import Sweep, find_sweeps, paper_recipes

__all__ = ["Recipe", "Sweep", "TrainedRun", "add_features", "find_sweeps", "paper_recipes", "train"]
