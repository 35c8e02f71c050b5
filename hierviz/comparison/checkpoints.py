"""One model at several steps of its training."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral

import pandas as pd

from hierviz.comparison.cells import figure_cells
from hierviz.comparison.comparisons import Comparison, seeds_by_key
from hierviz.core.figures import LEVELS, Figure
from hierviz.core.metrics import MetricLike
from hierviz.errors import InputError, choose, counted, listed, quoted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.pairing import resampling_units
from hierviz.evaluation.wording import figure_text
from hierviz.io.cells import notebook_html
from hierviz.notes import Note

ByStep = Mapping[int, Evaluation | Sequence[Evaluation]]

OPTIMISTIC = (
    "The best is chosen on the examples shown, so its figure is optimistic. Report it on another split."
)
LARGEST_STEP = 2**53
"""An axis has floats, which can't tell larger ones apart."""
_MOST_NAMED = 5


class Checkpoints:
    """One model at several steps of its training.

    Args:
        by_step: {step: evaluation}. A step is a whole number, such as an epoch. A list of evaluations is
            several seeds at that step.
        levels, metrics: As in `Comparison`.

    >>> list(hierviz.comparison.Checkpoints({2000: ev, 1000: runs["Sharp"]}).runs)
    [1000, 2000]
    """

    def __init__(
        self, by_step: ByStep, *, levels: Iterable[float] = LEVELS, metrics: Iterable[MetricLike] = ()
    ) -> None:
        runs = seeds_by_key(by_step, "by step, as in {1000: evaluation, 2000: [seed_0, seed_1]}")
        self.runs = {step: runs[step] for step in sorted(map(checked_step, runs))}
        by_title = {f"Step {step:,}": seeds for step, seeds in self.runs.items()}
        self._comparison = Comparison(by_title, levels=levels, metrics=metrics)

    def __repr__(self) -> str:
        steps = f"{counted(len(self.runs), 'step')}, from {min(self.runs):,} to {max(self.runs):,}"
        return f"<Checkpoints: {steps}{self._marks}>"

    def _repr_html_(self) -> str:
        warnings = [*self._comparison._warnings(), *self.warnings]
        return notebook_html(repr(self)[1:-1], [self.in_words(), figure_cells(self._comparison)], warnings)

    def table(self) -> pd.DataFrame:
        """The figures at each step.

        Returns:
            A row for each step, rising, with the columns of `Comparison.table`.

        >>> series = hierviz.comparison.Checkpoints({1000: runs["Sharp"], 2000: ev})
        >>> series.table()["AC"].round(3).to_dict()
        {1000: 0.811, 2000: 0.814}
        """
        return self._comparison.table().set_axis(pd.Index(list(self.runs), name="step"))

    def spread(self) -> pd.DataFrame:
        """How much the seeds differ at each step.

        Returns:
            The sample standard deviation for each cell of `table`. It is NaN for a single run.

        >>> series = hierviz.comparison.Checkpoints({1000: [ev, runs["Sharp"]], 2000: ev})
        >>> series.spread()["AC"].round(3).to_dict()
        {1000: 0.002, 2000: nan}
        """
        return self._comparison.spread().set_axis(pd.Index(list(self.runs), name="step"))

    def best(self, figure: str = "AC") -> int | None:
        """The step at which a figure is best.

        It is chosen on these examples, so its figure is optimistic: report it on others.

        Args:
            figure: A column of `table`.

        Returns:
            The step with the highest value, or the lowest where lower is better. Of equals it is the
            earliest. It is None if every value is NaN.

        >>> series = hierviz.comparison.Checkpoints({1000: runs["Sharp"], 2000: ev})
        >>> series.best("AC")
        2000
        """
        sign = 1 if self._figure(figure).higher_is_better else -1
        # Checkpoints that agree must not differ by rounding.
        merits = (sign * self.table()[figure]).round(12).dropna()
        return int(merits.index[int(merits.argmax())]) if len(merits) else None

    def in_words(self, figure: str = "AC") -> str:
        """Which step is best, how the last compares with it, and that the best is optimistic.

        Args:
            figure: A column of `table`.

        Returns:
            One or more sentences.

        >>> series = hierviz.comparison.Checkpoints({1000: runs["Sharp"], 2000: ev})
        >>> print(series.in_words())
        AC is highest at step 2,000, with 81.4%... Report it on another split.
        """
        finding = self._finding(figure)
        return f"{finding} {OPTIMISTIC}" if self.table()[figure].count() > 1 else finding

    @cached_property
    def warnings(self) -> list[Note]:
        """What makes the steps unlike each other. Each evaluation has its own warnings besides."""
        notes = []
        first = next(iter(self.runs.values()))[0]
        if unpaired := [
            step
            for step, seeds in self.runs.items()
            if any(resampling_units([first, run]) is None for run in seeds)
        ]:
            text = (
                f"The runs at {_steps_text(unpaired)} were measured on other examples, labels or classes "
                "than the first, so a difference may come from those. Evaluate all on the same examples."
            )
            notes.append(Note("unpaired", text))
        most = max(map(len, self.runs.values()))
        if fewer := [step for step, seeds in self.runs.items() if len(seeds) < most]:
            text = (
                f"There are fewer than {most} seeds at {_steps_text(fewer)}, so a difference may come from "
                "which seeds are there."
            )
            notes.append(Note("uneven_seeds", text))
        return notes

    @property
    def _marks(self) -> str:
        return marked("", *(run for seeds in self.runs.values() for run in seeds))

    def _figure(self, name: str) -> Figure:
        return choose(self._comparison._figures, name, "figure")

    def _of_each_seed(self, name: str) -> dict[int, list[float]]:
        column = list(self._comparison._figures).index(name)
        measured = self._comparison._measured.values()
        return {step: rows[:, column].tolist() for step, rows in zip(self.runs, measured, strict=True)}

    def _finding(self, name: str) -> str:
        figure, best, last = self._figure(name), self.best(name), max(self.runs)
        if best is None:
            return f"{figure.title} has no value at any step{self._marks}."
        values = self.table()[name]

        def at(step: int) -> str:
            seeds = len(self.runs[step])
            unit = "%" if figure.is_fraction and pd.notna(values[step]) else ""
            mean = f" (the mean of {seeds} seeds)" if seeds > 1 else ""
            return f"{figure_text(figure, values[step])}{unit}{mean}"

        if values.count() == 1:
            return f"{figure.title} has a value only at step {best:,}: {at(best)}{self._marks}."
        extreme = "highest" if figure.higher_is_better else "lowest"
        words = f"{figure.title} is {extreme} at step {best:,}, with {at(best)}{self._marks}."
        return (
            f"{words} That is the last."
            if best == last
            else f"{words} At the last, {last:,}, it is {at(last)}."
        )


def checked_step(step: object) -> int:
    if isinstance(step, bool) or not isinstance(step, Integral) or not 0 <= int(step) <= LARGEST_STEP:
        raise InputError(
            f"A step can't be {quoted(step)}. Give a whole number, 0 or more, such as the epoch."
        )
    return int(step)


def _steps_text(steps: list[int]) -> str:
    named = [f"{step:,}" for step in steps[:_MOST_NAMED]]
    if len(steps) > _MOST_NAMED:
        named.append(f"{len(steps) - _MOST_NAMED:,} more")
    return f"{'step' if len(steps) == 1 else 'steps'} {listed(named)}"
