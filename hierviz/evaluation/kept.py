"""Keeping a function's results in the memo of the run that it is asked about."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import ref

from hierviz.evaluation.any_run import AnyRun, predictions_in

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Run = TypeVar("_Run", bound=AnyRun)
_Question = Callable[Concatenate[_Run, _P], _T]


def recent(keep: int) -> Callable[[_Question[_Run, _P, _T]], _Question[_Run, _P, _T]]:
    """For what a page asks several times. The results are shared: never change one."""

    def decorate(compute: _Question[_Run, _P, _T]) -> _Question[_Run, _P, _T]:
        @wraps(compute)
        def remembering(run: _Run, /, *args: _P.args, **options: _P.kwargs) -> _T:
            predictions_in(run)
            # Two runs that were compared both ways must not keep each other alive.
            values = (ref(v) if isinstance(v, AnyRun) else repr(v) for v in (*args, *options.values()))
            key: tuple[object, ...] = (*values, *options)
            return run._memo.get(compute, key, partial(compute, run, *args, **options), keep)

        return remembering

    return decorate
