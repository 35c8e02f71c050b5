"""A title, group, seed and hyper-parameters for each run, from where its scores are. A step, on request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from hierviz.errors import InputError, quoted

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
_STEP_WORDS = ("step", "iteration", "iter", "epoch", "checkpoint", "ckpt")
# Not the start of 1.5, 10k or 1e4.
_WHOLE_NUMBER = r"(\d{1,3}(?:,\d{3})+|\d{1,15})(?![.,]?\d|[kme](?![a-z]))"
_CHECKPOINT = re.compile(r"[-_. ]?(?<![a-z])(?:checkpoint|ckpt)s?(?![a-z])", re.IGNORECASE)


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


def step_words(names: Sequence[str]) -> list[str]:
    """The usual words for a step that have a number after them in every name. They are only ever offered.

    >>> step_words(["epoch=1-step=500", "epoch=2-step=1000"])
    ['step', 'epoch']
    >>> step_words(["step10k"]), step_words(["misstep2"])
    ([], [])
    """
    return [word for word in _STEP_WORDS if all(_number_after(word).search(name) for name in names)]


def step_in(name: str, word: str) -> int:
    """The last number that follows this word."""
    if not (numbers := _number_after(word).findall(name)):
        raise InputError(
            f"{quoted(name)} has no whole number after {quoted(word)}. Name the word that the step follows, "
            "or give the step itself."
        )
    return int(numbers[-1].replace(",", ""))


def without_step(name: str, word: str) -> str:
    """What all of a model's checkpoints have in common.

    >>> without_step("hxe/checkpoints/epoch=2-step=1000.npy", "step"), without_step("HXE, round 3", "round")
    ('hxe//.npy', 'HXE')
    """
    *_, last = _number_after(word).finditer(name)
    name = name[: last.start()] + name[last.end() :]
    for usual in _STEP_WORDS:
        name = _number_after(usual).sub("", name)
    return _CHECKPOINT.sub("", name)


def _number_after(word: str) -> re.Pattern[str]:
    if not isinstance(word, str) or not word:
        raise InputError('`step_after` takes the word that the step follows, such as "epoch".')
    start = "(?<![a-z])" if word[0].isalpha() else ""
    return re.compile(rf"[-_. ,]*{start}{re.escape(word)}s?[-_= /]?{_WHOLE_NUMBER}", re.IGNORECASE)
