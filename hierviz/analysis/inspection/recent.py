"""A function's latest results for each evaluation, since a page asks the same question several times."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary, ref

from hierviz.analysis.evaluation import Evaluation, labelled_of
from hierviz.core.memo import Memo

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Question = Callable[Concatenate[Evaluation, _P], _T]


def recent(capacity: int) -> Callable[[_Question[_P, _T]], _Question[_P, _T]]:
    """The results are shared, so nobody may change them. They go when the evaluation does."""

    def decorate(compute: _Question[_P, _T]) -> _Question[_P, _T]:
        memos: WeakKeyDictionary[Evaluation, Memo[_T]] = WeakKeyDictionary()

        @wraps(compute)
        def remembering(evaluation: Evaluation, /, *args: _P.args, **options: _P.kwargs) -> _T:
            # This refuses what is no evaluation.
            labelled_of(evaluation)
            # Two runs that were compared both ways must not keep each other alive.
            values = (ref(v) if isinstance(v, Evaluation) else repr(v) for v in (*args, *options.values()))
            memo = memos.setdefault(evaluation, Memo(capacity))
            key: tuple[object, ...] = (*values, *options)
            return memo.get(key, lambda: compute(evaluation, *args, **options))

        return remembering

    return decorate
