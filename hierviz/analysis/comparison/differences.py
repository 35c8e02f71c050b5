"""How far each run is from the baseline, and how sure that is."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import torch

from hierviz.analysis.comparison.weighted import RECALLS
from hierviz.core.arrays import Floats
from hierviz.errors import InputError, choose, quoted

UNPAIRED = "was measured on other examples, labels or classes than the baseline, so they can't be paired"
# Of some 200 places, a few leave zero out by luck alone.
_FEWEST_STEPS_TOLD = 4


@dataclass(frozen=True, eq=False)
class Gap:
    difference: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, difference: Floats, draws: Floats, confidence_level: float) -> "Gap":
        """Percentile intervals. A value that many resamples lack, as at the end of a curve, has none."""
        tail = (1 - confidence_level) / 2
        values = torch.from_numpy(draws)
        ends = values.nanquantile(values.new_tensor([tail, 1 - tail]), 0).numpy()
        ends[:, (np.isnan(draws).mean(0) > tail) | np.isnan(difference)] = np.nan
        # Runs that agree must not differ by rounding.
        return cls(*(values.round(12) + 0.0 for values in (difference, *ends)))

    def frame(self, part: slice) -> pd.DataFrame:
        return pd.DataFrame({name: values[part] for name, values in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Differences:
    """What `Comparison.differences` returns. Each is a run minus the baseline, from `low` to `high`."""

    baseline: str
    confidence_level: float
    resamples: int
    seed: int
    unpaired: list[str]
    """The runs that are left out, as they were measured on other examples."""
    _gaps: dict[str, Gap] = field(repr=False)
    _figures: list[str] = field(repr=False)
    _envelopes: dict[str, slice] = field(repr=False)

    @property
    def titles(self) -> list[str]:
        return list(self._gaps)

    def table(self) -> pd.DataFrame:
        """Indexed by run and figure, with the columns difference, low and high."""
        parts = [gap.frame(slice(len(self._figures))) for gap in self._gaps.values()]
        table = (
            pd.concat(parts) if parts else pd.DataFrame(columns=["difference", "low", "high"], dtype=float)
        )
        return table.set_axis(
            pd.MultiIndex.from_product([self.titles, self._figures], names=["run", "figure"])
        )

    def along_recall(self, title: str, y: str = "correct") -> pd.DataFrame:
        """The gap between the envelopes of "correct" or "precision". Each interval is for its own recall."""
        if title in self.unpaired:
            raise InputError(f"{quoted(title)} {UNPAIRED}.")
        table = choose(self._gaps, title, "run").frame(choose(self._envelopes, y, "envelope of"))
        table.insert(0, "recall", RECALLS.numpy())
        return table.dropna()

    def in_words(self, title: str, y: str = "correct") -> str:
        """Where the run is clearly ahead or behind, and where the curves cross."""
        table = self.along_recall(title, y)
        recall, gap = table["recall"].to_numpy(), table["difference"].to_numpy()
        stretches = _stretches(np.select([table["low"] > 0, table["high"] < 0], [1, -1]).tolist())
        if not stretches:
            return f"No clear difference from {self.baseline} at any recall that both reach."

        parts: list[str] = []
        for sign, first, last in stretches:
            most = 100 * np.abs(gap[first : last + 1]).max()
            where = (
                f"from {_share(recall[first])} to {_share(recall[last])} recall, by up to {most:.1f} points"
            )
            word = "ahead" if sign > 0 else "behind"
            against = "" if parts else f" {'of ' * (sign > 0)}{self.baseline}"
            parts.append(f"{word}{against} {where}")
        crossings = [
            _share(np.median(recall[end:start][np.diff(np.sign(gap[end : start + 1])) != 0]))
            for (before, _, end), (after, start, _) in pairwise(stretches)
            if before != after
        ]
        sentence = "; ".join(parts)
        crossing = f" The curves cross near {' and '.join(crossings)} recall." * bool(crossings)
        return f"{sentence[0].upper()}{sentence[1:]}.{crossing}"


def _stretches(signs: list[int]) -> list[tuple[int, int, int]]:
    """The sign, first place and last place of each stretch that is long enough to tell of."""
    stretches, start = [], 0
    for sign, equal in groupby(signs):
        length = len(list(equal))
        if sign and length >= _FEWEST_STEPS_TOLD:
            stretches.append((sign, start, start + length - 1))
        start += length
    return stretches


def _share(recall: float) -> str:
    return f"{100 * recall:.4g}%"
