"""Slow results that last as long as the evaluation that they belong to."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from hierviz.analysis.evaluation import Evaluation
from hierviz.core.memo import Memo

_T = TypeVar("_T")
_RESULTS_OF_A_KIND = 10
_memos: WeakKeyDictionary[Evaluation, dict[str, Memo[Any]]] = WeakKeyDictionary()


def kept(evaluation: Evaluation, kind: str, key: Hashable, compute: Callable[[], _T]) -> _T:
    """Results of one kind never push out those of another.

    The result must not refer to the evaluation, or neither would ever be freed.
    """
    result: _T = (
        _memos.setdefault(evaluation, {}).setdefault(kind, Memo(_RESULTS_OF_A_KIND)).get(key, compute)
    )
    return result
