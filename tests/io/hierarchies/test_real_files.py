"""Published taxonomies, which are not part of the project. Skipped where they are absent."""

import pytest

from hierviz.io.hierarchies import load_hierarchy

EXPECTED = {
    "hierarchies/inat21.csv": ("edges", 16344, 10000, 7),
    "hierarchies/nabirds_hierarchy.txt": ("edges", 1011, 555, 4),
    "hierarchies/rcv1.taxonomy": ("children", 104, 82, 4),
    "hierarchies/bioclip_rare_species_metadata.csv": ("ranks", 1024, 400, 6),
    "hierarchies/taxonomy-with-ids.en-US.txt": ("paths", 5596, 4719, 7),
    "hierarchies/qiime_taxonomy.tsv": ("paths", 1727, 996, 7),
    "hierarchies/speciesnet_labels.txt": ("ranks", 3538, 2121, 5),
    "hierarchies/flare.json": ("nested", 252, 220, 4),
    "hierarchies/panoptic_coco_categories.json": ("categories", 161, 133, 2),
    "hierarchies/9k.tree": ("darknet", 9419, 7573, 17),
    "hierarchies/int_node_labels.nwk": ("newick", 55, 28, 12),
    "hierarchies/cifar_hierarchy.txt": ("indented", 163, 100, 8),
    "hierarchies/medleydb_taxonomy.yaml": ("nested", 141, 122, 3),
    "hierarchies/iab_content_taxonomy_3.1.tsv": ("parents", 705, 619, 4),
    "imagenet/imagenet_fiveai.csv": ("edges", 1372, 1000, 15),
    "imagenet/imagenet_isa.txt": ("edges", 1372, 1000, 15),
    "cifar100/cifar.parent-child.txt": ("edges", 163, 100, 8),
    "cifar100/superclasses.csv": ("ranks", 121, 100, 2),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts(cases, name):
    tree = load_hierarchy(cases / name)
    assert (tree.format, len(tree), len(tree.leaves), tree.depth) == EXPECTED[name]
    assert all("skipped as a title" in warning for warning in tree.warnings)


@pytest.mark.parametrize(
    ("name", "nodes", "shared"),
    [("audioset_ontology.json", 633, "38 nodes"), ("wordnet.parent-child.txt", 74402, "1,422 nodes")],
)
def test_several_parents(cases, name, nodes, shared):
    tree = load_hierarchy(cases / "hierarchies" / name)
    [warning] = tree.warnings
    assert len(tree) == nodes
    assert shared in warning


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("hierarchies/9k.tree", "hierarchies/9k.names"),
        ("hierarchies/nabirds_hierarchy.txt", "hierarchies/nabirds_classes.txt"),
        ("imagenet/imagenet_isa.txt", "imagenet/imagenet_class_index.json"),
        ("imagenet/imagenet_fiveai.csv", "imagenet/imagenet_fiveai_names.json"),
        ("cifar100/cifar.parent-child.txt", "cifar100/id_names.txt"),
    ],
)
def test_every_leaf_gets_a_name(cases, name, names):
    tree = load_hierarchy(cases / name, names=cases / names)
    assert all(tree.names[leaf] != tree.ids[leaf] for leaf in tree.leaves)


@pytest.mark.parametrize(
    ("name", "header", "labels_in"),
    [
        ("speciesnet_labels.txt", 0, lambda line: [line, line.split(";")[0]]),
        ("qiime_taxonomy.tsv", 1, lambda line: line.split("\t")),
        ("taxonomy-with-ids.en-US.txt", 1, lambda line: [line, *line.split(" - ", 1)]),
        (
            "bioclip_rare_species_metadata.csv",
            1,
            lambda line: [line.split(",")[-1], ">".join(line.split(",")[1:8])],
        ),
    ],
)
def test_all_the_ways_in_which_a_row_names_its_class_agree(cases, name, header, labels_in):
    path = cases / "hierarchies" / name
    tree = load_hierarchy(path)
    for line in path.read_text(encoding="utf-8").splitlines()[header::7]:
        assert len({tree.index(label) for label in labels_in(line)}) == 1
