"""What each release promised still holds: its names, its flags, and the files that it wrote."""

import json
import shutil
from pathlib import Path

import pytest

from tests.releases import record

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
BY_PLACE = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(
    params=[path.parent for path in Path(__file__).parent.glob("*/names.json")], ids=lambda p: p.name
)
def release(request):
    return request.param


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text("utf-8"))


def takes_the_same_calls(old, new):
    """New parameters must be optional, and come after those that could be given by place."""
    by_place = [parameter for parameter in old if parameter[1] in BY_PLACE]
    added = [parameter for parameter in new if parameter not in old]
    return (
        new[: len(by_place)] == by_place
        and all(parameter in new for parameter in old)
        and all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    )


@pytest.mark.parametrize(
    ("new", "is_kept"),
    [
        (lambda a, b=1, c=2, *, d=3, e=4: None, True),
        (lambda a, c=2, b=1, *, d=3: None, False),
        (lambda a, b=2, *, d=3: None, False),
        (lambda a, *, b=1, d=3: None, False),
        (lambda a, b=1: None, False),
        (lambda a, b=1, *, d=3, e: None, False),
    ],
)
def test_a_break_is_noticed(new, is_kept):
    old = record.parameters(lambda a, b=1, *, d=3: None)
    assert takes_the_same_calls(old, record.parameters(new)) == is_kept


def test_every_public_name_takes_the_same_calls(release):
    old, new = recorded(release, "names"), record.public_names()
    assert [name for name in old if name not in new] == []
    assert [name for name in old if (old[name] is None) != (new[name] is None)] == []
    assert [name for name in old if not takes_the_same_calls(old[name] or [], new[name] or [])] == []


def test_every_flag_is_given_in_the_same_way(release):
    old, new = recorded(release, "flags"), record.flags()
    for flag, was in old.items():
        assert new[flag] | {"choices": was["choices"]} == was, flag
        assert set(was["choices"]) <= set(new[flag]["choices"])
    commands = {flag.split()[0] for flag in old}
    assert [flag for flag in new.keys() - old if new[flag]["required"] and flag.split()[0] in commands] == []


def test_what_it_stored_gives_the_figures_that_it_gave(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "copy")
    # The second time is from the cache.
    for _ in range(2):
        old, new = recorded(release, "figures"), record.figures(copy)
        assert list(new) == list(old)
        for name in old:
            # Processors round a softmax differently.
            numbers = pytest.approx(old[name]["numbers"], abs=1e-6)
            assert new[name] == old[name] | {"numbers": numbers}, name
    for manifest in release.glob("projects/*/hierviz.toml"):
        assert (copy / manifest.relative_to(release)).read_bytes() == manifest.read_bytes()
