"""Starting, watching and stopping the project's training, which runs in the background."""

import streamlit as st

from hierviz.errors import counted
from hierviz.evaluation.wording import duration
from hierviz.plots.style import colour_at
from hierviz.plots.sweeps import plot_losses
from hierviz.project.comparing import model_numbers
from hierviz.project.folder import Folder
from hierviz.project.manifest import Manifest
from hierviz.training import Recipe
from hierviz.training.runs import Training
from hierviz.ui.charts import show_figure
from hierviz.ui.devices import chosen_device
from hierviz.ui.messages import plain, show_warnings, showing_errors
from hierviz.ui.train.training_job import TrainingJob, latest_job, start_job


def is_training(folder: Folder) -> bool:
    return (job := latest_job(folder.path)) is not None and not job.outcome.done()


def start(folder: Folder, recipes: list[Recipe], split: str | None) -> None:
    with st.spinner("Reading the features"):
        start_job(folder.path, Training(folder, recipes, split, chosen_device()))


@st.fragment(run_every=1)
def watch(folder: Folder, job: TrainingJob, heads_shown: int | None = None) -> None:
    """Draws the whole page again at the end. With `heads_shown`, after each head too, and has no chart."""
    status = job.status
    done, step = len(status.finished), status.step
    if job.outcome.done() or heads_shown not in (None, done):
        st.rerun()
    recipe = job.recipes[min(done, len(job.recipes) - 1)]
    title = f"{recipe.title}, seed {recipe.seed}"
    with st.container(horizontal=True, vertical_alignment="center"):
        share = (done + (step.done / step.total if step else 0)) / len(job.recipes)
        left = "" if (seconds := job.seconds_left()) is None else f" About {duration(seconds)} left."
        head = f"Head {min(done + 1, len(job.recipes))} of {len(job.recipes)}"
        st.progress(share, plain(f"{head}: {title}.{left}"))
        st.button("Stop training", on_click=job.stop, icon=":material/stop:", help="The finished heads stay.")
    if heads_shown is None:
        losses = {run.name: run.losses for run in status.finished}
        show_losses(folder.manifest(), losses, (f"{title} (in training)", step.losses if step else ()))


def show_losses(
    manifest: Manifest,
    losses: dict[str, tuple[float, ...]],
    in_training: tuple[str, tuple[float, ...]] | None = None,
) -> None:
    """`losses` is by the run's name."""
    titles, numbers = manifest.run_titles(), model_numbers(manifest)
    colours = {titles[name]: colour_at(number) for name, number in numbers.items()}
    curves = {titles[name]: curve for name, curve in losses.items() if name in titles}
    if in_training is not None:
        curves[in_training[0]], colours[in_training[0]] = in_training[1], colour_at(len({*numbers.values()}))
    show_figure(plot_losses(curves, colours), "training-loss", "The training loss by epoch", height=340)


def show_outcome(job: TrainingJob) -> None:
    with showing_errors("Training ended early"):
        job.outcome.result()
    finished = job.status.finished
    new = sum(run.is_new for run in finished)
    words = []
    if new:
        words.append(f"Added {counted(new, 'head')} to the project's runs.")
    if new < len(finished):
        words.append(f"The project already had {len(finished) - new} of these.")
    if len(finished) == len(job.recipes):
        st.success(" ".join(words), icon=":material/check:")
    else:
        st.info(
            " ".join(
                [f"Stopped after {len(finished)} of {len(job.recipes)}.", *words, "Start again to go on."]
            )
        )
    show_warnings(job.warnings)
