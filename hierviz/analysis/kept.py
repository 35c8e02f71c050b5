"""Slow results that last as long as the evaluation that they belong to. They are shared: never change one."""

from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary, ref

from hierviz.analysis.evaluation import Evaluation, labelled_of
from hierviz.core.memo import Memo

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Question = Callable[Concatenate[Evaluation, _P], _T]
_memos: WeakKeyDictionary[Evaluation, dict[Hashable, Memo[Any]]] = WeakKeyDictionary()


def kept(
    evaluation: Evaluation, kind: Hashable, key: Hashable, compute: Callable[[], _T], capacity: int = 10
) -> _T:
    """Results of one kind never push out those of another.

    The result must not refer to the evaluation, or neither would ever be freed.
    """
    # This refuses what is no evaluation.
    labelled_of(evaluation)
    result: _T = _memos.setdefault(evaluation, {}).setdefault(kind, Memo(capacity)).get(key, compute)
    return result


def recent(capacity: int) -> Callable[[_Question[_P, _T]], _Question[_P, _T]]:
    """Keeps a function's latest results, since a page asks the same question several times."""

    def decorate(compute: _Question[_P, _T]) -> _Question[_P, _T]:
        @wraps(compute)
        def remembering(evaluation: Evaluation, /, *args: _P.args, **options: _P.kwargs) -> _T:
            # Two runs that were compared both ways must not keep each other alive.
            values = (ref(v) if isinstance(v, Evaluation) else repr(v) for v in (*args, *options.values()))
            key: tuple[object, ...] = (*values, *options)
            return kept(evaluation, compute, key, partial(compute, evaluation, *args, **options), capacity)

        return remembering

    return decorate
