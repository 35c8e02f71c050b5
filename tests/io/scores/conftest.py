import pytest

from hierviz.io.scores import load_scores


def rows(scores):
    return scores.read(0, len(scores)).tolist()


@pytest.fixture
def load_text(tmp_path, animals):
    """Loads scores from a file with this text."""

    def load(text, name="scores.csv", tree=animals, key=""):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_scores(f"{tmp_path / name}{key}", tree)

    return load
