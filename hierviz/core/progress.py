"""Telling how far a long piece of work has come."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with how much is done, and the total."""


def part_of(progress: Progress | None, number: int, parts: int) -> Progress:
    """The progress of one of several parts, told as hundredths of a part."""

    def advance(done: int, total: int) -> None:
        if progress:
            progress(100 * number + 100 * done // total, 100 * parts)

    return advance
