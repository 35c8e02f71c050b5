"""Choosing what to train, beside how it goes."""

import streamlit as st

from hierviz.errors import counted
from hierviz.losses import LOSSES
from hierviz.losses.hyperparameters import Hyperparameter
from hierviz.project.folder import Folder
from hierviz.project.loading import lacks_labels, run_on_split
from hierviz.project.manifest import Manifest, is_called_training
from hierviz.training import Recipe
from hierviz.training.examples import trainable_splits
from hierviz.training.recipes import OPTIMISER, numbers_in
from hierviz.training.runs import histories, starting_recipe
from hierviz.training.sweeps import families, judging_splits
from hierviz.ui import choices, controls
from hierviz.ui.charts import chart_columns
from hierviz.ui.labels import show_need
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.selection import evaluated
from hierviz.ui.shell import page_named
from hierviz.ui.tables import show_summary
from hierviz.ui.train import progress
from hierviz.ui.train.features import show_features
from hierviz.ui.train.training_job import latest_job
from hierviz.ui.train.views import TRAIN_ON, VIEW


def _unlabelled_features(folder: Folder, manifest: Manifest) -> str | None:
    """A split that has features, and no labels to fit them to."""
    with_features = (name for name, split in manifest.splits.items() if split.features)
    return next((name for name in with_features if lacks_labels(folder, manifest, name)), None)


def finding(folder: Folder, manifest: Manifest) -> str:
    if not trainable_splits(folder, manifest):
        need = (
            "its features have labels"
            if _unlabelled_features(folder, manifest)
            else "this project has features"
        )
        return f"That can be tried here, on a linear head, once {need}."
    heads = sum(run.loss is not None for run in manifest.runs.values())
    return f"Train a linear head to see: this project has {heads:,} so far, and each is a run like any other."


def show_heads(folder: Folder, manifest: Manifest) -> None:
    if not trainable_splits(folder, manifest):
        if split := _unlabelled_features(folder, manifest):
            show_need(manifest, split, "Training")
        st.info(
            "This page fits linear heads on features, such as an encoder's embeddings, with any of nine "
            "losses, and adds each head as a run. **This project has no features to train on yet.** Add "
            "yours below. To use the losses in your own training loop, import them from `hierviz.losses`."
        )
        show_features(folder, manifest)
        return

    form, results = chart_columns("form-and-results", [1, 2])
    with form, st.container(border=True):
        loss = _show_form(folder, manifest)
    with results:
        job = latest_job(folder.path)
        if job is not None and not job.outcome.done():
            progress.watch(folder, job)
            st.caption("Training goes on if you leave this page.")
            return
        if job is None:
            kept = histories(folder, manifest).items()
            losses = {name: history.losses for name, history in kept if manifest.runs[name].loss == loss}
            st.caption(
                "The project's heads with this loss so far."
                if losses
                else "The loss curve appears here. Each finished head becomes a run, on every page."
            )
        else:
            progress.show_outcome(job)
            # The last head may have come since the page began.
            manifest = folder.manifest()
            losses = {run.name: run.losses for run in job.status.finished if run.name in manifest.runs}
        if losses:
            progress.show_losses(manifest, losses)
            _show_results(folder, manifest, list(losses))


def _show_form(folder: Folder, manifest: Manifest) -> str:
    loss = controls.select("Loss", "train.loss", {name: kind.title for name, kind in LOSSES.items()})
    st.caption(plain(LOSSES[loss].help))
    start = starting_recipe(manifest.runs, loss)
    typed = {setting.name: _field(start, setting) for setting in start.kind.hyperparameters}
    seeds = controls.text(
        "Seeds",
        "train.seeds",
        placeholder="0, or several: 0, 1, 2",
        help="A head for each. The same seed gives the same head, and seeds of one setting form a group.",
    )
    splits = trainable_splits(folder, manifest)
    split = controls.select("Train on", TRAIN_ON, splits)
    if not is_called_training(split, splits[split]):
        st.caption("Figures on this split will flatter the heads that are trained on it.")
    with st.expander("Optimiser"):
        typed |= {setting.name: _field(start, setting) for setting in OPTIMISER}

    with showing_errors():
        values = {name: numbers_in(text, name) for name, text in typed.items() if text.strip()}
        recipes = start.sweep(seeds=numbers_in(seeds.strip() or "0", "Seeds"), **values)
        label = f"Train {counted(len(recipes), 'head')}"
        if st.button(label, "train", type="primary", width="stretch", disabled=progress.is_training(folder)):
            progress.start(folder, recipes, split)
            st.rerun()
    return loss


def _field(start: Recipe, setting: Hyperparameter) -> str:
    return controls.text(
        setting.title
        if setting in OPTIMISER
        else plain(f"{setting.title} ({setting.name.replace('_', ' ')})"),
        f"train.{start.loss}.{setting.name}",
        placeholder=f"{start.hyperparameters[setting.name]:g}, or a list of values",
        help=f"{setting.help} Separate values with commas, to train a head for each.",
    )


def _show_results(folder: Folder, manifest: Manifest, names: list[str]) -> None:
    split = next(name for name in judging_splits(folder, manifest) if manifest.splits[name].features)
    titles, evaluations = manifest.run_titles(), {}
    for name in names:
        with showing_errors(titles[name]):
            evaluations[titles[name]] = evaluated(run_on_split(folder, manifest, name, split), titles[name])
    if evaluations:
        show_summary(evaluations, f"On the split “{manifest.splits[split].title}”.")
    with st.container(horizontal=True):
        if st.button("See their curves", icon=":material/show_chart:"):
            choices.choose(choices.RUNS, *names)
            choices.choose(choices.SPLIT, split)
            st.switch_page(page_named("Curves"))
        if any(len(family.values.keys() & names) > 1 for family in families(manifest, split)):
            st.button("See the sweep", icon=":material/tune:", on_click=choices.choose, args=[VIEW, "sweeps"])
