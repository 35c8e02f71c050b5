"""Sharing work among the processes of torch.distributed. Without it, there is one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, TypeVar

from torch import distributed

from hierviz.errors import InputError

_T = TypeVar("_T")


@dataclass(frozen=True)
class Processes:
    """This one's rank, and how many there are. All of them must make the same calls."""

    rank: int = 0
    count: int = 1
    group: Any = None
    """A process group, or None for all processes."""

    @classmethod
    def present(cls, group: Any = None) -> Self:
        if distributed.is_available() and distributed.is_initialized():
            return cls(distributed.get_rank(group), distributed.get_world_size(group), group)
        return cls()

    def share_of(self, items: int) -> range:
        """This process's stretch of that many. It may be empty."""
        return range(items * self.rank // self.count, items * (self.rank + 1) // self.count)

    def gathered(self, own: _T) -> list[_T]:
        """Every process's value, by rank."""
        values: list[Any] = [own] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, own, _on_the_cpu(self.group or distributed.group.WORLD))
        return values

    @contextmanager
    def failing_together(self) -> Iterator[None]:
        """Bad input in one process is raised in all, so that none is left waiting for it."""
        try:
            yield
        except InputError as error:
            self.gathered(str(error))
            raise
        if messages := list(filter(None, self.gathered(""))):
            raise InputError(messages[0])


ALONE = Processes()


@cache
def _on_the_cpu(group: Any) -> Any:
    """The same processes, in a group that needs no GPU.

    NCCL would send objects through each process's current card, and hang where none called `set_device`.
    """
    if "cpu:" in distributed.get_backend_config(group):
        return group
    return distributed.new_group(
        distributed.get_process_group_ranks(group),
        backend="gloo",
        # Only a group's own members come here.
        use_local_synchronization=group is not distributed.group.WORLD,
    )
