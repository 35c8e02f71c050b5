"""Several runs, or groups of seeds, side by side."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from zlib import crc32

import numpy as np
import pandas as pd

from hierviz.comparison.bootstrap import as_measured, group_draws, resampled
from hierviz.comparison.differences import Differences, Gap
from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import AREAS, RECALLS
from hierviz.core.figures import LEVELS, Figure, figures_for
from hierviz.core.fronts import checked_threshold
from hierviz.core.progress import Progress
from hierviz.errors import InputError, choose, quoted
from hierviz.evaluation.conditions import POOLED_BY, TRAINING_DATA, holds, marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.pairing import resampling_units

_FEWEST_RESAMPLES, _MOST_RESAMPLES = 20, 20_000

Runs = Mapping[str, Evaluation | Sequence[Evaluation]]


class Comparison:
    """From {title: evaluation}, where a list of evaluations is one model trained with several seeds.

    The `baseline` is by default the first. `levels` are the shares of correct answers to give the recall at.
    """

    def __init__(self, runs: Runs, *, baseline: str | None = None, levels: Iterable[float] = LEVELS) -> None:
        self.runs = as_groups(runs)
        self.baseline = next(iter(self.runs)) if baseline is None else baseline
        choose(self.runs, self.baseline, "run")
        self.levels = tuple(
            sorted({checked_threshold(level, "share of correct answers") for level in levels})
        )
        self._figures = figures_for(self.levels)

    def table(self, *, progress: Progress | None = None) -> pd.DataFrame:
        """A row for each title, with the mean over its seeds of each figure."""
        if progress:
            runs = [run for seeds in self.runs.values() for run in seeds]
            for done, run in enumerate(runs, 1):
                as_measured(run, self.levels)
                progress(done, len(runs))
        return self._frame({title: values.mean(0) for title, values in self._measured.items()})

    def spread(self) -> pd.DataFrame:
        """The sample standard deviation over seeds, for each cell of `table`. It is NaN for a single run."""
        return self._frame({title: _deviation(values) for title, values in self._measured.items()})

    def best(self) -> pd.DataFrame:
        """Flags the best cell of each column of `table`, and any that equal it, unless all do."""
        return best_of(self.table(), self._figures)

    def envelope(self, title: str, y: str = "correct") -> pd.DataFrame:
        """The highest "correct" or "precision" at each recall or more: its mean and spread over seeds.

        Recall goes in steps of 0.005, as far as every seed reaches.
        """
        values = choose(self._measured, title, "run")[:, self._columns_of(y)]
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

        A pooled run is paired with a plain one by resampling whole groups. It needs only the fronts, and
        each run's resamples are kept for as long as its evaluation is.
        """
        for name, number, least in (("resamples", resamples, _FEWEST_RESAMPLES), ("seed", seed, 0)):
            if not isinstance(number, int | np.integer) or number < least:
                raise InputError(f"`{name}` is {quoted(number)}. Use a whole number, {least} or more.")
        if resamples > _MOST_RESAMPLES:
            raise InputError(
                f"{resamples:,} resamples are too many to hold. Use {_MOST_RESAMPLES:,} or fewer."
            )
        if checked_threshold(confidence_level, "confidence level") in (0, 1):
            raise InputError("The confidence level must lie between 0 and 1, such as 0.95.")

        draws = self._draws(resamples, seed, progress)
        means = {title: values.mean(0) for title, values in self._measured.items()}
        columns, gaps = {y: self._columns_of(y) for y in AREAS}, {}
        for title, by_resample in draws.items():
            difference = means[title] - means[self.baseline]
            gaps[title] = Gap.of(difference, by_resample, confidence_level, columns.values())
        unpaired = [title for title in self.runs if title != self.baseline and title not in gaps]
        reaches = {title: self._highest_recall(title) for title in (self.baseline, *draws)}
        return Differences(
            self.baseline,
            confidence_level,
            resamples,
            seed,
            unpaired,
            gaps,
            list(self._figures),
            columns,
            reaches,
            frozenset(title for title, seeds in self.runs.items() if holds(TRAINING_DATA, *seeds)),
            frozenset(title for title, seeds in self.runs.items() if holds(POOLED_BY, *seeds)),
        )

    def _draws(self, resamples: int, seed: int, progress: Progress | None) -> dict[str, Floats]:
        """Each run that can be paired with the baseline, minus the baseline, in each resample."""
        baseline = self.runs[self.baseline]
        paired = {
            title: units
            for title, seeds in self.runs.items()
            if title != self.baseline and (units := resampling_units([*baseline, *seeds])) is not None
        }
        total, finished = resamples * sum(map(len, paired.values())), 0

        def on_done(count: int) -> None:
            if progress:
                progress(finished + count, total)

        def draws_of(title: str, units: list[Indices], count: int) -> Floats:
            nonlocal finished
            by_resample = []
            for run, own in zip(self.runs[title], units, strict=True):
                by_resample.append(resampled(run, own, count, self.levels, resamples, seed, on_done))
                on_done(resamples)
                finished += resamples
            # Seeded by title, so that choosing other runs besides changes no interval.
            random = np.random.default_rng([seed, crc32(title.encode("utf-8", "replace"))])
            return group_draws(self._measured[title], np.stack(by_resample), random)

        draws = {}
        for title, units in paired.items():
            count = max(int(own.max()) for own in units) + 1
            of_baseline = draws_of(self.baseline, units[: len(baseline)], count)
            draws[title] = draws_of(title, units[len(baseline) :], count) - of_baseline
        return draws

    @cached_property
    def _measured(self) -> dict[str, Floats]:
        """A row for each seed: its figures, and then its envelopes."""
        return {
            title: np.stack([as_measured(run, self.levels) for run in seeds])
            for title, seeds in self.runs.items()
        }

    def _highest_recall(self, title: str) -> float:
        """The mean over seeds, to the nearest step of `RECALLS` at or below it."""
        reached = np.isfinite(self._measured[title][:, self._columns_of("correct")]).sum(1) - 1
        return float(RECALLS[int(reached.mean())])

    def _columns_of(self, y: str) -> slice:
        choose(AREAS, y, "envelope of")
        start = len(self._figures) + list(AREAS).index(y) * len(RECALLS)
        return slice(start, start + len(RECALLS))

    def _frame(self, rows: Mapping[str, Floats]) -> pd.DataFrame:
        values = [row[: len(self._figures)] for row in rows.values()]
        return pd.DataFrame(values, pd.Index(list(rows), name="run"), list(self._figures))


def as_groups(runs: Runs) -> dict[str, list[Evaluation]]:
    given = runs.items() if isinstance(runs, Mapping) else ()
    groups = {str(title): list(seeds) if isinstance(seeds, Sequence) else [seeds] for title, seeds in given}
    if not groups or not all(
        seeds and all(isinstance(run, Evaluation) for run in seeds) for seeds in groups.values()
    ):
        raise InputError('Give evaluations by title, as in {"Mine": evaluation, "Theirs": [seed_0, seed_1]}.')
    return groups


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
