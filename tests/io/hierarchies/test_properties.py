"""Random trees come back from every format, and damaged files raise nothing but InputError."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hierviz.errors import InputError
from hierviz.io.hierarchies import FORMATS
from tests.io.hierarchies.writers import BY_NAME, WRITERS

EXAMPLES = 25

# `load` writes over the same file for each example.
examples = settings(max_examples=EXAMPLES, suppress_health_check=[*HealthCheck])

AWKWARD = [
    "NA",
    "None",
    "007",
    "no",
    "Audio/Video",
    "Pots, pans",
    "St. John's wort",
    "été",
    "鳥",
    "C#",
    "4x4",
]
NAMES = st.sampled_from(AWKWARD) | st.text("abcdefgh", min_size=1, max_size=4)
SCRAPS = [*(bytes([byte]) for byte in b"\n\t ,;:|>/.-#\"'()[]{}*&0\0\xff"), b"-1", b"null", b"parent", b"id"]


@st.composite
def trees(draw, *, names_repeat):
    """Paths from one root. It has a grandchild and two children, as a shorter file could be anything."""
    names = draw(st.lists(NAMES, min_size=5, max_size=25, unique=True))
    tree = [(names[0],), (names[0], names[1]), (names[0], names[2]), (names[0], names[1], names[3])]
    for name in names[4:]:
        parent = draw(st.sampled_from(tree))
        tree.append((*parent, draw(st.sampled_from([name, "crane"])) if names_repeat else name))
    return list(dict.fromkeys(tree))


def paths_of(tree):
    return sorted(tuple(tree.names[step] for step in tree.lineage(node)) for node in range(len(tree)))


@pytest.mark.parametrize("writer", WRITERS)
@examples
@given(data=st.data())
def test_round_trip(load, writer, data):
    tree = data.draw(trees(names_repeat=writer not in BY_NAME))
    loaded = load(WRITERS[writer](tree))
    assert (loaded.format, paths_of(loaded)) == (writer.split()[0].rstrip(","), sorted(tree))


def test_commas_in_names_do_not_outweigh_ragged_tabs(load):
    tree = load("kitchen\tPots, pans\tknives\tcups\nPots, pans\twok")
    assert tree.path(tree.index("wok")) == "kitchen > Pots, pans > wok"


@pytest.mark.parametrize("writer", WRITERS)
@examples
@given(tree=trees(names_repeat=False), format=st.none() | st.sampled_from(list(FORMATS)), data=st.data())
def test_a_damaged_file_gives_a_tree_or_an_input_error(load, writer, tree, format, data):
    content = WRITERS[writer](tree)
    content = content if isinstance(content, bytes) else content.encode()
    # Workbooks hold the time at which they were made, so their length varies from run to run.
    cuts = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 5, 10**6]), st.sampled_from([b"", *SCRAPS]))
    for place, length, scrap in data.draw(st.lists(cuts, min_size=1, max_size=4)):
        start = int(place * len(content))
        content = content[:start] + scrap + content[start + length :]
    assert outcome(load, content, format=format) in ("refused", "a tree")


@settings(examples, max_examples=20 * EXAMPLES)
@given(
    scraps=st.lists(st.sampled_from([*SCRAPS, b"a", b"b", b"\n", b"name", b"children"]), max_size=30),
    format=st.none() | st.sampled_from(list(FORMATS)),
    columns=st.none() | st.lists(st.sampled_from([1, 2, 3, "id", "parent"]), max_size=3),
    separator=st.none() | st.sampled_from([",", "tab", "space", ">", "::", '"']),
)
def test_noise_with_any_options_gives_a_tree_or_an_input_error(load, scraps, format, columns, separator):
    options = {"format": format, "columns": columns, "separator": separator}
    assert outcome(load, b"".join(scraps), **options) in ("refused", "a tree")


def outcome(load, content, **options):
    try:
        tree = load(content, **options)
    except InputError as error:
        return "refused" if str(error).startswith("tree.txt: ") else f"no file name in: {error}"
    return "a tree" if len(set(tree.ids)) == len(tree) > 1 and all(tree.ids) else f"unsound ids: {tree.ids}"
