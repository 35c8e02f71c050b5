import pytest

from hierviz.io.hierarchies import load_hierarchy


@pytest.fixture
def load(tmp_path):
    """Loads a hierarchy from text or bytes, through a file whose name says nothing of its format."""

    def load(content, name="tree.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return load_hierarchy(path, **options)

    return load


@pytest.fixture
def leaf_paths():
    """Each leaf's path of names, in the tree's order, without a root that was added."""

    def leaf_paths(tree):
        return [tree.path(leaf).removeprefix("root > ") for leaf in tree.leaves]

    return leaf_paths
