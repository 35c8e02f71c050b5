"""Choosing the runs on show, by model: the seeds of a group come and go together."""

from collections.abc import Callable
from statistics import fmean

import streamlit as st

from hierviz.errors import counted
from hierviz.project.comparing import seed_groups
from hierviz.project.manifest import Manifest
from hierviz.ui import choices, controls
from hierviz.ui.twins import stored_name

_MOST_MODELS, _MOST_RUNS = 12, 24
_NAMING_A_RUN = (choices.RUN, "run-baseline", "run-exported", "runs-ruled", "node.minus", "examples.other")

Models = dict[str, list[str]]
"""The names of the runs under each title."""


def choose_runs(manifest: Manifest, split: str, merits: Callable[[], dict[str, float]] | None) -> list[str]:
    """By default all of them, or else the models of the highest mean in `merits`, or else the first."""
    every_title = manifest.run_titles()
    titles = {name: every_title[name] for name in manifest.runs_on(split)}
    models = seed_groups(manifest, titles)
    are_many = len(models) > _MOST_MODELS or len(titles) > _MOST_RUNS
    # A link spells out the default too. After a reload it must still take in new runs, and another split's.
    if not are_many and set(choices.all_chosen(choices.RUNS)) == set(titles):
        choices.forget(choices.RUNS)
    wanted = choices.several_of("Runs", choices.RUNS, titles, [])
    is_default = not wanted and choices.chosen(choices.RUNS) != ""
    default = set(titles)
    if are_many and is_default:
        default = _best(models, merits() if merits else dict.fromkeys(titles, 0.0))
    names = choices.several_of("Runs", choices.RUNS, titles, [name for name in titles if name in default])

    with st.sidebar:
        _show_choice(titles, models, names)
    if len(names) < len(titles):
        count = f"{len(names)} of {len(titles)} runs"
        why = f"The best {count} are shown, by AC."
        if merits is None:
            why = f"The first {count} are shown, as ranking them needs labels."
        # Where the user didn't leave them out, the page itself has to say so.
        with (st.container if is_default else st.sidebar.container)(
            horizontal=True, vertical_alignment="center", gap="xsmall", key="run-count"
        ):
            st.caption(why if is_default else f"{count}.", width="content")
            st.button("Show all", type="tertiary", on_click=choices.choose, args=[choices.RUNS, *titles])
    if are_many and not is_default:
        label = "Show the best" if merits else "Show the first"
        st.sidebar.button(label, type="tertiary", on_click=choices.forget, args=[choices.RUNS])
    return names


def _best(models: Models, merits: dict[str, float]) -> set[str]:
    """With any model that another choice names, which a link from before there were many may do."""
    best: set[str] = set()
    for seeds in sorted(models.values(), key=lambda seeds: -fmean(map(merits.__getitem__, seeds)))[
        :_MOST_MODELS
    ]:
        if best and len(best) + len(seeds) > _MOST_RUNS:
            break
        best.update(seeds)
    named = {stored_name(run) for name in _NAMING_A_RUN for run in choices.all_chosen(name)}
    return best.union(*(seeds for seeds in models.values() if named.intersection(seeds)))


def _show_choice(titles: dict[str, str], models: Models, names: list[str]) -> None:
    """The list has each model, and then the single seeds of those that are not chosen whole."""
    whole = {
        seeds[0] if len(seeds) == 1 else f"group of {seeds[0]}": title for title, seeds in models.items()
    }
    runs_of = {option: models[title] for option, title in whole.items()}
    chosen = [option for option, seeds in runs_of.items() if set(seeds) <= set(names)]
    offered = {
        option: title if option in titles else f"{title} ({counted(len(runs_of[option]), 'seed')})"
        for option, title in whole.items()
    }
    for option in [option for option in whole if option not in chosen and option not in titles]:
        offered |= {seed: titles[seed] for seed in runs_of[option]}
        chosen += [seed for seed in runs_of[option] if seed in names]

    def runs_in(options: list[str]) -> list[str]:
        return list(dict.fromkeys(name for option in options for name in runs_of.get(option, [option])))

    options = controls.bound(choices.RUNS, chosen, runs_in)
    st.multiselect("Runs", list(offered), format_func=offered.__getitem__, wrap=True, **options)
