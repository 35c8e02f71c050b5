from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import hierviz

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cases():
    """Other people's public data, which is not part of the project."""
    folder = ROOT.parent / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("the folder of real cases is not beside this checkout")
    return folder


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Keeps the tests out of the user's own data folder."""
    folder = tmp_path_factory.mktemp("user-data")
    monkeypatch.setenv("HIERVIZ_DATA_DIR", str(folder))
    monkeypatch.delenv("HIERVIZ_PASSWORD", raising=False)
    return folder


@pytest.fixture(scope="session")
def animals():
    """Four leaves, at two depths. owl and jay have 2 bits of information, and bird has 1."""
    edges = "animal bird, animal cat, animal dog, bird owl, bird jay"
    return hierviz.Hierarchy.from_edges(edge.split() for edge in edges.split(","))
