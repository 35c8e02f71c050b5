"""What a policy is called with: each model's scores, and each row's site."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.allowed import Allowed
from hierviz.core.arrays import Indices
from hierviz.core.columns import ids_of, nodes_with_ids
from hierviz.core.devices import index_buffer, working_dtype
from hierviz.core.readout import Readout
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.formats.cells import texts_of
from hierviz.matching.columns import places_among

ColumnIds = tuple[str, ...] | None
"""The id of each column of a model's scores, if they are not the readout's own."""


class Intake(nn.Module):
    """Puts one model's scores in the form that they were calibrated in."""

    def __init__(self, readout: Readout, given: ColumnIds) -> None:
        super().__init__()
        own, top_k = readout.known_columns(), readout.top_k
        self.readout, self.width = readout, len(own)
        self.columns = given or (own if top_k is None or top_k.ordered else None)
        self.top_k = top_k.k if top_k else None
        self._places = None if given is None or given == own else index_buffer(_places_of(given, readout))

    def known_columns(self) -> tuple[str, ...]:
        if self.columns is None:
            raise InputError(
                "This policy was calibrated on top-k lists, which don't tell the order of the model's "
                "columns. Name them with load_policy(path, classes=…), or --classes on the command line."
            )
        return self.columns

    def checked(self, scores: object) -> Tensor:
        tensor = scores.detach() if isinstance(scores, Tensor) else _as_tensor(scores)
        columns, width = self.known_columns(), tensor.shape[-1] if tensor.ndim else 0
        if width != len(columns):
            raise InputError(
                f"The scores have {counted(width, 'column')}, but the policy takes {len(columns):,}: "
                f"{some_of(columns, 3)}. Give it the output of the model that it was calibrated for, "
                "with a row for each example."
            )
        return tensor

    def arranged(self, batch: Tensor) -> Tensor:
        # Top-k lists are always read as float64.
        theta = batch.to(torch.float64 if self.top_k and not batch.is_mps else working_dtype(batch.dtype))
        if self._places is None:
            return theta
        return theta.new_zeros(theta.shape[0], self.width).index_copy(1, self._places, theta)

    def cut(self, theta: Tensor) -> Tensor:
        if not self.top_k:
            return theta
        kept, places = theta.topk(self.top_k, dim=1)
        return torch.zeros_like(theta).scatter(1, places, kept)


def for_each_source(readout: Readout, given: Any, what: str) -> list[Any]:
    """What is given for the one model, or for each member of an ensemble."""
    count = len(readout.sources)
    if not readout.members:
        return [given]
    if given is None:
        return [None] * count
    if not isinstance(given, list | tuple) or len(given) != count:
        raise InputError(
            f"This policy is for an ensemble of {count} models. Give a list with the {what} of each, in the "
            f"order of its members: {', '.join(source.parametrisation for source in readout.sources)}."
        )
    return list(given)


def site_numbers(
    allowed: Allowed | None, site: Any, site_index: Tensor | None, like: Tensor
) -> Tensor | None:
    """The number of each row's list, where `like` has a value for each row. None if there are no sites."""
    if allowed is None or allowed.by is None:
        if site is not None or site_index is not None:
            raise InputError("This policy has no list of allowed classes for each site. Leave `site` out.")
        return None
    if (site is None) == (site_index is None):
        raise InputError(
            f"This policy allows classes by {quoted(allowed.by)}. Give that for all rows or for each, as in "
            f"policy(scores, site={quoted(allowed.sites[0])}), or else `site_index`."
        )
    if site_index is None:
        names = np.array(site.tolist() if hasattr(site, "tolist") else site, dtype=object)
        site_index = torch.from_numpy(allowed.numbers_of(texts_of(names.ravel())).reshape(names.shape))
    if not isinstance(site_index, Tensor) or site_index.is_floating_point():
        raise InputError("`site_index` is a tensor of positions in `policy.sites`. Give names as `site`.")
    if site_index.ndim and site_index.shape != like.shape:
        raise InputError(
            f"The sites have shape {tuple(site_index.shape)}, and the scores' rows {tuple(like.shape)}. "
            "Give one site for all rows, or one for each."
        )
    return site_index.to(like.device, torch.int64).expand_as(like).reshape(-1)


def _as_tensor(scores: object) -> Tensor:
    try:
        # A copy, as torch takes no array that is reversed or read-only.
        return torch.from_numpy(np.array(scores))
    except (TypeError, ValueError):
        raise InputError(
            f"The scores are a {type(scores).__name__}, and not a matrix of numbers. Give a tensor with a "
            "row for each example, such as a model's `.logits`."
        ) from None


def _places_of(given: Sequence[str], readout: Readout) -> Indices:
    """The policy's column for each given one. Only top-k output may leave some out."""
    taxonomy = readout.class_set.taxonomy
    theirs, ours = (nodes_with_ids(taxonomy, ids) for ids in (given, readout.known_columns()))
    places = places_among(theirs, ours)
    cure = "Give the output of the model that it was calibrated for, with each class named once."
    if len(extra := theirs[places < 0]):
        raise InputError(f"The policy has no further column for {some_of(ids_of(taxonomy, extra))}. {cure}")
    missing = np.delete(ours, places)
    if readout.top_k is None and len(missing):
        raise InputError(
            f"The scores lack {len(missing):,} of the policy's {len(ours):,} columns: "
            f"{some_of(ids_of(taxonomy, missing))}. {cure}"
        )
    return places
