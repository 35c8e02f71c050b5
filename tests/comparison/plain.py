"""An envelope, written as it is defined."""

import numpy as np


def best_with_recall(run, y, recalls):
    """y at the most correct point with each recall or more, or the most precise for precision."""
    curve, name = run.curve(y=y), getattr(y, "name", y)
    merit = run.curve(y="precision" if name == "precision" else "correct").y
    by_merit = sorted(range(len(merit)), key=lambda n: (-round(merit[n], 12), -round(curve.x[n], 12), n))
    return [
        next((curve.y[n] for n in by_merit if curve.x[n] >= recall - 1e-12), np.nan) for recall in recalls
    ]
