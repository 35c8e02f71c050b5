"""What the name of a column, or of an array, says that it holds.

A role is a list of patterns, the most telling first, for names as `key_of` spells them.
"""

import re
from collections.abc import Iterable, Sequence

Role = tuple[re.Pattern[str], ...]

_TYPE = re.compile(r"\((str|string|int|integer|text|optional)\)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")


def _role(*patterns: str) -> Role:
    return tuple(map(re.compile, patterns))


_FORM = "(ids?|idx|index|indices|names?|text|str)?"
_CLASS = "(labels?|class|classes|category|categories|species|taxon)"
_TOP = "(top|topk)?"

ID = _role(
    "(example|sample|instance)?(id|uid|uuid)s?",
    "(image|img|file|photo|clip|audio|doc|document|text|row|item|record|observation)ids?",
    "(feature|asv|otu|seq|sequence|query|read|cell|object)ids?",
    "example|sample|instance|otu|asv|barcode",
)
FILE = _role("(image|img|photo)(file)?(path|name|url)?s?", "file(path|name)?s?", "(begin)?paths?|beginfile")
ANY = _role(".*")
ROW_NUMBER = _role("idx|index|row|rownames")
UNNAMED = _role(r"|unnamed\d+|indexlevel\d+")
TEXT = _role("text", "sentence|sequence|caption|content|description|abstract|title|input|query")

TRUTH = _role(
    f"(true|gt|groundtruth|actual|gold|correct|target){_CLASS}{_FORM}",
    "ytrue|true|truth|groundtruth|gt|gold|actual|obs|observed",
)
LABEL = TRUTH + _role("(fine|class)?labels?", "targets?|y|ytest|yval", f"label{_FORM}")
CLASS = _role(f"{_TOP}{_CLASS}{_FORM}", f"(node|leaf|synset|wnid){_FORM}s?")
PREDICTION = _role(f"(y|top1?)?(pred|predicted|prediction)s?{_CLASS}?{_FORM}", f"top1?{_CLASS}?|argmax")
ANSWER = PREDICTION + _role("(model)?(answer|response|guess)s?")
SCORE_WORDS = "logit|score|prob|proba|probability|probabilities|conf|confidence|p|softmax|output"
SCORE = _role(f"{_TOP}(y|class|pred|predicted|prediction|confidence)?(log)?({SCORE_WORDS})s?")
CLASS_LIST = _role("id2label|idx(to|2)(class|label)", "label2id|(class|label)(to|2)(idx|index|id)")
CLASS_LIST += _role("classes|(class|label|target)names|classids|categories|wnids|synsets")
STATISTIC = _role(
    "(loss|nll|entropy|margin|confidence|uncertainty|correct|accuracy|max|sum|total|rank|count|weight|"
    "epoch|step|batch|fold|seed|split|group|time|timestamp|latency|year|latitude|longitude|width|height)"
)


_RANKS = """
    realm domain superkingdom kingdom subkingdom superphylum phylum division subphylum
    superclass class subclass infraclass superorder order suborder infraorder
    superfamily family subfamily tribe subtribe genus subgenus species subspecies
"""
RANKS = _RANKS.split()
"""Of living things, from the top."""
LEVEL = _role(*RANKS, r"(level|column)?\d+")
"""One step of a path. A DataFrame that was made from an array has "column 0" and so on."""
_RANK_SYNONYMS = {
    **dict.fromkeys(("cls", "klass", "clazz"), "class"),
    **dict.fromkeys(("specificepithet", "epithet"), "species"),
    "infraspecificepithet": "subspecies",
}
_AROUND_A_RANK = re.compile(r"^(taxon|tax) | (name|names|label|labels|id|idx|index|code)$")


def rank_word(words: str) -> str:
    """The rank in a column's `words_of`: "genus name" gives "genus"."""
    word = _AROUND_A_RANK.sub("", words).replace(" ", "")
    return _RANK_SYNONYMS.get(word, word)


def words_of(name: str) -> str:
    """A column's name as words: "parentID", "Parent_Id" and "# parent id" give "parent id"."""
    return " ".join(_WORD.findall(_TYPE.sub("", name))).casefold()


def key_of(name: str) -> str:
    """One spelling for "Image_ID", "image id" and "imageId"."""
    return words_of(name).replace(" ", "")


def has_role(key: str, role: Role) -> bool:
    return any(pattern.fullmatch(key) for pattern in role)


def is_called(name: str, role: Role) -> bool:
    """Whether a column or an array with this name, in any spelling, has the role."""
    return has_role(key_of(name), role)


def with_role(keys: Sequence[str], role: Role, among: Iterable[int] | None = None) -> list[int]:
    """The positions of the keys that fit, the best first."""
    positions = list(range(len(keys)) if among is None else among)
    return list(dict.fromkeys(n for pattern in role for n in positions if pattern.fullmatch(keys[n])))


def is_column_word(name: str) -> bool:
    """Whether this is a usual name for a column that holds something other than one class's scores."""
    roles = ID + FILE + ROW_NUMBER + TEXT + LABEL + CLASS + ANSWER + SCORE + STATISTIC
    return is_called(name, roles)
