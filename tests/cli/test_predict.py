"""The further columns of `hierviz predict`."""

import datetime
import io
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import hierviz
from hierviz.deployment import predicting
from hierviz.deployment.policy_file import as_json

USUAL = ["node", "name", "rank", "confidence"]
WROTE = "Wrote the answers to out.parquet.\n"
TREE = """kingdom,order,genus,species
animal,owls,Strix,tawny owl
animal,owls,Strix,barred owl
animal,owls,Bubo,=eagle owl
animal,,Felis,wildcat
"""
SCORES = """id,tawny owl,barred owl,=eagle owl,wildcat
a,0.75,0.125,0.0625,0.0625
b,0.5,0.25,0.125,0.125
c,0.25,0.25,0,0.5
d,0,0,0.125,0.875
"""
EXAMPLES = """id,caption,label,site,latitude
d,a cat,wildcat,007,-1.50
x,unused,wildcat,,0
c,"dark, blurred",,NA,-2e-3
b,an owl,barred owl,north,3
a,an owl too,tawny owl,north,4
"""


@pytest.fixture
def predict(tmp_path, monkeypatch, command):
    """Runs the command with a threshold of 0.6, in batches of two rows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(predicting, "_MOST_CHUNK_ROWS", 2)
    for name, text in (("tree", TREE), ("scores", SCORES), ("examples", EXAMPLES)):
        Path(f"{name}.csv").write_text(text, "utf-8")
    np.save("scores.npy", pd.read_csv("scores.csv", index_col="id").to_numpy())
    tree = hierviz.load_hierarchy("tree.csv", format="ranks")
    tree = replace(tree, ranks=tuple("life form" if rank == "order" else rank for rank in tree.ranks))
    readout = hierviz.infer(tree, "scores.csv", parametrisation="leaf_probabilities").readout
    Path("p.json").write_text(as_json(readout, 0.6, {"promise": "none"}), "utf-8")
    return lambda line: command(f"predict p.json {line}")


def cells(result):
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out), dtype=str, keep_default_na=False).to_dict("list")


def test_each_rank_down_to_the_answer_has_its_name_and_confidence(predict):
    result = predict("scores.csv --ranks --review")
    table = cells(result)
    assert result.err == ""
    assert list(table)[:5] == ["id", *USUAL]
    assert list(table.items())[5:] == [
        ("decision", ["auto", "auto", "review", "auto"]),
        ("life_form", ["owls", "owls", "", ""]),
        ("life_form_confidence", ["0.9375", "0.875", "", ""]),
        ("genus", ["Strix", "Strix", "", "Felis"]),
        ("genus_confidence", ["0.875", "0.75", "", "0.875"]),
        ("species", ["tawny owl", "", "", "wildcat"]),
        ("species_confidence", ["0.75", "", "", "0.875"]),
    ]


def test_a_row_with_no_scores_goes_to_review_with_no_ranks(predict):
    np.save("failed.npy", np.array([[np.nan, 1, 0, 0], [np.nan] * 4, [1, 0, 0, 0]]))
    said = predict("failed.npy --ranks --review -o out.parquet").err
    assert "Left 2 rows with NaN" in said
    assert said.endswith(WROTE)
    table = pd.read_parquet("out.parquet")
    assert table["decision"].tolist() == ["review", "review", "auto"]
    assert table.loc[:1, "life_form":].isna().all(axis=None)
    assert table.loc[2, ["species", "species_confidence"]].tolist() == ["tawny owl", 1]


def test_a_name_is_no_formula_in_csv_and_exact_in_parquet(predict):
    np.save("eagle.npy", np.eye(4)[[2]])
    result = predict("eagle.npy --ranks")
    assert cells(result)["name"] == cells(result)["species"] == ["'=eagle owl"]
    assert "'=eagle owl' got an apostrophe" in result.err
    assert predict("eagle.npy -o out.parquet") == (0, "", WROTE)
    assert pd.read_parquet("out.parquet")["name"].tolist() == ["=eagle owl"]


def test_columns_are_joined_by_id_and_keep_their_names_and_text(predict):
    result = predict("scores.csv --examples examples.csv")
    assert result.err == ""
    assert list(cells(result).items())[5:] == [
        ("caption", ["an owl too", "an owl", "dark, blurred", "a cat"]),
        ("label", ["tawny owl", "barred owl", "", "wildcat"]),
        ("site", ["north", "north", "NA", "007"]),
        ("latitude", ["4", "3", "-2e-3", "-1.50"]),
    ]
    chosen = cells(predict("scores.csv --examples examples.csv --keep site --keep caption"))
    assert list(chosen) == ["id", *USUAL, "site", "caption"]


def test_scores_with_no_ids_are_joined_by_row_and_gain_the_ids(predict):
    Path("rows.csv").write_text("file,site\nw.jpg,1\nx.jpg,2\ny.jpg,3\nz.jpg,4\n", "utf-8")
    table = cells(predict("scores.npy --examples rows.csv"))
    assert table["id"] == table["file"] == ["w.jpg", "x.jpg", "y.jpg", "z.jpg"]
    assert table["site"] == ["1", "2", "3", "4"]


def test_ids_under_another_name_are_not_passed_over_in_silence(predict):
    Path("videos.csv").write_text("video,site\nd,4\nc,3\nb,2\na,1\n", "utf-8")
    result = predict("scores.csv --examples videos.csv")
    assert (cells(result)["site"], "joined by values such as 'a'" in result.err) == (list("1234"), True)
    assert predict("scores.csv --examples videos.csv --read-examples id=video") == (0, result.out, "")

    Path("videos.csv").write_text("video,site\nd,4\nc,3\nb,2\ne,1\n", "utf-8")
    assert "paired by position" in predict("scores.csv --examples videos.csv").err


def test_the_answers_give_way_to_a_kept_column_of_the_same_name(predict):
    Path("truth.csv").write_text("id,name,genus\na,A,Bubo\nb,B,Bubo\nc,C,Bubo\nd,D,Bubo\n", "utf-8")
    result = predict("scores.csv --ranks --examples truth.csv")
    table = cells(result)
    assert (table["name"], table["genus"]) == (list("ABCD"), ["Bubo"] * 4)
    assert table["predicted_name"] == ["tawny owl", "Strix", "animal", "wildcat"]
    assert table["predicted_genus"] == ["Strix", "Strix", "", "Felis"]
    assert table["predicted_genus_confidence"] == ["0.875", "0.75", "", "0.875"]
    assert "'genus' is 'predicted_genus'" in result.err


def test_parquet_columns_keep_their_types(predict):
    examples = pd.DataFrame(
        {
            "id": list("abcd"),
            "count": pd.array([None, None, 2**60 + 1, -1]),
            "weight": np.float32([0.1, -0.2, 3, 4]),
            "day": [None, None, datetime.date(2024, 2, 29), datetime.date(2024, 3, 1)],
            "time": pd.to_datetime(["2024-02-29 23:59:59.123456789"] * 4, utc=True),
            "checked": [True, False, True, False],
            "note": [" spaced ", None, "", "=1"],
        }
    )
    examples.assign(box=[[1, 2]] * 4)[::-1].to_parquet("examples.parquet", index=False)
    result = predict("scores.csv --examples examples.parquet -o out.parquet")
    assert result == (0, "", f"warning: Left out 'box': lists or bytes.\n{WROTE}")
    examples.to_parquet("expected.parquet")
    written, expected = (
        pq.read_table(name, columns=list(examples)) for name in ("out.parquet", "expected.parquet")
    )
    assert written.to_pydict() == expected.to_pydict()
    assert written.schema.types == expected.schema.types
    table = cells(predict("scores.csv --examples examples.parquet"))
    assert (table["count"], table["weight"][1]) == (["", "", str(2**60 + 1), "-1"], "-0.2")


@pytest.mark.parametrize(
    ("line", "content", "message"),
    [
        ("scores.csv --keep site", "", "Give that too (--examples)"),
        ("scores.csv --examples e.csv --keep town", EXAMPLES, "no column 'town'. The table has 5 columns"),
        ("scores.npy --examples e.csv", EXAMPLES, "has 5 rows, but the scores have 4"),
        ("scores.csv --examples e.csv", "id,site\na,1\nb,2\nC,3\nD,4", "lacks 2 ids of the scores: 'c', 'd'"),
        ("scores.csv --examples e.csv", "id,site\nw,1\nx,2\ny,3\nz,4", "no id in common"),
        ("scores.csv --examples e.csv", "id,site\na,1\na,2\nb,3\nc,4\nd,5", "repeat the id 'a'"),
        ("scores.csv --examples e.csv", "id,site,site\na,1,2\nb,1,2", "Several columns are called 'site'"),
        ("scores.npy --examples e.csv", "1,2\n3,4\n5,6\n7,8", "is no header"),
        ("scores.csv --examples e.csv -o e.csv", EXAMPLES, "is one of the inputs"),
    ],
    ids=range(9),
)
def test_a_table_that_does_not_fit_is_explained(predict, line, content, message):
    Path("e.csv").write_text(content, "utf-8")
    result = predict(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signal")
def test_a_terminated_command_removes_a_draft_that_has_a_name(predict, tmp_path):
    script = (
        "import sys, hierviz.io.output as output, hierviz.cli.main as cli\n"
        "output._nameless_file = lambda folder: None\n"
        "output.WRITERS['.csv'] = lambda batches, file: print(flush=True) or input()\n"
        "cli.main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, "predict", "p.json", "scores.csv", "-o", "out.csv"]
    before = set(tmp_path.iterdir())
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(list(tmp_path.glob(".*.part"))) == 1
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert set(tmp_path.iterdir()) == before
