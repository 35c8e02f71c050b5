"""A deployment's tables, as cells of text for a notebook."""

from collections.abc import Iterable, Mapping
from math import isnan

import pandas as pd

from hierviz.core.metrics import METRICS
from hierviz.deployment.rounding import branch_threshold_text
from hierviz.deployment.targets import WHOLE_TIER
from hierviz.evaluation.guarantee import ANSWERED_CORRECT, as_percent
from hierviz.evaluation.wording import percentage
from hierviz.io.cells import Cells

_MOST_BRANCHES = 50
_HELP = {
    "Examples": "How many held-out examples are answered there.",
    "Share": "Of all held-out examples.",
    "Correct": "Of its answers.",
    "Target": "The share of its answers that is promised to be correct.",
    "Threshold": "The confidence that an answer must be above.",
    "Value": "The mean for one example.",
}


def share_text(share: float, *interval: float) -> str:
    if isnan(share):
        return "n/a"
    ends = " to ".join(percentage(end, 1) for end in interval)
    return f"{percentage(share, 1)} {ends}".strip()


def cells_of(heading: str, titles: Iterable[str], columns: Mapping[str, list[str]], note: str) -> Cells:
    explained = {metric.title: metric.help for metric in METRICS.values()} | _HELP
    text = pd.DataFrame(dict(columns), pd.Index(list(titles), name=heading))
    return Cells.unmarked(text, [explained[title] for title in columns], note)


def held_out_note(level: float) -> str:
    return f"On the held-out examples, with {as_percent(level)} intervals."


def held_out_cells(
    threshold: str, means: Mapping[str, float], intervals: Mapping[str, tuple[float, float]], level: float
) -> Cells:
    metrics = [METRICS[name] for name in ("correct", "recall", "root_rate", ANSWERED_CORRECT)]
    row = {m.title: share_text(means[m.name], *intervals.get(m.name, ())) for m in metrics}
    text = pd.DataFrame(row, pd.Index([threshold], name="Threshold"))
    return Cells.unmarked(text, [metric.help for metric in metrics], held_out_note(level))


def rank_cells(answers: pd.DataFrame) -> Cells:
    # The root, which is first, is no answer, though it is never wrong.
    columns = _counts(answers) | {"Correct": ["n/a", *map(share_text, answers["correct"].iloc[1:])]}
    return cells_of("Rank", answers["rank"], columns, "Where the held-out examples are answered.")


def tier_parts(whole: pd.DataFrame, level: float) -> list[str | Cells]:
    """The table, and a sentence for each branch in it that can't be promised."""
    # The last row, of the unanswered, is always there.
    table = pd.concat([whole.iloc[:-1].head(_MOST_BRANCHES), whole.tail(1)])
    titles = [
        tier if branch in (WHOLE_TIER, "") else f"{tier}, {branch}"
        for tier, branch in zip(table["tier"], table["branch"], strict=True)
    ]
    columns = {
        "Target": ["" if isnan(target) else as_percent(target) for target in table["target"]],
        "Threshold": list(map(branch_threshold_text, table["threshold"])),
        **_counts(table),
        "Correct": list(map(share_text, table["correct"], table["low"], table["high"])),
    }
    note = f"{held_out_note(level)} Thresholds are rounded up."
    if len(whole) > len(table):
        note += f" These are the first {_MOST_BRANCHES} of {len(whole) - 1:,} branches: `table` has them all."
    reasons = [f"{title}: {why}" for title, why in zip(titles, table["why_not"], strict=True) if why]
    # A lone reason is in the deployment's warnings.
    return [cells_of("Tier", titles, columns, note), *(reasons if len(reasons) > 1 else [])]


def _counts(table: pd.DataFrame) -> dict[str, list[str]]:
    return {
        "Examples": [f"{count:,}" for count in table["examples"]],
        "Share": list(map(share_text, table["share"])),
    }
