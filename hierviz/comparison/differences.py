"""How far each run is from the baseline, and how sure that is."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from hierviz.comparison.cells import difference_tables
from hierviz.comparison.measures import Measures
from hierviz.core.arrays import Floats
from hierviz.core.curves import RECALLS
from hierviz.core.metrics import Metric, MetricLike
from hierviz.errors import InputError, choose, listed, quoted
from hierviz.io.cells import COLOURS_NOTE, Cells, notebook_html
from hierviz.notes import Note

UNPAIRED = "was measured on other examples, labels or classes than the baseline, so they can't be paired"
UNFAIR = "A run that is judged on its training data is flattered, so this says nothing of new examples"
_OTHER_UNITS = (
    "The pooled run counts groups and the other counts rows, so a difference may also come from the groups' "
    "sizes, and from any that are not scored"
)
# In steps of `RECALLS`: less than 2 points of recall is not worth a sentence.
_FEWEST_STEPS_TOLD = 4


@dataclass(frozen=True, eq=False)
class Gap:
    difference: Floats
    low: Floats
    high: Floats
    is_sure: NDArray[np.bool_]
    """Along a curve: too far from 0 for luck, even allowing for the search over every recall."""

    @classmethod
    def of(cls, difference: Floats, draws: Floats, confidence_level: float, curves: Iterable[slice]) -> "Gap":
        """Percentile intervals. A value that many resamples lack, as at the end of a curve, has none."""
        tail = (1 - confidence_level) / 2
        values = torch.from_numpy(draws)
        ends = values.nanquantile(values.new_tensor([tail, 1 - tail]), 0).numpy()
        ends[:, (np.isnan(draws).mean(0) > tail) | np.isnan(difference)] = np.nan
        # Runs that agree must not differ by rounding.
        difference, low, high = (values.round(12) + 0.0 for values in (difference, *ends))
        is_sure = np.zeros(len(difference), dtype=bool)
        for part in curves:
            is_sure[part] = _beyond_luck(
                difference[part], draws[:, part], (high - low)[part], confidence_level
            )
        return cls(difference, low, high, is_sure)

    def within(self, largest: Floats) -> "Gap":
        """Two or three seeds give such long tails that an end may lie beyond the `largest` possible gap."""
        return replace(self, low=self.low.clip(-largest, largest), high=self.high.clip(-largest, largest))

    def frame(self, part: slice) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self, name)[part] for name in ("difference", "low", "high")})


@dataclass(frozen=True, eq=False)
class PointGap:
    """Between a run that is one point and a curve, at that point's recall."""

    recall: float
    curve_recall: float
    """The same, unless the curve ends sooner."""
    is_of_baseline: bool
    """Whether the point is the baseline."""
    gap: Gap
    """With a place for each metric that has an envelope."""


def _beyond_luck(difference: Floats, draws: Floats, widths: Floats, level: float) -> NDArray[np.bool_]:
    """Flags where 0 is outside a simultaneous band: one that most resampled curves stay wholly within."""
    # Where both runs are nearly always right, an interval has next to no width, and would decide alone.
    scales = np.maximum(widths, max(np.nanmedian(widths) / 4, 1e-12))
    furthest = np.nan_to_num(np.abs(draws - difference) / scales).max(1)
    flags: NDArray[np.bool_] = np.abs(difference) / scales > np.quantile(furthest, level) + 1e-9
    return flags


@dataclass(frozen=True, eq=False)
class Differences:
    """Each run minus the baseline, with intervals. `Comparison.differences` returns one.

    Attributes:
        baseline: Its title.
        confidence_level, resamples, seed: As they were given.
        unpaired: The titles that are left out, as they were measured on other examples.

    >>> hierviz.comparison.Comparison(runs | {"Half": ev.subset(range(150))}).differences().unpaired
    ['Half']
    """

    baseline: str
    confidence_level: float
    resamples: int
    seed: int
    unpaired: list[str]
    _gaps: dict[str, Gap] = field(repr=False)
    _at_points: dict[str, PointGap] = field(repr=False)
    _measures: Measures = field(repr=False)
    _highest_recalls: dict[str, float] = field(repr=False)
    _flattered: frozenset[str] = field(repr=False)
    """The runs that were judged on their training data."""
    _pooled: frozenset[str] = field(repr=False)
    _marked_titles: dict[str, str] = field(repr=False)
    _notes: list[Note] = field(repr=False)
    """The runs' warnings."""

    def _repr_html_(self) -> str:
        marked = self._marked_titles
        parts: list[str | Cells] = [*difference_tables(self)]
        parts += [f"{marked[title]}: {self.in_words(title)}" for title in self.titles]
        if self.titles:
            parts.append(f"{COLOURS_NOTE} The sentences are about the share of correct answers.")
        return notebook_html(f"Differences from {marked[self.baseline]}", parts, self._warnings())

    def _warnings(self) -> list[Note]:
        return [*self._notes, *(Note("unpaired", f"{title} {UNPAIRED}.") for title in self.unpaired)]

    @property
    def titles(self) -> list[str]:
        """The runs that have differences: all but the baseline and the `unpaired`."""
        return list(self._gaps)

    def _is_fair(self, title: str) -> bool:
        return not self._flattered & {title, self.baseline}

    def _are_all_fair(self) -> bool:
        return all(map(self._is_fair, self.titles))

    def table(self) -> pd.DataFrame:
        """The difference in each figure.

        Returns:
            A row for each `run` and `figure`, with the `difference` and its interval, from `low` to `high`.

        >>> differences = hierviz.comparison.Comparison(runs).differences(resamples=100)
        >>> differences.table().loc["Sharp", "AC"].round(3).to_dict()
        {'difference': -0.003, 'low': -0.006, 'high': -0.001}
        """
        figures = list(self._measures.figures)
        parts = [gap.frame(slice(len(figures))) for gap in self._gaps.values()]
        table = (
            pd.concat(parts) if parts else pd.DataFrame(columns=["difference", "low", "high"], dtype=float)
        )
        return table.set_axis(pd.MultiIndex.from_product([self.titles, figures], names=["run", "figure"]))

    def along_recall(self, title: str, y: MetricLike = "correct") -> pd.DataFrame:
        """The gap between a run's envelope and the baseline's.

        Args:
            title: One of `titles`.
            y: A metric, as in `Comparison.envelope`.

        Returns:
            A row for each `recall` that both reach, with `difference`, `low` and `high`. Each interval is for
            its own recall.

        >>> differences = hierviz.comparison.Comparison(runs).differences(resamples=100)
        >>> differences.along_recall("Sharp").loc[150, ["recall", "low", "high"]].round(2).tolist()
        [0.75, -0.03, 0.03]
        """
        if title in self.unpaired:
            raise InputError(f"{quoted(title)} {UNPAIRED}.")
        table = choose(self._gaps, title, "run").frame(self._measures.envelopes[self._measures.along(y)])
        table.insert(0, "recall", RECALLS.numpy())
        return table.dropna()

    def at_same_recall(self, y: MetricLike = "correct") -> pd.DataFrame:
        """The gap between a run that is one point and a curve, at that point's recall.

        The curve counts at its best with at least that recall. One that ends sooner counts at its end.

        Args:
            y: A metric, as in `Comparison.envelope`.

        Returns:
            A row for each run where either it or the baseline is one point, with `recall`, `difference`,
            `low`, `high` and `curve_recall`. The last is lower than `recall` only if the curve ends sooner.

        >>> comparison = hierviz.comparison.Comparison({"Curve": ev, "Point": ev.with_rule("majority")})
        >>> comparison.differences(resamples=100).at_same_recall()["recall"].round(3).to_dict()
        {'Point': 0.762}
        """
        place = list(self._measures.envelopes).index(self._measures.along(y))
        rows = [
            [point.recall, *point.gap.frame(slice(None)).iloc[place], point.curve_recall]
            for point in self._at_points.values()
        ]
        index = pd.Index(list(self._at_points), name="run")
        return pd.DataFrame(rows, index, ["recall", "difference", "low", "high", "curve_recall"], dtype=float)

    def in_words(self, title: str, y: MetricLike = "correct") -> str:
        """Where a run is clearly ahead or behind, where the curves cross, and which reaches further.

        It tells of a stretch where the band leaves out 0 only if luck is unlikely to give one like it
        anywhere along the curve. Between a point and a curve, it tells of the gap at the same recall.

        Args:
            title: One of `titles`.
            y: A metric, as in `Comparison.envelope`.

        Returns:
            One or more sentences.

        >>> hierviz.comparison.Comparison(runs).differences(resamples=100).in_words("Sharp")
        'No clear difference from Plain at any recall that both reach.'
        """
        metric = self._measures.along(y)
        sentences = (self._at_the_point if title in self._at_points else self._along_the_curves)(
            title, metric
        )
        if not self._is_fair(title):
            sentences.append(UNFAIR)
        if len(self._pooled & {title, self.baseline}) == 1:
            sentences.append(_OTHER_UNITS)
        return ". ".join(sentences) + "."

    def _at_the_point(self, title: str, metric: Metric) -> list[str]:
        recall, gap, low, high, curve_recall = self.at_same_recall(metric).loc[title].to_numpy()
        if np.isnan(gap):
            return [f"The two can't be compared, as one has no value for {metric.title}"]
        is_of_baseline = self._at_points[title].is_of_baseline
        whose = "the recall of the baseline" if is_of_baseline else "its recall"
        sentences, where = [], f"At {whose}, {recall:.1%}"
        if curve_recall < recall:
            curve = "Its curve" if is_of_baseline else f"The curve of {self.baseline}"
            sentences = [f"{curve} ends at {curve_recall:.1%}, short of {whose}, {recall:.1%}"]
            where = "Going by that end"
        is_ahead = (gap > 0) == metric.higher_is_better
        standing = "level with" if gap == 0 else "ahead of" if is_ahead else "behind"
        amount = f" by {_amount(gap, metric)}" if gap else ""
        sentences.append(f"{where}, it is {standing} {self.baseline}{amount}")
        return [*sentences, f"That is {'' if low > 0 or high < 0 else 'not '}significant"]

    def _along_the_curves(self, title: str, metric: Metric) -> list[str]:
        table, better = self.along_recall(title, metric), 1 if metric.higher_is_better else -1
        recall, gap = table["recall"].to_numpy(), table["difference"].to_numpy()
        is_sure = self._gaps[title].is_sure[self._measures.envelopes[metric]][table.index]
        stretches = [
            (sign, first, last)
            for sign, first, last in _stretches(
                np.select([table["low"] > 0, table["high"] < 0], [better, -better]).tolist()
            )
            if is_sure[first : last + 1].any()
        ]
        parts: list[str] = []
        for sign, alike in groupby(stretches, key=lambda stretch: stretch[0]):
            spans = [(first, last) for _, first, last in alike]
            most = max(np.abs(gap[first : last + 1]).max() for first, last in spans)
            where = listed([f"{_share(recall[first])} to {_share(recall[last])}" for first, last in spans])
            opening = f"{'Ahead of' if sign > 0 else 'Behind'} {self.baseline}"
            word = ("ahead" if sign > 0 else "behind") if parts else opening
            parts.append(f"{word} from {where} recall, by up to {_amount(most, metric)}")
        sentences = [
            "; ".join(parts) or f"No clear difference from {self.baseline} at any recall that both reach"
        ]

        crossings = [
            _share(np.median(recall[end:start][np.diff(np.sign(gap[end : start + 1])) != 0]))
            for (before, _, end), (after, start, _) in pairwise(stretches)
            if before != after
        ]
        if crossings:
            sentences.append(f"The curves cross near {listed(crossings)} recall")
        ours, theirs = self._highest_recalls[title], self._highest_recalls[self.baseline]
        if round(abs(ours - theirs) / float(RECALLS[1])) >= _FEWEST_STEPS_TOLD:
            sentences.append(f"It reaches {_share(ours)} recall, and the baseline {_share(theirs)}")
        return sentences


def _stretches(signs: list[int]) -> list[tuple[int, int, int]]:
    """The sign, first place and last place of each stretch that is long enough to tell of."""
    stretches, start = [], 0
    for sign, equal in groupby(signs):
        length = len(list(equal))
        if sign and length >= _FEWEST_STEPS_TOLD:
            stretches.append((sign, start, start + length - 1))
        start += length
    return stretches


def _amount(gap: float, metric: Metric) -> str:
    return f"{100 * abs(gap):.1f} points" if metric.is_fraction else f"{abs(gap):.2f}"


def _share(recall: float) -> str:
    return f"{100 * recall:.4g}%"
