from pathlib import Path

import pandas as pd
import pytest

from hierviz import InputError, load_hierarchy
from hierviz.io.examples import load_examples

TABLE = pd.DataFrame(
    {
        "Example ID": ["007", "b"],
        "Label": ["owl", None],
        "Caption": ['a "wise", old\nbird', "NA"],
        "image_path": ["a.jpg", "b.jpg"],
        "site": [1, 2],
    }
)
SAVERS = {
    "a.csv": TABLE.to_csv,
    "a.xlsx": TABLE.to_excel,
    "a.parquet": TABLE.to_parquet,
    "a.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("source", [TABLE, TABLE.to_dict("list"), TABLE.to_dict("records"), *SAVERS])
def test_each_kind_of_table(source, tmp_path, animals):
    if isinstance(source, str):
        SAVERS[source](source := tmp_path / source)
    examples = load_examples(source, animals)
    assert examples.table.to_dict("list") == {
        "id": ["007", "b"],
        "text": TABLE["Caption"].tolist(),
        "image": ["a.jpg", "b.jpg"],
        "site": ["1", "2"],
    }
    labels = examples.labels
    assert (labels.values[0], labels.missing.tolist(), labels.ids) == ("owl", [False, True], ("007", "b"))
    assert load_examples(examples, animals) is examples


def test_file_names_serve_as_ids_and_a_coarse_class_is_a_group(animals):
    examples = load_examples({"filepath": ["a.jpg", "b.jpg"], "class": ["bird", "bird"]}, animals)
    assert (examples.ids, examples.labels) == (("a.jpg", "b.jpg"), None)
    assert list(examples.table) == ["id", "image", "class"]


def test_shards(tmp_path, animals):
    (tmp_path / "1.csv").write_text("id,site,label\na,north,0\n")
    (tmp_path / "2.csv").write_text("label,site,id\n3,south,b\n")
    examples = load_examples(tmp_path, animals)
    assert examples.table.to_dict("list") == {"id": ["a", "b"], "site": ["north", "south"]}
    assert examples.labels.values.tolist() == [0, 3]
    (tmp_path / "3.csv").write_text("id,label\nc,1\n")
    with pytest.raises(InputError, match="different columns: 'site'"):
        load_examples(tmp_path, animals)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,north\n2,north\n", "no header"),
        ("id,site,site\na,b,c\n", "Several columns"),
        ("id,text\n", "no rows"),
    ],
)
def test_faults_are_named(text, message, tmp_path, animals):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=rf"a\.csv: .*{message}"):
        load_examples(tmp_path / "a.csv", animals)


def test_the_demo():
    demo = Path(__file__).parents[2] / "data" / "demo"
    examples = load_examples(demo / "test" / "examples.csv", load_hierarchy(demo / "hierarchy.csv"))
    expected = pd.read_csv(demo / "test" / "examples.csv", dtype=str, keep_default_na=False)
    assert examples.labels.values.tolist() == expected.pop("label").tolist()
    assert examples.table.to_dict("list") == expected.to_dict("list")


def test_a_sequence_is_text_unless_rows_share_it(animals):
    def columns(sequences):
        return load_examples({"id": list("abc"), "sequence": sequences}, animals).table.columns.tolist()

    assert columns(["ACGT", "ACGA", "TTGA"]) == ["id", "text"]
    assert columns(["s1", "s1", "s2"]) == ["id", "sequence"]
