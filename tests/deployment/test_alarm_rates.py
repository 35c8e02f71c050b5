"""How often monitoring and audits are wrong, by simulation. Each draw of an alarm calibrates afresh.

With `-s` it prints the rates. HIERVIZ_DRAWS sets the number of draws, for the manual's figures.
"""

import os

import numpy as np
import pytest

from hierviz.deployment import deploy, draw_audit, monitor, partition, read_audit
from hierviz.deployment.exact_tests import lowest_share
from hierviz.deployment.monitoring.aspects import aspects_of, monitored_cells
from hierviz.deployment.monitoring.checking import FALSE_ALARMS
from hierviz.deployment.monitoring.counting import Counts
from hierviz.deployment.monitoring.shifts import ShiftTest
from tests.deployment.populations import SPECIES, TREE, evaluated, population

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
DRAWS = int(os.environ.get("HIERVIZ_DRAWS", "12"))


def rate(name, outcomes):
    print(f"\n{name}: {np.mean(outcomes):.1%} of {len(outcomes):,}")
    return np.mean(outcomes)


def assert_rare(name, outcomes):
    """Unless so many would be a fluke at 5%."""
    rate(name, outcomes)
    assert lowest_share(int(np.sum(outcomes)), len(outcomes), 0.01) <= 0.05


def alarms(before, after, *, steps=2**16, sites=0, burst=1, pull=0.0, group_by=None, unsure=0.0, **goal):
    """A site or a burst has a usual example, which `pull` of its examples repeat. No shift is too small."""
    scores, labels = population(size=20_000, steps=steps)
    scores[-1], random = 1 / 6, np.random.default_rng(0)
    usual_of_site = random.integers(len(labels) - 1, size=sites)

    def sample(size, unsure):
        bursts, places = np.arange(size) // burst, random.integers(max(sites, 1), size=size)
        rows, usual = (random.integers(len(labels) - 1, size=size) for _ in range(2))
        rows = np.where(random.random(size) < pull, usual_of_site[places] if sites else usual[bursts], rows)
        rows[random.random(size) < unsure] = -1
        table = {"site": places} if sites else {"burst": bursts} if group_by else None
        return evaluated(scores[rows], labels[rows], examples=table)

    for draw in range(DRAWS):
        policy = deploy(partition(sample(before, 0), seed=draw, group_by=group_by), **goal).policy()
        options = {"by": "site" if sites else None, "min_shift": 0.05 if unsure else 0}
        yield monitor(policy, sample(after, unsure), **options).alarm


STEADY = {
    "150 against 30": (150, 30, {"correct": 0.9}),
    "150 against 10,000": (150, 10_000, {"review": 0.3}),
    "5,000 against 5,000": (5000, 5000, {"correct": 0.9, "among": "answered"}),
    "ties": (2000, 2000, {"steps": 8, "correct": 0.95}),
    "tiers": (2000, 5000, {"targets": {"leaves": 0.85, "depth 1": 0.8}}),
    "40 unlike sites": (4000, 4000, {"sites": 40, "pull": 0.5, "correct": 0.97}),
    "bursts of 10": (2000, 2000, {"burst": 10, "pull": 0.9, "group_by": "burst", "correct": 0.97}),
    "15 groups of 200": (3000, 3000, {"burst": 200, "pull": 0.3, "group_by": "burst", "correct": 0.97}),
}


@pytest.mark.parametrize("name", STEADY)
def test_false_alarms_are_rare(name):
    before, after, options = STEADY[name]
    assert_rare(name, list(alarms(before, after, **options)))


@pytest.mark.parametrize(("before", "after"), [(40, 40), (100, 50_000), (3000, 3000)])
def test_false_alarms_are_at_most_a_twentieth_of_many_draws_of_counts(before, after):
    aspects, random = aspects_of(TREE, monitored_cells(TREE)), np.random.default_rng(0)
    test = ShiftTest(aspects, {}, 0.0, FALSE_ALARMS)

    def counts(size):
        return Counts({one.name: random.multinomial(size, [1 / one.width] * one.width) for one in aspects})

    draws = (test.shifts(counts(before), counts(after)) for _ in range(20 * DRAWS))
    assert (
        rate(f"counts, {before} and {after}", [any(one.moved for one in shifts) for shifts in draws]) <= 0.05
    )


def test_bursts_would_raise_false_alarms_if_they_were_not_allowed_for():
    assert rate("bursts, ungrouped", list(alarms(2000, 2000, burst=10, pull=0.9, correct=0.97))) > 0.5


@pytest.mark.parametrize("groups", [{}, {"burst": 100, "group_by": "burst"}], ids=["single", "unlike groups"])
def test_a_real_shift_is_found(groups):
    assert rate(f"unsure {groups}", list(alarms(3000, 3000, unsure=0.15, correct=0.97, **groups))) >= 0.9


def audits(goal, error_share, skip=None):
    """The verdicts where just this share of all that the promise counts is wrong."""
    policy = deploy(partition(evaluated(*population())), 0.95, **goal).policy()
    new = evaluated(*population(1, 20_000))
    answers = new.predict(policy.threshold)
    answered = np.flatnonzero(answers != "animal")
    wrong = answered[: round(error_share * (len(answered) if goal else len(answers)))]
    labels = answers.copy()
    labels[wrong] = [
        SPECIES[4] if "owl" in TREE.path(TREE.index(one)) else SPECIES[0] for one in answers[wrong]
    ]
    size = len(draw_audit(policy, new).rows)
    for seed in range(DRAWS):
        rows = draw_audit(policy, new, size=size, seed=seed).rows
        is_skipped = np.isin(rows["row"], wrong) if skip else False
        filled = rows.assign(true_class=np.where(is_skipped, "", labels[rows["row"]]))
        yield read_audit(policy, filled).table["verdict"][0]


@pytest.mark.parametrize("goal", [{}, {"among": "answered"}], ids=["all", "answered"])
def test_wrong_verdicts_are_rare_and_the_planned_size_decides(goal):
    assert_rare(f"{goal} holds at 94.9%", [one == "holds" for one in audits(goal, 0.051)])
    assert_rare(f"{goal} broken at 95%", [one == "broken" for one in audits(goal, 0.05)])
    assert rate(f"{goal} broken at 90%", [one == "broken" for one in audits(goal, 0.1)]) >= 0.8
    assert rate(f"{goal} holds at 97.5%", [one == "holds" for one in audits(goal, 0.025)]) >= 0.65


def test_skipping_the_hard_rows_does_not_make_a_promise_hold():
    assert_rare("holds at 92%, errors skipped", [one == "holds" for one in audits({}, 0.08, skip=True)])
