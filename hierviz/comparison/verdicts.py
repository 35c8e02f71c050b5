"""Which run is best, and whether that is sure, in a sentence or two.

A run that is one point has next to no area, so it never competes with a curve by AC.
"""

import pandas as pd

from hierviz.comparison.comparisons import Comparison, each_is_one_point
from hierviz.comparison.differences import UNFAIR, Differences
from hierviz.core.figures import SUMMARY_FIGURES, Figure
from hierviz.evaluation.wording import figure_text


def deciding_figure(comparison: Comparison) -> Figure:
    are_points = all(map(each_is_one_point, comparison.runs.values()))
    return SUMMARY_FIGURES["majority_F1" if are_points else "AC"]


def _rivals(comparison: Comparison) -> list[str]:
    curves = [title for title, seeds in comparison.runs.items() if not each_is_one_point(seeds)]
    return curves or list(comparison.runs)


def leader(comparison: Comparison) -> str:
    """The title with the best `deciding_figure`, which is the baseline's if that is level with it."""
    values = comparison.table()[deciding_figure(comparison).name][_rivals(comparison)]
    return comparison.baseline if values.get(comparison.baseline) == values.max() else str(values.idxmax())


def verdict(comparison: Comparison, differences: Differences | None) -> str:
    """With what the intervals say, once there are any."""
    best, figure, rivals = leader(comparison), deciding_figure(comparison), _rivals(comparison)
    name, value = comparison._marked_titles[best], comparison.table()[figure.name][best]
    if len(rivals) == len(comparison.runs):
        sentences = [f"{name} has the highest {figure.title}, {value:.1%}."]
    elif len(rivals) > 1:
        sentences = [f"Of the curves, {name} has the highest AC, {value:.1%}."]
    else:
        sentences = [f"{name} has an AC of {value:.1%}."]
    if differences is None:
        return sentences[0]
    if not differences._is_fair(best):
        return f"{sentences[0]} {UNFAIR}."
    if comparison.baseline in rivals:
        rows = [(title, figure.name) for title in differences.titles if title in rivals]
        sentences += _of_the_lead(comparison, best, differences.table().loc[rows].droplevel("figure"))
    return " ".join(sentences + _of_the_points(comparison, differences))


def _of_the_lead(comparison: Comparison, best: str, gaps: pd.DataFrame) -> list[str]:
    if best in gaps.index:
        gap, low, high = (figure_text(deciding_figure(comparison), end) for end in gaps.loc[best].to_numpy())
        significance = "significant" if gaps["low"][best] > 0 else "not significant"
        sentences = [f"Its lead over the baseline, {gap} points ({low} to {high}), is {significance}."]
        # A clear lead over the baseline must not pass for one over a closer rival.
        leads = gaps["difference"].drop(best)
        if gaps["low"][best] > 0 and (leads > 0).any():
            second = comparison._marked_titles[str(leads.idxmax())]
            sentences.append(f"Its lead over the next best, {second}, is not tested here.")
        return sentences
    if best != comparison.baseline or gaps.empty:
        return []
    if close := [comparison._marked_titles[title] for title in gaps.index[gaps["high"] >= 0]]:
        rest = ["Over each of the others below, it is."] if len(close) < len(gaps) else []
        return [f"Its lead is not significant over {'; '.join(close)}.", *rest]
    others = "other curve" if comparison._has_points_and_curves() else "run below"
    return [f"Its lead over each {others} is significant."]


def _of_the_points(comparison: Comparison, differences: Differences) -> list[str]:
    gaps, sentences = differences.at_same_recall(), []
    point_is_ahead = (gaps["difference"] > 0) != each_is_one_point(comparison.runs[comparison.baseline])
    # A point that is behind, but past the curve's end, has more recall to show for it.
    is_clear = point_is_ahead | (gaps["curve_recall"] == gaps["recall"])
    for how, flags in (("more", gaps["high"] < 0), ("less", gaps["low"] > 0)):
        titles = filter(differences._is_fair, gaps.index[flags & is_clear])
        if names := "; ".join(comparison._marked_titles[title] for title in titles):
            sentences.append(f"Recall for recall, the baseline is clearly {how} often correct than {names}.")
    return sentences
