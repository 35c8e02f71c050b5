"""A run that is made of other runs: their ensemble, or one of them with other settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from hierviz.core.engine import Hardware
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.core.parametrisations import NodeProbabilities
from hierviz.core.progress import Progress, part_of
from hierviz.core.readout import Readout, Settings
from hierviz.errors import InputError, listed, quoted
from hierviz.evaluation.ensembles import ensemble_of, evaluated_ensemble
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.predictions import Predictions
from hierviz.project.manifest import Run
from hierviz.project.runs import RunOnSplit

_Result = TypeVar("_Result", Evaluation, Predictions)


@dataclass(frozen=True, kw_only=True)
class CombinedRun(RunOnSplit):
    members: tuple[RunOnSplit, ...]
    """Each with this run's allowed classes and pooling in place of its own, where this run has those."""

    @classmethod
    def of(cls, members: Sequence[RunOnSplit], run: Run, **place: Any) -> Self:
        """`run` gains what it takes from its members."""
        if len(members) == 1:
            own = members[0].run
            run = replace(
                run, parametrisation=own.parametrisation, package=own.package, temperature=own.temperature
            )
        else:
            run = replace(run, parametrisation=NodeProbabilities.name)
        fitted = (member.run.trained_on for member in members if member.is_training_data)
        run = replace(run, trained_on=next(filter(None, fitted), run.trained_on))
        return cls(members=tuple(_with_settings(member, run) for member in members), run=run, **place)

    def entries(self) -> list[str | None]:
        return [entry for member in self.members for entry in member.entries()]

    def _stated(self) -> tuple[object, ...]:
        # An ensemble's notes name its members' training data.
        return tuple(
            (*vars(one._settings()).values(), one._stated(), len(one.entries()), one._training())
            for one in self.members
        )

    def _has_own_code(self) -> bool:
        return any(member._has_own_code() for member in self.members)

    def _attached(self, predictions: Predictions, hardware: Hardware) -> Predictions:
        attached = [member._attached(predictions, hardware) for member in self.members]
        return replace(attached[0], _scores=tuple(source for one in attached for source in one._scores))

    def viewed(
        self, parametrisation: ParametrisationLike | None = None, candidates: tuple[str, ...] | None = None
    ) -> Self:
        if len(self.members) == 1:
            members: tuple[RunOnSplit, ...] = (self.members[0].viewed(parametrisation, candidates),)
        elif parametrisation in (None, self.run.parametrisation):
            members = tuple(member.viewed(candidates=candidates) for member in self.members)
        else:
            raise InputError("An ensemble has no parametrisation of its own. Change that of a member.")
        return replace(RunOnSplit.viewed(self, parametrisation, candidates), members=members)

    def has_labels(self) -> bool:
        return all(member.has_labels() for member in self.members)

    def check(self) -> None:
        for member in self.members:
            with self._about(member):
                member.check()

    def readout(self) -> Readout:
        first, *others = (member.readout() for member in self.members)
        if not others:
            return first
        is_assumed = any(readout.order_assumed for readout in (first, *others))
        return replace(first.finished, members=(first, *others), order_assumed=is_assumed)

    def _computed(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Evaluation:
        if len(self.members) == 1:
            return self.members[0]._computed(settings, hardware, progress)

        def evaluate(member: RunOnSplit, advance: Progress) -> Evaluation:
            return member.evaluation(settings.min_threshold, hardware.device, advance)

        return self._mean(evaluate, evaluated_ensemble, progress)

    def _inferred(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Predictions:
        if len(self.members) == 1:
            return self.members[0]._inferred(settings, hardware, progress)

        def infer(member: RunOnSplit, advance: Progress) -> Predictions:
            return member.predictions(hardware.device, advance, min_threshold=settings.min_threshold)

        return self._mean(infer, ensemble_of, progress)

    def _mean(
        self,
        result_of: Callable[[RunOnSplit, Progress], _Result],
        join: Callable[[Sequence[_Result], Progress], _Result],
        progress: Progress | None,
    ) -> _Result:
        results, steps = [], len(self.members) + 1
        for number, member in enumerate(self.members):
            with self._about(member):
                results.append(result_of(member, part_of(progress, number, steps)))
        try:
            return join(results, part_of(progress, steps - 1, steps))
        except InputError as error:
            titles = listed([quoted(member.run.title) for member in self.members])
            raise InputError(f"{error} The members are {titles}.") from None

    @contextmanager
    def _about(self, member: RunOnSplit) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if len(self.members) == 1:
                raise
            raise InputError(f"Its member {quoted(member.run.title)}: {error}") from None


def _with_settings(member: RunOnSplit, run: Run) -> RunOnSplit:
    own = replace(member.run, pool_by=run.pool_by or member.run.pool_by)
    if run.allowed is not None:
        own = replace(own, allowed=run.allowed, allowed_by=run.allowed_by)
    if isinstance(member, CombinedRun):
        member = replace(member, members=tuple(_with_settings(one, run) for one in member.members))
    return replace(member, run=own)
