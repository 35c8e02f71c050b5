"""What the columns and fields of a hierarchy are called, as patterns over `header_key`."""

import re

_IDENTIFIER = r"(id|ids|uid|uuid|key|code|index|idx|wnid|mid|number|no)"

ID = re.compile(rf"(.+ )?{_IDENTIFIER}|taxid|taxonid|classid|synset|otu|asv|accession")
NAME = re.compile(
    r"((class|category|label|node|taxon|display|scientific|canonical|full|pref|preferred|child) ?)?"
    r"(name|label)( txt| en)?|title|class|term"
)
OTHER_NAME = re.compile(r"(common|vernacular|english) ?name|common|description|desc")
PARENT = re.compile(
    r"parent(s| .+|id|name|code|key)?|.+ parent( id)?|pid|hypernyms?|broader|is a|sub ?class of|ancestry"
)
GROUP = re.compile(r"super ?(class|category)")
CHILD = re.compile(r"child( .+|id)?|hyponym|narrower")
CHILDREN = re.compile(
    r"children( .+)?|child (ids|nodes)|childs|kids|hyponyms"
    r"|sub ?(categories|classes|topics|types|groups|nodes)"
)
EDGE_START = re.compile(r"(source|src|from)( .+)?")
EDGE_END = re.compile(r"(target|dst|to)( .+)?")
PATH = re.compile(r"((full|category|class|label) )?(path|lineage|taxonomy|hierarchy|breadcrumbs?)|taxon")
EXAMPLE = re.compile(
    r"(image|img|photo|file|example|sample|doc|document|text|sentence|url|filename|filepath)( .+)?"
)
DEPTH = re.compile(r"level|lvl|depth|tier|rank")
RANK = re.compile(r"(.+ |taxon)?rank( name)?")
NOT_A_RANK = re.compile(
    r"split|set|fold|subset|(.+ )?(rank|status|license|source|author|date)|description|notes?"
)

_TAXONOMIC_RANKS = """
    realm domain superkingdom kingdom subkingdom superphylum phylum division subphylum
    superclass class subclass infraclass superorder order suborder infraorder
    superfamily family subfamily tribe subtribe genus subgenus species subspecies
"""
TAXONOMIC_RANKS = _TAXONOMIC_RANKS.split()
RANK_SYNONYMS = {
    "cls": "class",
    "klass": "class",
    "clazz": "class",
    "specificepithet": "species",
    "epithet": "species",
    "infraspecificepithet": "subspecies",
}
RANK_PREFIXES = {
    "d__": "domain",
    "sk__": "superkingdom",
    "k__": "kingdom",
    "p__": "phylum",
    "c__": "class",
    "o__": "order",
    "f__": "family",
    "g__": "genus",
    "s__": "species",
    "t__": "strain",
}
GENERAL_RANKS = {
    word: level
    for level, words in enumerate(
        [
            "domain department sector section",
            "supercategory superclass supergroup supertype coarse maincategory parent",
            "group",
            "category topic type subgroup",
            "class",
            "subcategory subclass subtopic subtype",
            "subsubcategory fine leaf",
        ]
    )
    for word in words.split()
}
"""Words for the levels of other trees, with a greater number for a finer level."""
