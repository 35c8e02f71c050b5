"""What the flags of `hierviz threshold` ask to have promised."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial

from hierviz.cli.flags import flag
from hierviz.core.costs import OTHERS, Costs
from hierviz.core.defaults import DEFAULT_TARGET
from hierviz.deployment import Target, deploy, deploy_for_costs
from hierviz.deployment.deploying import AnyDeployment
from hierviz.errors import InputError, quoted


def deploying_as_asked(options: Namespace) -> Callable[..., AnyDeployment]:
    """A function of the parts and `progress`. It checks the flags now, before any scores are read."""
    targets, costs, level = _targets(options), _costs(options), options.confidence_level
    asked = {
        "--correct": options.correct is not DEFAULT_TARGET,
        "--among": options.among == "answered" and targets is None and options.correct is DEFAULT_TARGET,
        "--target": targets is not None,
        "--review": options.review is not None,
        "--value": costs is not None,
    }
    if len(given := [name for name, is_given in asked.items() if is_given]) > 1:
        raise InputError(f"{' and '.join(given)} each say what to aim for. Give one of them.")
    if costs is not None:
        return partial(deploy_for_costs, costs=costs, confidence_level=level)
    settings = {name: getattr(options, name) for name in ("correct", "among", "review")}
    return partial(deploy, confidence_level=level, targets=targets, **settings)


def numbers_by_key(
    texts: Iterable[str], name: str, example: str, alone: str | None = None
) -> dict[str, float]:
    """From a repeated flag's KEY=NUMBER. A number with no key gets the key `alone`, if there is one."""
    numbers: dict[str, float] = {}
    for text in texts:
        key, _, number = text.rpartition("=")
        key = key.strip() or alone or ""
        if not key:
            raise InputError(f"{flag(name)} has {quoted(text)}, with no rank. Write it as in {example}.")
        if key in numbers:
            raise InputError(f"{flag(name)} is given twice for {quoted(key)}. Keep one.")
        numbers[key] = _number(number, name, example)
    return numbers


def _number(text: str, name: str, example: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag(name)} has {quoted(text)} for a number. Write it as in {example}.") from None


def _targets(options: Namespace) -> dict[str, Target] | None:
    shares = numbers_by_key(options.target, "target", "species=0.95")
    divided = {
        "subtree_target": [rank for rank, *_ in options.subtree_target],
        "each_class": options.each_class,
    }
    for name, ranks in divided.items():
        for rank in (rank for rank in ranks if rank not in shares):
            raise InputError(
                f"{flag(name)} divides {quoted(rank)}, which has no target. Add --target "
                f"{quoted(rank + '=0.9')}, or another share."
            )
    targets = {}
    for rank, share in shares.items():
        texts = (f"{node}={text}" for of_rank, node, text in options.subtree_target if of_rank == rank)
        subtrees = numbers_by_key(texts, "subtree_target", "species Aves 0.99")
        targets[rank] = Target(share, subtrees, rank in options.each_class)
    return targets or None


def _costs(options: Namespace) -> Costs | None:
    if not (options.value or options.wrong_cost or options.review_cost is not None):
        return None
    if not (options.value and options.wrong_cost):
        raise InputError("Costs need both --value, for a correct answer, and --wrong-cost. Give both.")
    if options.costs:
        raise InputError("--costs lists targets, which play no part beside --value. Leave it out.")
    value, cost = (
        numbers_by_key(getattr(options, name), name, "2 or species=2", OTHERS)
        for name in ("value", "wrong_cost")
    )
    return Costs(value, cost, options.review_cost or 0.0)
