"""Making a user's own metric, parametrisation or rule known by its name."""

from typing import Any, TypeVar

from hierviz.core.kinds import PARAMETRISATION_CATALOGUE
from hierviz.core.metrics import METRIC_CATALOGUE, Metric
from hierviz.core.own_parametrisations import Parametrisation
from hierviz.core.plugins import Catalogue
from hierviz.errors import InputError
from hierviz.evaluation.own_rules import Rule
from hierviz.evaluation.rules import RULE_CATALOGUE

_Own = TypeVar("_Own", Metric, Parametrisation, Rule)
CATALOGUES: tuple[Catalogue[Any], ...] = (METRIC_CATALOGUE, PARAMETRISATION_CATALOGUE, RULE_CATALOGUE)


def register(own: _Own) -> _Own:
    """Makes your own metric, parametrisation or rule known by its name in this process.

    A saved run, project or policy that names it can then be opened. It takes the place of an earlier one or
    a plug-in's of that name, but results that exist keep theirs. The names of hierviz's own are refused.

    Args:
        own: A `Metric`, a `Parametrisation` or a `Rule`.

    Returns:
        The same object.

    >>> _ = hierviz.register(hierviz.Metric("near", "Near", "Within two edges.", lambda o: o.distance() <= 2))
    >>> round(ev.at(0.5, metrics=["near"])["near"], 3)
    0.99
    """
    for catalogue in CATALOGUES:
        if catalogue.is_one(own):
            catalogue.register(own)
            return own
    raise InputError(f"That is a {type(own).__name__}. Give a `Metric`, a `Parametrisation` or a `Rule`.")


def plug_in_problems() -> list[str]:
    """A sentence for each plug-in that is installed and can't be used."""
    return [problem for catalogue in CATALOGUES for problem in catalogue.problems()]
