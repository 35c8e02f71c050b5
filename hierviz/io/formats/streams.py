"""Reading any rows from data that can only be decoded forwards."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from hierviz.errors import InputError
from hierviz.io.formats.stored import Block, joined_blocks

_BLOCK_BYTES = 1 << 25
_KEPT_BYTES = 4 * _BLOCK_BYTES


def rows_per_block(row_bytes: int) -> int:
    return max(1, _BLOCK_BYTES // max(1, row_bytes))


class Stream:
    """Keeps the latest blocks, because threads ask for their rows slightly out of order.

    Decoding can begin at any row in `starts`, and `blocks_from` gives the blocks from there to the end.
    """

    def __init__(
        self, rows: int, starts: Sequence[int], blocks_from: Callable[[int], Iterator[Block]]
    ) -> None:
        self._rows = rows
        self._starts = starts
        self._blocks_from = blocks_from
        self._lock = threading.Lock()
        self._served = 0
        self._forget()

    def read(self, start: int, stop: int) -> Block:
        with self._lock:
            try:
                rows = self._decode(start, stop)
            except BaseException:
                self._forget()
                raise
            self._served += stop - start
            # Without this, every shard of a run would hold on to its last blocks.
            if self._served >= self._rows:
                self._served = 0
                self._forget()
            return rows

    def _forget(self) -> None:
        self._coming: Iterator[Block] = iter(())
        self._kept: deque[tuple[int, Block]] = deque()
        self._end = 0

    def _decode(self, start: int, stop: int) -> Block:
        nearest = self._starts[bisect_right(self._starts, start) - 1]
        if not self._kept or start < self._kept[0][0] or nearest > self._end:
            self._forget()
            self._coming, self._end = self._blocks_from(nearest), nearest
        while self._end < stop:
            if (block := next(self._coming, None)) is None:
                raise InputError("The file holds fewer rows than it declares. Save or copy it again.")
            self._kept.append((self._end, block))
            self._end += len(block)
            self._drop_blocks_before(start)
        wanted = [(first, block) for first, block in self._kept if start - len(block) < first < stop]
        return joined_blocks([block[max(0, start - first) : stop - first] for first, block in wanted])

    def _drop_blocks_before(self, row: int) -> None:
        size = sum(block.nbytes for _, block in self._kept)
        while size > _KEPT_BYTES and len(self._kept) > 1 and self._kept[1][0] <= row:
            size -= self._kept.popleft()[1].nbytes
