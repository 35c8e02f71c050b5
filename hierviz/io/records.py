"""What the readers hand over: scores, labels and examples, as yet unmatched to a hierarchy."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import pandas as pd
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.arrays import Flags, Indices
from hierviz.core.reading import Reading
from hierviz.io.formats.choices import Choices


@dataclass(frozen=True, eq=False)
class Labels:
    values: NDArray[Any]
    """One for each row: all integers (int64), or all text (objects that are `str`)."""
    missing: Flags | None = None
    """Rows with no label. Their values mean nothing."""
    ids: tuple[str, ...] | None = None
    """Each row's example id, where the file has them."""
    one_hot_width: int | None = None
    """Set where the integers are the positions of the ones in rows of this width."""
    warnings: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    possible_ids: tuple[str, ...] | None = None
    """As in `Scores`."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Indices | slice) -> "Labels":
        """Without their ids."""
        missing = None if self.missing is None else self.missing[rows]
        return replace(self, values=self.values[rows], missing=missing, ids=None, possible_ids=None)


@dataclass(frozen=True, eq=False)
class Scores:
    """A matrix with a row for each example, read a few rows at a time."""

    shape: tuple[int, int]
    read: Callable[[int, int], Tensor]
    """The rows from start up to stop, in floating point. They may be the user's own memory: never write."""
    classes: tuple[str, ...] | None = None
    """What the file calls each column."""
    top_k: bool = False
    """Each row lists only some classes. The columns are then those that any row lists, and the rest is 0."""
    list_lengths: Indices | None = None
    """For top-k output, how many classes each row gives some probability."""
    ids: tuple[str, ...] | None = None
    """Each row's example id, where the file has them."""
    labels: Labels | None = None
    """Labels that stand in the same file."""
    failed: Flags | None = None
    """Rows for which the model gave no output. Their values mean nothing."""
    warnings: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    possible_ids: tuple[str, ...] | None = None
    """From a column that isn't called id, or an index. They serve only if the other side has them too."""

    def __len__(self) -> int:
        return self.shape[0]


@dataclass(frozen=True, eq=False)
class ClassList:
    names: tuple[str, ...]
    """What each column of the scores is called, in order."""
    warnings: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True, eq=False)
class Examples:
    """What is known of each example besides its label."""

    table: pd.DataFrame
    """Text columns: `id`, `text` and `image` where the file has them, and any others, to group by."""
    labels: Labels | None = None
    """Labels that stand in the same file."""
    warnings: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    possible_ids: tuple[str, ...] | None = None
    """As in `Scores`."""

    @property
    def ids(self) -> tuple[str, ...] | None:
        return tuple(self.table["id"]) if "id" in self.table else None

    def __len__(self) -> int:
        return len(self.table)


_Record = TypeVar("_Record", Labels, Scores, ClassList, Examples)


def with_reading(record: _Record, choices: Choices) -> _Record:
    return replace(record, warnings=choices.warnings(), reading=choices.reading())


class _HasWarnings(Protocol):
    @property
    def warnings(self) -> tuple[str, ...]: ...


def joined_warnings(shards: Iterable[_HasWarnings]) -> tuple[str, ...]:
    """Each once, however many shards have it."""
    return tuple(dict.fromkeys(warning for shard in shards for warning in shard.warnings))
