"""A title, group, seed and hyper-parameters for each run, from where its scores are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

_SEED = re.compile(r"(?:^|[-_. ,])seed[-_= ]?(\d{1,18})(?=$|[-_. ,])", re.IGNORECASE)
_SETTING = re.compile(r"([A-Za-z]+)=(-?\d+(?:\.\d+)?(?:e-?\d+)?)")
_ENDINGS = re.compile(r"(\.[A-Za-z]\w*)+(?=$|:)")
# Words that say what a file holds, and not which model wrote it.
_GENERIC = re.compile(
    r"(?:^|[-_. ])(?:logits?|scores?|probs?|probabilities|preds?|predictions|outputs?|results|runs|shards"
    r"|test|val|valid|validation|eval)(?=$|[-_. ])",
    re.IGNORECASE,
)
_NO_NAME = re.compile(r"([\W\d_]|b?float|bf|fp|f(?=\d))*", re.IGNORECASE)
"""Numbers and number formats, which can't name a model by themselves."""


@dataclass(frozen=True)
class RunName:
    title: str
    group: str | None = None
    seed: int | None = None
    hyperparameters: dict[str, float | str | bool] = field(default_factory=dict)


def names_from_paths(paths: Sequence[PurePath]) -> list[RunName]:
    """Runs whose paths differ only in the number after the word "seed" share a group.

    >>> paths = ["hxe/seed1/logits.npy", "vit_s16_test.npy", "ckpt/1000/logits.npy", "probs_float16.npy"]
    >>> [name.title for name in names_from_paths(list(map(PurePath, paths)))]
    ['hxe, seed 1', 'vit_s16', 'ckpt/1000', 'probs_float16']
    """
    shared = set.intersection(*(set(path.parts[:-1]) for path in paths)) if paths else set()
    return [_name(path, shared) for path in paths]


def _name(path: PurePath, shared_folders: set[str]) -> RunName:
    stem = _ENDINGS.sub("", path.name)
    seed = None
    words: list[str] = []
    # From the file upwards: all that sets this path apart, and more only until there is a name.
    for part in (stem, *reversed(path.parent.parts[bool(path.anchor) :])):
        if part in shared_folders and not _NO_NAME.fullmatch("".join(words)):
            break
        if seed is None and (found := _SEED.search(part)):
            seed, part = int(found[1]), part[: found.start()] + part[found.end() :]
        if word := _GENERIC.sub("", part).strip("-_. ,"):
            words.insert(0, part.strip("-_. ,") if _NO_NAME.fullmatch(word) else word)
    group = "/".join(words) or stem
    settings: dict[str, float | str | bool] = {key: float(value) for key, value in _SETTING.findall(group)}
    if seed is None:
        return RunName(group, hyperparameters=settings)
    return RunName(f"{group}, seed {seed}", group, seed, settings)
