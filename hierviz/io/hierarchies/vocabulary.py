"""What the columns and fields of a hierarchy are called, as patterns over `words_of`."""

import re

from hierviz.io.formats.roles import rank_word
from hierviz.io.formats.table import Table

_IDENTIFIER = r"(id|ids|identifier|uid|uuid|uri|key|code|index|idx|pk|wnid|mid|number|no)"

ID = re.compile(rf"(.+ )?{_IDENTIFIER}|taxid|taxonid|classid|synset|otu|asv|accession")
NAME = re.compile(
    r"((class|category|code|label|node|taxon|display|scientific|canonical|full|pref|preferred|child) ?)?"
    r"(name|label)( txt| en)?|title|class|term"
)
OTHER_NAME = re.compile(r"(common|vernacular|english) ?name|common|description|desc")
PARENT = re.compile(
    r"parent(s| .+|id|name|code|key)?|.+ parent( id)?|pid|hypernyms?|is a|sub ?class of|ancestry"
    r"|(skos )?broader"
)
GROUP = re.compile(r"super ?(class|category)")
CHILD = re.compile(r"child(?! count)( .+|id)?|hyponym|narrower")
CHILDREN = re.compile(
    r"(.+ )?children( .+)?|child (ids|nodes)|childs|kids|hyponyms"
    r"|sub ?(categories|classes|topics|types|groups|nodes)"
)
EDGE_START = re.compile(r"(source|src|from)( .+)?")
EDGE_END = re.compile(r"(target|dst|to)( .+)?")
PATH = re.compile(
    r"((full|category|class|label) )?(path|breadcrumbs?)|(.+ )?(lineage|taxonomy|hierarchy)|taxon"
)
EXAMPLE = re.compile(
    r"(image|img|photo|file|example|sample|doc|document|text|sentence|url|filename|filepath)( .+)?"
)
DEPTH = re.compile(r"((?!first|second|third|fourth|top|mid|bottom|sub)\w+ )?(level|lvl|depth|tier)|rank")
RANK = re.compile(r"(.+ |taxon)?rank( name)?")
ABOUT_A_NODE = re.compile(
    r"(.+ )?(synonym|aliase?|keyword|tag|example|note|colou?r|rgb|url|link|name|path|ancestor|image"
    r"|attribute|propert(y|ie)|parameter|indicator|pattern|source|reference|translation|mapping)s?"
)
NOT_A_RANK = re.compile(
    r"split|set|fold|subset|(.+ )?(rank|status|license|source|author|date)|description|notes?"
)

OTHER_THAN_RANKS = (ID, EXAMPLE, NOT_A_RANK, OTHER_NAME, DEPTH)

RANK_LETTERS = {
    **{
        rank[0]: rank
        for rank in ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
    },
    **{"sk": "superkingdom", "t": "strain"},
}
GENERAL_RANKS = {
    word: level
    for level, words in enumerate(
        [
            "domain department sector section",
            "supercategory superclass supergroup supertype coarse maincategory parent division major",
            "group",
            "category topic type subgroup minor",
            "class",
            "subcategory subclass subtopic subtype",
            "subsubcategory fine leaf unit",
        ]
    )
    for word in words.split()
}
"""Words for the levels of other trees, with a greater number for a finer level."""
_LEVEL_OF_FIRST_WORD = {
    **dict.fromkeys(("coarse", "super", "major", "main", "primary", "top", "high"), 1),
    **dict.fromkeys(("secondary", "minor", "mid", "middle"), 3),
    **dict.fromkeys(("fine", "detailed", "tertiary", "low"), 6),
}


def matching(table: Table, *patterns: re.Pattern[str]) -> list[int]:
    """The columns that have no role yet, and a name that fits."""
    free = table.free
    return list(dict.fromkeys(n for pattern in patterns for n in free if pattern.fullmatch(table.words[n])))


def level_of(words: str) -> int | None:
    """How fine a level a column's name says that it is, as in "subcategory" and "coarse class name"."""
    if (word := rank_word(words)) in GENERAL_RANKS:
        return GENERAL_RANKS[word]
    first, _, rest = words.partition(" ")
    return _LEVEL_OF_FIRST_WORD.get(first) if rest and not ID.fullmatch(words) else None
