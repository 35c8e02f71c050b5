"""A title, group, seed and hyper-parameters for each run, from where its scores are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

_SEED = re.compile(r"(?:^|[-_. ,])(?:seed[-_= ]?|s)(\d{1,18})(?=$|[-_. ,])", re.IGNORECASE)
_SETTING = re.compile(r"([A-Za-z]+)=(-?\d+(?:\.\d+)?(?:e-?\d+)?)")
_ENDINGS = re.compile(r"(\.[A-Za-z]\w*)+(?=$|:)")
# Words that say what a file holds, and not which model wrote it.
_GENERIC = re.compile(
    r"(?:^|[-_. ])(?:logits?|scores?|probs?|probabilities|preds?|predictions|outputs?|results|runs|shards"
    r"|test|val|valid|validation|eval)(?=$|[-_. ])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RunName:
    title: str
    group: str | None = None
    seed: int | None = None
    hyperparameters: dict[str, float | str | bool] = field(default_factory=dict)


def names_from_paths(paths: Sequence[PurePath]) -> list[RunName]:
    """Runs whose paths differ only in a seed share a group.

    >>> [name.title for name in names_from_paths([PurePath("hxe/seed1/logits.npy"), PurePath("flat_s2.npy")])]
    ['hxe, seed 1', 'flat, seed 2']
    """
    shared = set.intersection(*(set(path.parts[:-1]) for path in paths)) if paths else set()
    return [_name(path, shared) for path in paths]


def _name(path: PurePath, shared_folders: set[str]) -> RunName:
    stem = _ENDINGS.sub("", path.name)
    seed = None
    words: list[str] = []
    # From the file upwards: all that sets this path apart, and more only until there is a name.
    for part in (stem, *reversed(path.parent.parts[bool(path.anchor) :])):
        if words and part in shared_folders and part is not stem:
            break
        if seed is None and (found := _SEED.search(part) or re.fullmatch(r"(\d{1,5})", part)):
            seed, part = int(found[1]), part[: found.start()] + part[found.end() :]
        if word := _GENERIC.sub("", part).strip("-_. ,"):
            words.insert(0, word)
    group = "/".join(words) or stem
    settings: dict[str, float | str | bool] = {key: float(value) for key, value in _SETTING.findall(group)}
    if seed is None:
        return RunName(group, hyperparameters=settings)
    return RunName(f"{group}, seed {seed}", group, seed, settings)
