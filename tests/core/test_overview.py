from dataclasses import replace

import numpy as np
import pytest
import torch

import hierviz
from hierviz.core.overview import TERMS, Overview


@pytest.fixture(scope="module", params=["smooth", "tied", "weighted"])
def labelled(request, animals):
    random = np.random.default_rng(0)
    labels = random.integers(4, size=20_000)
    logits = random.normal(size=(len(labels), 4)) + 2 * np.eye(4)[labels]
    if request.param == "tied":
        logits[::2] = logits[::2].round() * 30
    with pytest.warns(hierviz.InputWarning):
        found = hierviz.evaluate(animals, logits, labels, parametrisation="flat_softmax")._labelled
    weights = torch.tensor(random.exponential(size=len(labels)))
    return replace(found, weights=weights / weights.mean()) if request.param == "weighted" else found


def test_it_gives_the_means_at_any_threshold(labelled):
    overview = Overview.of(labelled)
    steps = labelled.fronts.confidences[1:400:7].tolist()
    for threshold in (0, 0.5, 0.8, 1, 0.123456, *steps, *np.nextafter(steps, 0)):
        expected = labelled.means_at(threshold)
        assert overview.at(labelled, threshold) == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_no_point_is_far_from_one_that_it_keeps(labelled):
    overview, ceilings = Overview.of(labelled), labelled.steps.ceilings.numpy()
    assert len(overview.ceilings) < len(ceilings) / 3 or labelled.weights is not None
    before = np.append(0, np.searchsorted(-overview.ceilings[1:], -ceilings[1:], side="right"))
    for metric, kept in zip(TERMS, overview.table, strict=True):
        # The terms of a micro average count nodes, so an example adds up to the depth.
        most = labelled.tree.depth if metric.name.startswith("micro") else 1
        if metric.is_fraction:
            assert np.abs(labelled.means_over_all(metric).numpy() - kept[before]).max() <= most / 2000
