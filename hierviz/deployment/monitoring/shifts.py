"""Which shares differ between two sets of counts, by more than chance and by enough to matter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, sqrt
from statistics import NormalDist

import numpy as np

from hierviz.deployment.exact_tests import chance_of_gap
from hierviz.deployment.monitoring.aspects import RANK, Aspect, Share
from hierviz.deployment.monitoring.counting import Counts

POWER = 0.8
"""The chance of finding what a sample is said to be able to show."""


@dataclass(frozen=True)
class Shift:
    aspect: Aspect
    share: Share
    before: float
    after: float
    moved: bool

    @property
    def size(self) -> float:
        return abs(self.after - self.before)

    @property
    def sentence(self) -> str:
        verb = "rose" if self.after > self.before else "fell"
        return (
            f"The share of {self.aspect.among} {self.share.phrase} {verb} from {self.before:.1%} to "
            f"{self.after:.1%}."
        )


@dataclass(frozen=True)
class ShiftTest:
    aspects: Sequence[Aspect]
    likeness: Mapping[str, float]
    """Of the answers within a group, for each aspect."""
    min_shift: float
    risk: float
    """Of a false alarm from one call of `shifts`."""
    uncounted: float = 0.0
    """For each example before: so many more, whose answers may have been any."""

    def shifts(self, before: Counts, after: Counts) -> list[Shift]:
        """Every share of each aspect that both sides have some examples for."""
        shifts = []
        for aspect in self.aspects:
            totals = [np.cumsum([0, *counts.cells[aspect.name]]) for counts in (before, after)]
            if not all(total[-1] for total in totals):
                continue
            sizes = [self._worth(counts, aspect.name) for counts in (before, after)]
            others = self.uncounted * before.examples / totals[0][-1]
            for share in aspect.shares:
                old, new = (float((total[share.stop] - total[share.start]) / total[-1]) for total in totals)
                # The uncounted may all have been in this share, or none. Take the case nearest to the new.
                nearest = min(max(new, old / (1 + others)), (old + others) / (1 + others))
                # Rounded, so that 45% against 40% is 5 points.
                is_large = round(abs(new - nearest), 12) >= self.min_shift
                moved = (
                    is_large and _chance(*sorted(zip((nearest, new), sizes, strict=True))) <= self._risk_each
                )
                shifts.append(Shift(aspect, share, old, new, moved))
        return shifts

    def detectable(self, before: Counts, after: Counts) -> float:
        """About the least shift that would probably be found in a share near a half, the hardest case."""
        sizes = [self._worth(counts, RANK) for counts in (before, after)]
        if 0 in sizes:
            return 1.0
        normal, grain = NormalDist(), sum(1 / size for size in sizes)
        spread = sqrt(grain) / 2
        needed = max(normal.inv_cdf(1 - self._risk_each / 2) * spread + grain / 2, self.min_shift)
        return min(needed + self.uncounted + normal.inv_cdf(POWER) * spread, 1.0)

    @property
    def _risk_each(self) -> float:
        return self.risk / sum(len(aspect.shares) for aspect in self.aspects)

    def _worth(self, counts: Counts, aspect: str) -> int:
        """As so many independent examples."""
        inflation = 1 + (counts.group_size - 1) * self.likeness.get(aspect, 1.0)
        return ceil(sum(counts.cells[aspect]) / inflation)


def _chance(lower: tuple[float, int], higher: tuple[float, int]) -> float:
    """Each is a share and a size. Counts that are not whole are rounded towards each other."""
    fewer, more = ceil(round(lower[0] * lower[1], 6)), floor(round(higher[0] * higher[1], 6))
    return chance_of_gap(fewer, lower[1], more, higher[1]) if fewer * higher[1] < more * lower[1] else 1.0
