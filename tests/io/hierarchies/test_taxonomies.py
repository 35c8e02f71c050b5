"""Small files shaped as well-known taxonomies are."""

import json

import pytest

from tests.io.hierarchies.writers import lines


def test_ncbi_dump_with_its_names(load, leaf_paths, tmp_path):
    nodes = [
        (1, 1, "no rank"),
        (2, 131, "domain"),
        (6, 2, "genus"),
        (7, 6, "species"),
        (9, 6, "species"),
        (131, 1, "no rank"),
    ]
    names = [(1, "all", "synonym"), (2, "eubacteria", "synonym")]
    names += [
        (n, name, "scientific name")
        for n, name in {1: "life", 2: "Bacteria", 6: "Aa", 7: "Aa b", 9: "Aa c", 131: "cells"}.items()
    ]
    (tmp_path / "names.dmp").write_text(lines("{0}\t|\t{1}\t|\t\t|\t{2}\t|", names), encoding="utf-8")
    tree = load(lines("{0}\t|\t{1}\t|\t{2}\t|\t\t|\t0\t|\t1\t|\t11\t|", nodes), names=tmp_path / "names.dmp")
    assert leaf_paths(tree) == ["life > cells > Bacteria > Aa > Aa b", "life > cells > Bacteria > Aa > Aa c"]


def test_gtdb_genomes_are_aliases_of_their_species(load):
    tree = load(
        "RS_GCF_01.1\td__Bacteria;p__Alpha;g__Aa;s__Aa one\n"
        "RS_GCF_02.1\td__Bacteria;p__Alpha;g__Aa;s__Aa one\n"
        "GB_GCA_03.1\td__Bacteria;p__Beta;g__Bb;s__Bb two\n"
    )
    assert tree.describe() == "7 nodes, 2 leaves, depth 3"
    assert tree.index("RS_GCF_01.1") == tree.index("RS_GCF_02.1") == tree.index("s__Aa one")


@pytest.mark.parametrize("header", ["Feature ID\tTaxon\n", "#OTU ID\ttaxonomy\n#q2:types\tcategorical\n", ""])
def test_bare_rank_prefixes_are_empty_ranks(load, leaf_paths, header):
    typed = "k__A; p__B; c__; o__"
    tree = load(f"{header}7\t{typed}\n8\tk__A; p__B; c__C; o__D\n9\tk__A; p__E; c__; o__F\n10\t{typed}\n")
    assert leaf_paths(tree) == ["k__A > p__B > c__C > o__D", "k__A > p__E > o__F"]
    assert tree.index(typed) == tree.index("7") == tree.index("10") == tree.index("p__B")


@pytest.mark.parametrize("has_epithet", [True, False])
def test_inaturalist_categories(load, has_epithet):
    species = [
        ("Aves", "Strigidae", "Bubo", "bubo"),
        ("Aves", "Strigidae", "Bubo", "major"),
        ("Insecta", "Apidae", "Apis", "major"),
    ]
    categories = [
        {
            "id": number,
            "name": f"{genus} {epithet}",
            "common_name": f"Beast {number}",
            "supercategory": "Animals",
        }
        | {"kingdom": "Animalia", "class": group, "family": family, "genus": genus}
        | ({"specific_epithet": epithet} if has_epithet else {})
        for number, (group, family, genus, epithet) in enumerate(species)
    ]
    tree = load(
        json.dumps({"info": {}, "images": [{"id": 5, "file_name": "a.jpg"}], "categories": categories})
    )
    assert [tree.ids[leaf] for leaf in tree.leaves] == ["0", "1", "2"]
    assert tree.path(tree.index("Beast 2")) == "Animalia > Insecta > Apidae > Apis > Apis major"


def test_open_images_lists_a_node_under_each_parent_and_parts_are_not_kinds(load, leaf_paths):
    ball = {"LabelName": "/m/ball"}
    toy = {
        "LabelName": "/m/toy",
        "Subcategory": [ball, {"LabelName": "/m/doll"}],
        "Part": [{"LabelName": "/m/key"}],
    }
    sport = {
        "LabelName": "/m/sport",
        "Subcategory": [ball, {"LabelName": "/m/bat", "Part": [{"LabelName": "/m/grip"}]}],
    }
    tree = load(json.dumps({"LabelName": "/m/all", "Subcategory": [toy, sport]}))
    assert tree.ids == ("/m/all", "/m/toy", "/m/ball", "/m/doll", "/m/sport", "/m/bat")
    assert "Several parents were given for 1 node" in tree.warnings[1]
    assert "'Part' were not read" in tree.warnings[0]


@pytest.mark.parametrize(
    ("template", "header"), [("{0}\t{1}", None), ("{0} {1}", None), ('{0},"{1}"', "code,description")]
)
def test_dotted_codes_with_titles(load, leaf_paths, template, header):
    codes = [
        ("A00", "Cholera"),
        ("A00.0", "Cholera, classical"),
        ("A00.1", "El Tor"),
        ("A01", "Typhoid fevers"),
        ("A01.0", "Typhoid"),
    ]
    tree = load(lines(template, codes, header))
    assert tree.ids == ("root", "A00", "A00.0", "A00.1", "A01", "A01.0")
    assert leaf_paths(tree) == [
        "Cholera > Cholera, classical",
        "Cholera > El Tor",
        "Typhoid fevers > Typhoid",
    ]


def test_numbered_outline(load, leaf_paths):
    tree = load("1 Birds\n1.1 Barn owl\n1.2 Jay\n1.10 Kite\n2 Fish\n2.1 Cod\n")
    assert leaf_paths(tree) == ["Birds > Barn owl", "Birds > Jay", "Birds > Kite", "Fish > Cod"]


def test_label_file_with_classes_at_inner_nodes(load, leaf_paths):
    rows = [
        "u0;;;;blank",
        "u1;aves;bubo;bubo;eagle owl",
        "u2;aves;;;bird",
        "u3;aves;bubo;major;big owl",
        "u4;mammalia;felis;catus;cat",
        "u5;mammalia;felis;catus;house cat",
        "u6;mammalia;felis;;felis species",
    ]
    tree = load("\n".join(rows))
    assert leaf_paths(tree) == [
        "blank",
        "bird > bubo > eagle owl",
        "bird > bubo > big owl",
        "mammalia > felis species > cat",
    ]
    assert tree.index(rows[5]) == tree.index("u4") == tree.index("house cat") == tree.index("Felis catus")
    assert tree.index(rows[2]) == tree.index("aves")


def test_table_with_a_row_for_each_image(load, leaf_paths):
    species = [("Aves", "Bubo", "bubo"), ("Aves", "Bubo", "major"), ("Insecta", "Apis", "major")] * 3
    rows = [(number, *row) for number, row in enumerate(species)]
    tree = load(
        lines(
            "{0},{0}.jpg,Animalia,{1},{2},{3},{2} {3},train",
            rows,
            "id,file,kingdom,cls,genus,species,class,split",
        )
    )
    assert leaf_paths(tree)[2] == "Animalia > Insecta > Apis > Apis major"
    assert set(tree.aliases) == {"Bubo bubo", "Bubo major", "Apis major"}


def test_class_column_is_the_label_when_it_is_finer_than_the_ranks_below(load, leaf_paths):
    tree = load(
        "family,genus,species,class\nF,Bubo,bubo,Bubo bubo\n"
        "F,Bubo,major,Bubo major\nG,Apis,major,Apis major\n"
    )
    assert leaf_paths(tree) == ["F > Bubo > Bubo bubo", "F > Bubo > Bubo major", "G > Apis > Apis major"]


def test_numbered_coarse_and_fine_classes_share_numbers_but_not_nodes(load):
    tree = load("fine_label,coarse_label\n0,1\n1,0\n2,1\n3,0\n")
    assert [tree.path(tree.index(leaf)) for leaf in "0123"] == [
        "root > 1 > 0",
        "root > 0 > 1",
        "root > 1 > 2",
        "root > 0 > 3",
    ]


def test_groups_with_their_members(load, leaf_paths):
    tree = load("fruit,apple,pear\nveg,kale,leek,pea\nnuts,pecan\n")
    assert (tree.format, len(tree.leaves), tree.depth) == ("children", 6, 2)


def test_space_separated_children_of_any_number(load):
    assert load("r a b c\na d\nb e f g h\nc i j\n").describe() == "11 nodes, 7 leaves, depth 2"


def test_edges_with_names_beside_them(load, leaf_paths):
    tree = load("parent_id,parent_name,child_id,child_name\n1,animal,2,bird\n2,bird,3,owl\n1,animal,4,cat\n")
    assert (tree.ids, leaf_paths(tree)) == (("1", "2", "3", "4"), ["animal > bird > owl", "animal > cat"])


def test_parents_given_by_name_beside_ids(load):
    tree = load("id,name,parent\n7,animal,\n8,bird,animal\n9,owl,bird\n10,cat,animal\n")
    assert (tree.ids, tree.path(2)) == (("7", "8", "9", "10"), "animal > bird > owl")


def test_newick_support_values_are_not_names(load):
    tree = load("((a,b)100,((c,d)100,e)0.95);")
    assert tree.ids == ("root", "clade 1", "a", "b", "clade 2", "clade 3", "c", "d", "e")


def test_newick_names_may_be_wrapped_or_quoted(load):
    assert load("(Gink\ngo:1, 'it''s (a), b':2)top;").ids == ("top", "Ginkgo", "it's (a), b")
