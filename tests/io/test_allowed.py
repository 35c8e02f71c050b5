import json

import pandas as pd
import pytest

import hierviz
from hierviz import InputError, read_as

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

LISTS = {"007": {"owl", "jay"}, "south": {"cat", "owl"}}
ROWS = [{"site": site, "species": name} for site, names in LISTS.items() for name in sorted(names)]


@pytest.fixture
def lists_in(animals, tmp_path):
    """The lists that a run gets from a source, or from a file with this name and text."""

    def read(source, text=None, by="site", **stated):
        if text is not None:
            source = tmp_path / source
            source.write_text(text, "utf-8")
        answers = hierviz.infer(
            animals,
            [[0.25] * 4],
            parametrisation="leaf_probabilities",
            classes=["owl", "jay", "cat", "dog"],
            examples=pd.DataFrame({by or "site": ["south"]}),
            allowed=read_as(source, **stated) if stated else source,
            allowed_by=by,
        )
        return {site: set(names) for site, names in answers.readout.allowed.lists.items()}

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "site,species\n007,owl\nsouth,cat\n007,jay\nsouth,owl\nsouth,owl\n"),
        ("a.csv", "Checklist 2024\n\nTaxon;Site\nowl;007\njay;007\ncat;south\nowl;south\n"),
        ("a.tsv", "site\twhat\n007\towl\n007\tjay\nsouth\tcat\nsouth\towl\n"),
        (
            "a.csv",
            ",site,group,species\n0,007,bird,owl\n1,007,bird,jay\n5,south,animal,cat\n7,south,bird,owl\n",
        ),
        ("a.csv", "site,species,latin\n007,owl,Strix\n007,jay,Garrulus\nsouth,cat,Felis\nsouth,owl,Strix\n"),
        ("a.json", '{"007": ["owl", "jay"], "south": ["cat", "owl"]}'),
        ("a.json", json.dumps(ROWS)),
        ("a.json", pd.DataFrame(ROWS).to_json()),
        ("a.jsonl", "\n".join(map(json.dumps, ROWS))),
        ("a.yaml", "007:\n  - owl\n  - jay\nsouth: [cat, owl]\n"),
    ],
)
def test_one_file_with_a_list_for_each_site(lists_in, name, text):
    assert lists_in(name, text) == LISTS


def test_lists_in_memory_and_in_typed_files(lists_in, tmp_path):
    table = pd.DataFrame(ROWS)
    table.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "south.txt").write_text("cat\nowl\n", "utf-8")
    mixed = {"007": ("owl", "jay"), "south": tmp_path / "south.txt"}
    for source in (LISTS, mixed, table, table.to_dict("list"), ROWS, tmp_path / "a.parquet"):
        assert lists_in(source) == LISTS


@pytest.mark.parametrize(
    "text",
    [
        "owl\njay\ncat\n",
        "owl_Strix\njay_Garrulus\ncat_Felis\n",
        "index,name\n7,owl\n2,jay\n40,cat\n",
        '["owl", "jay", "cat"]',
    ],
)
def test_one_list(lists_in, text):
    assert lists_in("a.txt", text, by=None) == {"": {"owl", "jay", "cat"}}


@pytest.mark.parametrize(
    ("name", "text", "by", "words"),
    [
        ("a.csv", "species,007,south\nowl,1,1\njay,1,0\ncat,0,1\n", "site", "for each value of 'site'"),
        ("a.csv", "site,owl,jay,cat\n007,1,1,0\nsouth,1,0,1\n", "site", "not clear what column"),
        (
            "a.csv",
            "site,species,seen\nsouth,owl,yes\nsouth,jay,no\nsouth,cat,yes\n",
            "site",
            "column 'seen' says",
        ),
        (
            "a.csv",
            "site,species,count\nsouth,owl,3\nsouth,jay,0\nsouth,cat,12\n",
            "site",
            "column 'count' says",
        ),
        ("a.csv", "north,south\nowl,cat\njay,owl\n", "site", "for each value of 'site'"),
        ("a.csv", "site,species\nsouth,owl\n,jay\n", "site", "nothing in line 3, column 'site'"),
        ("a.csv", "site,species\nsouth,owl\n007,\n", "site", "nothing in line 3, column 'species'"),
        ("a.csv", "site,species\nsouth,owl\nSouth,jay\n", "site", "both 'south' and 'South'"),
        ("a.txt", "owl\njay\n", "site", "leave `allowed_by` out"),
        ("a.json", '{"south": ["owl"], "south": ["cat"]}', "site", "'south'"),
        ("a.json", '{"south": {"owl": 1, "jay": 0}}', "site", "'south' has no list"),
        ("a.json", '{"south": "south.txt"}', "site", "'south' has no list"),
        ("a.yaml", "south: [owl]\n007:\n", "site", "for '007' is empty"),
        ("a.csv", "species,north,south\nowl,x,x\njay,x,\ncat,,x\n", None, "column 'north' says"),
        ("a.csv", "species,present\nowl,yes\njay,no\n", None, "column 'present' says"),
        ("a.csv", "north,south\nowl,cat\njay,owl\ndog,jay\n", None, "not clear what column"),
        ("a.csv", "site,species\nnorth,owl\nnorth,jay\nsouth,cat\n", None, "give it as `allowed_by`"),
        ("a.json", '{"owl": 1, "jay": 0}', None, "where one list was expected"),
        ("a.json", '{"south": ["owl"]}', None, "allowed_by="),
    ],
)
def test_a_layout_that_could_give_a_wrong_list_is_an_error(lists_in, name, text, by, words):
    with pytest.raises(InputError, match=words):
        lists_in(name, text, by)


def test_a_stated_reading_settles_it(lists_in):
    text = "place,species,notes\n007,owl,rare\n007,jay,\nsouth,cat,rare\nsouth,owl,\n"
    assert lists_in("a.csv", text, id="place", name="species") == LISTS
    assert lists_in("a.json", json.dumps({"south": ["owl"], "x": ["cat"]}), None, key="south") == {
        "": {"owl"}
    }
