"""For the tests, the manual and the docstrings alike."""

import pytest

from hierviz.evaluation.registering import CATALOGUES


@pytest.fixture(autouse=True)
def nothing_stays_registered():
    yield
    for catalogue in CATALOGUES:
        catalogue._registered.clear()
