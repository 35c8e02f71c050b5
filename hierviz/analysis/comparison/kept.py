"""Slow results that last as long as the evaluation that they belong to."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from hierviz.analysis.evaluation import Evaluation
from hierviz.core.memo import Memo

_T = TypeVar("_T")
_RESULTS_EACH = 16
_memos: WeakKeyDictionary[Evaluation, Memo[Any]] = WeakKeyDictionary()


def kept(evaluation: Evaluation, key: Hashable, compute: Callable[[], _T]) -> _T:
    """The result must not refer to the evaluation, or neither would ever be freed."""
    result: _T = _memos.setdefault(evaluation, Memo(_RESULTS_EACH)).get(key, compute)
    return result
