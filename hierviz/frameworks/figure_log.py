"""The figures that a training loop logs at each evaluation, and the warnings that it has been given."""

from collections.abc import Iterable
from math import nan

from hierviz.core.figures import SUMMARY_FIGURES, figures_for
from hierviz.core.fronts import checked_threshold
from hierviz.core.metric_names import with_ours
from hierviz.core.metrics import Metric, MetricLike, metric_named
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError, one_or_several, quoted, warn_of
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.processes import Processes
from hierviz.notes import Note

Figures = MetricLike | Iterable[MetricLike] | None
_FIGURES = figures_for()
_NO_EXAMPLES = Note(
    "no_examples",
    "The figures are NaN, as there were no examples: no batch came, or every label was ignored.",
)


class FigureLog:
    def __init__(self, figures: Figures, threshold: float | OperatingPoint) -> None:
        listed = one_or_several(SUMMARY_FIGURES if figures is None else figures)
        if not listed:
            raise InputError('No figure is asked for. Name some, such as "AC", or give None for the summary.')
        self.higher_is_better = dict(map(_name_and_direction, listed))
        """For each figure, by its name."""
        # Names stay names, which can be pickled where a formula can't.
        self._metrics = [one for one in listed if one not in _FIGURES]
        with_ours(self._metrics)  # A name that is taken is an error before any training.
        if not isinstance(threshold, OperatingPoint):
            threshold = checked_threshold(threshold, "threshold")
        self._threshold = threshold
        self._warned_of: set[str] = set()

    def values(self, evaluation: Evaluation | None) -> dict[str, float]:
        if evaluation is None:
            return dict.fromkeys(self.higher_is_better, nan)
        names = self.higher_is_better.keys()
        values: dict[str, float] = {}
        if names & _FIGURES.keys():
            values |= evaluation._figures()
        if names - _FIGURES.keys():
            values |= evaluation.at(evaluation.threshold_at(self._threshold), metrics=self._metrics)
        return {name: values[name] for name in names}

    def warn(self, evaluation: Evaluation | None, processes: Processes) -> None:
        """Once for each kind of note, as its numbers change at every epoch, and in one of the processes."""
        notes = [_NO_EXAMPLES] if evaluation is None else evaluation.warnings
        new = [note for note in notes if note.code not in self._warned_of]
        self._warned_of.update(note.code for note in new)
        if processes.rank == 0:
            warn_of(new)


def _name_and_direction(wanted: MetricLike) -> tuple[str, bool]:
    if isinstance(wanted, str) and wanted in _FIGURES:
        return wanted, _FIGURES[wanted].higher_is_better
    if isinstance(wanted, Metric) and wanted.name in _FIGURES:
        raise InputError(f"hierviz has its own figure {quoted(wanted.name)}. Give your metric another name.")
    try:
        metric = metric_named(wanted)
    except InputError as error:
        raise InputError(f"{error} Or name a figure of the whole curve: {', '.join(_FIGURES)}.") from None
    return metric.name, metric.higher_is_better
