"""Several runs, or groups of seeds, side by side."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from hierviz.comparison.bootstrap import Question, Resamples, group_draws
from hierviz.comparison.cells import figure_cells
from hierviz.comparison.differences import Differences, Gap, PointGap
from hierviz.comparison.grid import FEWEST_FOR_GRID, FEWEST_GROUPS_FOR_GRID, would_show
from hierviz.comparison.measures import Measures
from hierviz.comparison.same_recall import gap_at_same_recall
from hierviz.core.arrays import Floats
from hierviz.core.curves import RECALLS
from hierviz.core.figures import LEVELS, Figure
from hierviz.core.fronts import checked_threshold
from hierviz.core.metric_names import by_name
from hierviz.core.metrics import CORRECT, MetricLike
from hierviz.core.progress import Progress
from hierviz.errors import InputError, check_whole, choose, counted
from hierviz.evaluation.conditions import POOLED_BY, TRAINING_DATA, holds, marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.pairing import resampling_units
from hierviz.io.cells import notebook_html
from hierviz.notes import Note, merged_notes

_FEWEST_RESAMPLES, _MOST_RESAMPLES = 20, 20_000

Runs = Mapping[str, Evaluation | Sequence[Evaluation]]


class Comparison:
    """Several models side by side, each with one run or with several seeds.

    Args:
        runs: {title: evaluation}. A list of evaluations is one model, trained with several seeds.
        baseline: The title that `differences` subtracts. By default it is the first.
        levels: The shares of correct answers to give the recall at.
        metrics: Further metrics, as names or your own `Metric`. Each gets an envelope, and the figures
            `<name>_at_majority`, `<name>_at_leaf` and, if higher is better, `<name>_area`.

    >>> hierviz.comparison.Comparison(runs, baseline="Sharp", levels=[0.99]).table().columns[:3].tolist()
    ['AP', 'AC', 'R@99C']
    """

    def __init__(
        self,
        runs: Runs,
        *,
        baseline: str | None = None,
        levels: Iterable[float] = LEVELS,
        metrics: Iterable[MetricLike] = (),
    ) -> None:
        self.runs = as_groups(runs)
        self.baseline = next(iter(self.runs)) if baseline is None else baseline
        choose(self.runs, self.baseline, "run")
        self.levels = tuple(
            sorted({checked_threshold(level, "share of correct answers") for level in levels})
        )
        self._measures = Measures(self.levels, tuple(by_name(metrics).values()))
        self._figures = self._measures.figures
        self._question = Question("figures", self._measures.metrics, self.levels)

    def _repr_html_(self) -> str:
        heading = f"Comparison of {counted(len(self.runs), 'model')}"
        return notebook_html(heading, [figure_cells(self)], self._warnings())

    def table(self, *, progress: Progress | None = None) -> pd.DataFrame:
        """The figures that sum up each model.

        Args:
            progress: Called with the runs measured and their total.

        Returns:
            A row for each title, and a column for each figure. Several seeds give their mean.

        >>> hierviz.comparison.Comparison(runs).table()["AC"].round(3).to_dict()
        {'Plain': 0.814, 'Sharp': 0.811}
        """
        if progress:
            runs = [run for seeds in self.runs.values() for run in seeds]
            for done, run in enumerate(runs, 1):
                self._measures.of_run(run)
                progress(done, len(runs))
        return self._frame({title: values.mean(0) for title, values in self._measured.items()})

    def spread(self) -> pd.DataFrame:
        """How much each model's seeds differ.

        Returns:
            The sample standard deviation for each cell of `table`. It is NaN for a single run.

        >>> halves = [ev.subset(range(150)), ev.subset(range(150, 300))]
        >>> hierviz.comparison.Comparison({"One": ev, "Two": halves}).spread()["AC"].round(3).to_dict()
        {'One': nan, 'Two': 0.015}
        """
        return self._frame({title: _deviation(values) for title, values in self._measured.items()})

    def best(self) -> pd.DataFrame:
        """Which model is best in each figure.

        Returns:
            A flag for each cell of `table`: True for a column's best and its equals, unless all are equal.

        >>> hierviz.comparison.Comparison(runs).best()["AC"].to_dict()
        {'Plain': True, 'Sharp': False}
        """
        return best_of(self.table(), self._figures)

    def envelope(self, title: str, y: MetricLike = "correct") -> pd.DataFrame:
        """A model's best value of a metric at each recall or more.

        Args:
            title: One of the runs' titles.
            y: "correct", "precision" or one of the comparison's `metrics`. Those are read at the most
                correct point with at least that recall.

        Returns:
            The `mean` and `spread` over seeds at each `recall`, in steps of 0.005, as far as all seeds reach.

        >>> hierviz.comparison.Comparison(runs).envelope("Plain").loc[150].round(3).to_dict()
        {'recall': 0.75, 'mean': 0.887, 'spread': nan}
        """
        values = choose(self._measured, title, "run")[:, self._measures.envelopes[self._measures.along(y)]]
        table = pd.DataFrame(
            {"recall": RECALLS.numpy(), "mean": values.mean(0), "spread": _deviation(values)}
        )
        return table.dropna(subset="mean")

    def differences(
        self,
        *,
        resamples: int = 1000,
        confidence_level: float = 0.95,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Differences:
        """Each run minus the baseline, with paired bootstrap intervals over examples, and over any seeds.

        A pooled run is paired with a plain one by resampling whole groups. No scores are read. Each run's
        resamples are kept with its evaluation, and in its project's cache if it has one.

        Args:
            resamples: How many to draw, from 20 to 20,000.
            confidence_level: That of each interval, above 0 and below 1.
            seed: The same seed gives the same intervals.
            progress: Called with the resamples done and their total, over all runs.

        Returns:
            The differences in every figure, and along the curves.

        >>> differences = hierviz.comparison.Comparison(runs).differences(resamples=100)
        >>> differences.baseline, differences.titles
        ('Plain', ['Sharp'])
        """
        check_whole(resamples, _FEWEST_RESAMPLES, "`resamples`")
        check_whole(seed, 0, "`seed`")
        if resamples > _MOST_RESAMPLES:
            raise InputError(
                f"{resamples:,} resamples are too many to hold. Use {_MOST_RESAMPLES:,} or fewer."
            )
        if checked_threshold(confidence_level, "confidence level") in (0, 1):
            raise InputError("The confidence level must lie between 0 and 1, such as 0.95.")

        pairs = self._pairs(resamples, seed, progress)
        gaps, at_points = {}, {}
        for title, (of_baseline, own) in pairs.items():
            gap = self._gap(title, own, of_baseline, confidence_level)
            gaps[title] = gap.within(self._measures.largest_gaps)
            if each_is_one_point(self.runs[title]) != each_is_one_point(self.runs[self.baseline]):
                at_points[title] = self._at_same_recall(title, own, of_baseline, confidence_level)
        return Differences(
            self.baseline,
            confidence_level,
            resamples,
            seed,
            [title for title in self.runs if title != self.baseline and title not in gaps],
            gaps,
            at_points,
            self._measures,
            {title: self._highest_recall(title) for title in (self.baseline, *gaps)},
            frozenset(title for title, seeds in self.runs.items() if holds(TRAINING_DATA, *seeds)),
            frozenset(title for title, seeds in self.runs.items() if holds(POOLED_BY, *seeds)),
            self._marked_titles,
            self._warnings(),
        )

    def _pairs(
        self, number: int, seed: int, progress: Progress | None
    ) -> dict[str, tuple[list[Resamples], list[Resamples]]]:
        """For each run that can be paired with the baseline, the resamples of the baseline and its own."""
        baseline, pairs = self.runs[self.baseline], {}
        done: list[int] = []

        def on_done(run: int, count: int) -> None:
            done[run] = max(done[run], count)
            if progress:
                progress(sum(done), number * len(done))

        for title, seeds in self.runs.items():
            if title != self.baseline and (units := resampling_units([*baseline, *seeds])) is not None:
                count = max(int(own.max()) for own in units) + 1
                both = [
                    Resamples(run, own, count, number, seed, partial(on_done, len(done) + place))
                    for place, (run, own) in enumerate(zip([*baseline, *seeds], units, strict=True))
                ]
                done += [0] * len(both)
                pairs[title] = both[: len(baseline)], both[len(baseline) :]
        return pairs

    def _gap(self, title: str, own: list[Resamples], of_baseline: list[Resamples], level: float) -> Gap:
        """Large runs are read on a grid, unless that would show in an interval."""
        measures = self._measures
        difference = self._measured[title].mean(0) - self._measured[self.baseline].mean(0)

        def gap(on_grid: bool) -> Gap:
            theirs, ours = self._draws(self.baseline, of_baseline, on_grid), self._draws(title, own, on_grid)
            return Gap.of(difference, ours - theirs, level, measures.envelopes.values())

        def mean_on_grid(seeds: list[Resamples]) -> Floats:
            rows = [seed.run_on_grid(self._question, measures.of_resamples) for seed in seeds]
            mean: Floats = np.mean(rows, 0)
            return mean

        is_small = max(len(seed.evaluation) for seed in (*own, *of_baseline)) < FEWEST_FOR_GRID
        # The grid follows correct and precision, and a further metric may change anywhere.
        if is_small or own[0].count < FEWEST_GROUPS_FOR_GRID or measures.metrics:
            return gap(on_grid=False)
        found = gap(on_grid=True)
        errors = mean_on_grid(own) - mean_on_grid(of_baseline) - difference
        return gap(on_grid=False) if would_show(errors, found.high - found.low) else found

    def _draws(self, title: str, seeds: list[Resamples], on_grid: bool) -> Floats:
        """A row like those of `_measured`, for each resample."""
        rows = [seed.rows(self._question, self._measures.of_resamples, on_grid=on_grid) for seed in seeds]
        return group_draws(self._measured[title], np.stack(rows), _random_for(title, seeds[0].seed))

    def _at_same_recall(
        self, title: str, own: list[Resamples], of_baseline: list[Resamples], level: float
    ) -> PointGap:
        is_of_baseline = each_is_one_point(self.runs[self.baseline])
        point, curve = (of_baseline, own) if is_of_baseline else (own, of_baseline)
        metrics, random = tuple(self._measures.envelopes), _random_for(title, own[0].seed)
        return gap_at_same_recall(point, curve, metrics, level, random, is_of_baseline=is_of_baseline)

    @cached_property
    def _marked_titles(self) -> dict[str, str]:
        return {title: group_title(title, seeds) for title, seeds in self.runs.items()}

    def _warnings(self) -> list[Note]:
        return merged_notes(
            {title: [note for run in seeds for note in run.warnings] for title, seeds in self.runs.items()}
        )

    def _has_points_and_curves(self) -> bool:
        return len(set(map(each_is_one_point, self.runs.values()))) > 1

    @cached_property
    def _measured(self) -> dict[str, Floats]:
        """A row for each seed: its figures, and then its envelopes."""
        return {
            title: np.stack([self._measures.of_run(run) for run in seeds])
            for title, seeds in self.runs.items()
        }

    def _highest_recall(self, title: str) -> float:
        """The mean over seeds, to the nearest step of `RECALLS` at or below it."""
        reached = np.isfinite(self._measured[title][:, self._measures.envelopes[CORRECT]]).sum(1) - 1
        return float(RECALLS[int(reached.mean())])

    def _frame(self, rows: Mapping[str, Floats]) -> pd.DataFrame:
        values = [row[: len(self._figures)] for row in rows.values()]
        return pd.DataFrame(values, pd.Index(list(rows), name="run"), list(self._figures))


def check_comparison(comparison: object) -> None:
    if not isinstance(comparison, Comparison):
        raise InputError('Give a comparison, as in Comparison({"Mine": one, "Theirs": another}).')


def check_differences(comparison: Comparison, given: object) -> None:
    if not isinstance(given, Differences) or {given.baseline, *given.titles} - comparison.runs.keys():
        raise InputError("Give this comparison's own differences, as from `comparison.differences()`.")


def as_groups(runs: Runs) -> dict[str, list[Evaluation]]:
    how = 'by title, as in {"Mine": evaluation, "Theirs": [seed_0, seed_1]}'
    return {str(title): seeds for title, seeds in seeds_by_key(runs, how).items()}


def seeds_by_key(runs: object, how: str) -> dict[Any, list[Evaluation]]:
    """From an evaluation, or a list of them, for each key. `how` ends the advice in an error."""
    given = runs.items() if isinstance(runs, Mapping) else ()
    groups = {key: list(seeds) if isinstance(seeds, Sequence) else [seeds] for key, seeds in given}
    if not groups or not all(
        seeds and all(isinstance(run, Evaluation) for run in seeds) for seeds in groups.values()
    ):
        raise InputError(f"Give evaluations {how}.")
    return groups


def each_is_one_point(seeds: Sequence[Evaluation]) -> bool:
    return all(run._labelled.fronts.is_one_point for run in seeds)


def _random_for(title: str, seed: int) -> np.random.Generator:
    """Seeded by title, so that choosing other runs besides changes no interval."""
    return np.random.default_rng([seed, crc32(title.encode("utf-8", "replace"))])


def best_of(table: pd.DataFrame, figures: Mapping[str, Figure]) -> pd.DataFrame:
    signed = table * [1 if figures[str(name)].higher_is_better else -1 for name in table]
    is_best = signed >= signed.max() - 1e-12
    return is_best & ~is_best.all()


def group_title(title: str, seeds: Sequence[Evaluation]) -> str:
    """With the number of seeds, and with what must be said of any of them."""
    return marked(title if len(seeds) == 1 else f"{title} ({len(seeds)} seeds)", *seeds)


def _deviation(values: Floats) -> Floats:
    deviation: Floats = values.std(0, ddof=1) if len(values) > 1 else np.full(values.shape[1], np.nan)
    return deviation
