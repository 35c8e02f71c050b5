"""A combined run's confidences, as scores that are worked out whenever some rows of them are read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.combining import Combined
from hierviz.core.devices import resolve_device, with_float64
from hierviz.core.kernels.quick import kernels_for
from hierviz.core.readout import Readout
from hierviz.core.score_checks import row_error
from hierviz.errors import InputError
from hierviz.evaluation.score_sources import score_batches
from hierviz.io.records import Scores
from hierviz.matching.combining import Combination

CombineBatch = Callable[[Sequence[Tensor], Tensor | None], tuple[Tensor, Tensor]]
"""As `Combined`."""


@dataclass(frozen=True, eq=False)
class CombinedScores:
    readout: Readout
    combination: Combination
    sources: Sequence[Scores]
    columns: Sequence[Sequence[str]]
    """The ids of each source's columns."""
    combine: CombineBatch
    device: torch.device
    skipped: list[int] | None = None
    """If given, rows of scores with NaN are in no mean, and are listed here. A mean of none is then NaN."""

    @classmethod
    def of(
        cls, readout: Readout, combination: Combination, sources: Sequence[Scores], device: str | torch.device
    ) -> Self:
        place = with_float64(resolve_device(device))
        combine = Combined(readout, [one.module(kernels_for(place)) for one in readout.sources]).to(place)
        return cls(
            readout, combination, sources, [one.scored_ids() for one in readout.sources], combine, place
        )

    def as_scores(self) -> Scores:
        """With a column for each node, for the readout's `finished` form."""
        combination = self.combination
        scored = np.flatnonzero(combination.is_scored)
        order = scored[np.argsort(combination.targets[scored], kind="stable")]
        targets = combination.targets[order]

        def read(start: int, stop: int) -> Tensor:
            # In the order of the file, so that scattered groups take one sweep through it.
            places = np.sort(order[slice(*np.searchsorted(targets, [start, stop]))])
            totals = torch.zeros(stop - start, len(self.readout.tree), dtype=torch.float64, device="cpu")
            for batch, p in self._confidences(places):
                totals.index_add_(0, torch.from_numpy(combination.targets[batch] - start), p)
            # The root's p is 1, so its total counts the rows.
            return totals.div_(totals[:, :1].clamp(min=1 if self.skipped is None else 0))

        return Scores((combination.total, len(self.readout.tree)), read)

    @torch.no_grad()
    def _confidences(self, places: Indices) -> Iterator[tuple[Indices, Tensor]]:
        """Some of these places among the combination's rows at a time, with their p."""
        combination, done = self.combination, 0
        rows = [numbers[places] for numbers in (combination.rows.numbers, *combination.others)]
        cells = max(len(self.readout.tree), *(source.shape[1] for source in self.sources))
        readers = (score_batches(source, own, cells) for source, own in zip(self.sources, rows, strict=True))
        for thetas in zip(*readers, strict=True):
            batch, sites = slice(done, done + len(thetas[0])), combination.sites
            done = batch.stop
            lists = None if sites is None else torch.from_numpy(sites[places[batch]]).to(self.device)
            p, unusable = (
                part.cpu() for part in self.combine([one.to(self.device) for one in thetas], lists)
            )
            if not unusable.any():
                yield places[batch], p
                continue
            has_nan = torch.stack([theta.isnan().any(1) for theta in thetas]).any(0)
            errors = (unusable if self.skipped is None else unusable & ~has_nan).nonzero().tolist()
            if errors:
                model, place = errors[0]
                raise self._error(model, thetas[model][place], int(rows[model][batch][place]))
            if self.skipped is not None:
                self.skipped.extend(places[batch][has_nan.numpy()].tolist())
            yield places[batch][~has_nan.numpy()], p[~has_nan]

    def _error(self, model: int, scores: Tensor, row: int) -> InputError:
        error = row_error(scores, row, self.columns[model], self.readout.sources[model])
        return InputError(f"Member {model + 1}: {error}") if self.readout.members else error
