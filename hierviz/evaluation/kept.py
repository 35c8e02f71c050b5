"""Keeping a function's results in the memo of the evaluation that it is asked about."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import ref

from hierviz.evaluation.evaluation import Evaluation, checked

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Question = Callable[Concatenate[Evaluation, _P], _T]


def recent(keep: int) -> Callable[[_Question[_P, _T]], _Question[_P, _T]]:
    """For what a page asks several times. The results are shared: never change one."""

    def decorate(compute: _Question[_P, _T]) -> _Question[_P, _T]:
        @wraps(compute)
        def remembering(evaluation: Evaluation, /, *args: _P.args, **options: _P.kwargs) -> _T:
            # Two runs that were compared both ways must not keep each other alive.
            values = (ref(v) if isinstance(v, Evaluation) else repr(v) for v in (*args, *options.values()))
            key: tuple[object, ...] = (*values, *options)
            return checked(evaluation)._memo.get(
                compute, key, partial(compute, evaluation, *args, **options), keep
            )

        return remembering

    return decorate
