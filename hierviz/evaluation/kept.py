"""Keeping a function's results in the memo of the run that it is asked about."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import ref

from hierviz.core.metrics import Metric
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.own_rules import Rule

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
            key = (*map(_key_of, (*args, *options.values())), *options)
            return run._memo.get(compute, key, partial(compute, run, *args, **options), keep)

        return remembering

    return decorate


def _key_of(argument: object) -> object:
    # Two runs that were compared both ways must not keep each other alive.
    if isinstance(argument, AnyRun):
        return ref(argument)
    # The text of a user's function is its address, which a later one may have too.
    return argument if isinstance(argument, Metric | Rule) else repr(argument)
