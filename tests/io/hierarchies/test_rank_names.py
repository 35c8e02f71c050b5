import json

import pytest

from hierviz.core.ranks import nodes_by_rank


def ranks_of(tree):
    return dict(zip(tree.names, tree.ranks, strict=True))


def test_columns_give_their_headers(load):
    tree = load("Genus_name,Family\nBubo,Strigidae\nStrix,Strigidae\nTyto,Tytonidae\n")
    assert ranks_of(tree) == {
        "root": "",
        **dict.fromkeys(["Strigidae", "Tytonidae"], "family"),
        **dict.fromkeys(["Bubo", "Strix", "Tyto"], "genus"),
    }


def test_a_skipped_rank_doesnt_shift_those_below(load):
    tree = load(
        "class,family,genus,species,common_name\nAves,,Tyto,alba,barn owl\nAves,Strigidae,Bubo,bubo,uhu\n"
        "Aves,Strigidae,Bubo,,horned owl\nAves,,Ninox,Ninox,boobook\n,,,,blank\n"
    )
    found = {rank: [tree.own_names[n] for n in nodes] for rank, nodes in nodes_by_rank(tree).items()}
    assert found.pop("no rank") == ["blank"]
    assert list(found.items()) == [
        ("class", ["Aves"]),
        ("family", ["Strigidae"]),
        ("genus", ["Tyto", "Bubo", "Ninox"]),
        ("species", ["alba", "bubo", "Ninox"]),
    ]


def test_a_single_top_node_keeps_its_rank_and_confidences_are_no_obstacle(load):
    tree = load("kingdom,phylum,genus\nA(100),,x(99)\nA(100),P(80),y(70)\n")
    assert ranks_of(tree) == {"A": "kingdom", "x": "genus", "P": "phylum", "y": "genus"}


def test_categories_give_their_keys(load):
    records = [
        {"id": number, "family": family, "genus": genus, "specific_epithet": epithet}
        for number, (family, genus, epithet) in enumerate(["Fga", "Fgb", "Ehc"])
    ]
    ranks = ranks_of(load(json.dumps({"categories": records})))
    assert [ranks[name] for name in "Ehc"] == ["family", "genus", "species"]


def test_prefixes_are_spelled_out(load):
    tree = load(
        "k__Bacteria; p__Firmicutes; g__Bacillus\nk__Bacteria; p__; g__Aquifex\nk__Archaea; p__Eury\n"
    )
    ranks = ranks_of(tree)
    assert [ranks[name] for name in ("root", "k__Archaea", "p__Eury", "g__Aquifex")] == [
        "",
        "kingdom",
        "phylum",
        "genus",
    ]


@pytest.mark.parametrize(
    "content",
    [
        "id,parent,taxonRank\n3,2,SPECIES\n1,,unranked\n2,1,GENUS\n",
        "1\t|\t1\t|\tno rank\t|\n2\t|\t1\t|\tgenus\t|\n3\t|\t2\t|\tspecies\t|\n",
    ],
)
def test_a_rank_column_beside_ids_and_parents(load, content):
    tree = load(content)
    assert dict(zip(tree.ids, tree.ranks, strict=True)) == {"1": "", "2": "genus", "3": "species"}


@pytest.mark.parametrize(
    "content",
    [
        "a > b\na > c__d\na > e\n",
        "a,b,c\na,b,d\na,e,f\n",
        "0,1,2\na,b,c\na,b,d\na,e,f\n",
        "id,parent,rank\na,,1\nb,a,2\nc,a,3\n",
    ],
)
def test_a_file_that_names_no_ranks_has_none(load, content):
    assert load(content).ranks == ()
