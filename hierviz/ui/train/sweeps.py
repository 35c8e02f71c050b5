"""What a hyper-parameter does, for every family among the project's runs."""

import streamlit as st

from hierviz.core.figures import SUMMARY_FIGURES
from hierviz.plots.on_screen import plotly_figure
from hierviz.plots.sweeps import sweeps_drawing
from hierviz.project.folder import Folder
from hierviz.project.loading import lacks_labels
from hierviz.project.manifest import Manifest
from hierviz.project.project import Project
from hierviz.training import paper_recipes
from hierviz.training.examples import trainable_splits
from hierviz.training.sweeps import evaluate_families, families, judging_splits
from hierviz.ui import choices, controls
from hierviz.ui.charts import choose_image_format, offer_pdf, show_figure
from hierviz.ui.devices import chosen_device
from hierviz.ui.headings import bold
from hierviz.ui.labels import show_need
from hierviz.ui.messages import plain, progress_bar, show_warnings
from hierviz.ui.shell import page_named
from hierviz.ui.tables import show_summary
from hierviz.ui.train import progress
from hierviz.ui.train.training_job import latest_job
from hierviz.ui.train.views import VIEW, chosen_split

_SHOWN, _JUDGE_ON = "runs.sweeps", "split.sweeps"
_SWEEPS_AT_FIRST = 6


def paper_button(folder: Folder, manifest: Manifest) -> bool:
    if not trainable_splits(folder, manifest):
        return False
    st.caption("Trains up to 15 heads: allow a few minutes.", width="content")
    return st.button(
        "Make the paper's figure",
        icon=":material/auto_awesome:",
        disabled=progress.is_training(folder),
        help="Trains five heads each for label smoothing, HXE's α and the margin's α, and adds them as runs. "
        "It shows the time left, and goes on if you leave the page. If you stop it, the finished heads stay.",
    )


def start_paper_figure(folder: Folder, manifest: Manifest) -> None:
    progress.start(folder, paper_recipes(Project._at(folder)), chosen_split(folder, manifest))
    choices.forget(_SHOWN)
    choices.choose(VIEW, "sweeps")
    st.rerun()


def show_sweeps(folder: Folder, manifest: Manifest) -> str | None:
    """Returns what the first sweep shows, if there is one."""
    with st.container():
        if (job := latest_job(folder.path)) is not None and not job.outcome.done():
            progress.watch(folder, job, len(job.status.finished))
        elif job is not None and (job.warnings or len(job.status.finished) < len(job.recipes)):
            progress.show_outcome(job)

    # A head may have come since the page began.
    manifest = folder.manifest()
    found = {split: families(manifest, split) for split in judging_splits(folder, manifest)}
    splits = {split: manifest.splits[split].title for split in found if found[split]}
    if not splits:
        if not progress.is_training(folder):
            _show_empty(folder, manifest)
        return None
    with st.sidebar:
        split = controls.select("Split", _JUDGE_ON, splits)
        offered = {family.title: family.title for family in found[split]}
        shown = controls.select_several("Sweeps", _SHOWN, offered, list(offered)[:_SWEEPS_AT_FIRST])
    with progress_bar("Evaluating runs") as advance:
        chosen = (family for family in found[split] if family.title in shown)
        sweeps, warnings = evaluate_families(folder, manifest, split, chosen, chosen_device(), advance)
    show_warnings(warnings)
    if not sweeps:
        st.info("Choose one or more sweeps in the sidebar.")
        return None

    alt = "For each sweep, correct against recall for each value, and AC against the value"
    drawing = sweeps_drawing(sweeps)
    show_figure(plotly_figure(drawing), "sweeps", alt, wide=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"**AC**: {SUMMARY_FIGURES['AC'].help} The line joins the mean of the runs at each value.")
        choose_image_format()
        offer_pdf(lambda: drawing, "sweeps")
    for sweep in sweeps:
        st.markdown(f"{bold(sweep.title)}: {plain(sweep.in_words())}")
        with st.expander("Each run's figures"):
            show_summary({run.title: run.evaluation for run in sweep.runs})
    return f"{bold(sweeps[0].title)}, on {plain(splits[split])}: {plain(sweeps[0].in_words())}"


def _show_empty(folder: Folder, manifest: Manifest) -> None:
    for split in manifest.splits:
        if families(manifest, split) and lacks_labels(folder, manifest, split):
            show_need(manifest, split, "Judging a sweep")
            return
    ways = []
    if trainable_splits(folder, manifest):
        ways += [
            "**Make the paper's figure**, above, trains the heads for label smoothing, HXE and the margin.",
            "Or give a hyper-parameter a list of values under **Train heads**.",
        ]
    ways.append(
        "Runs that you load count too. Name their files like `hxe_alpha=0.1.npy`, or give each its "
        "hyper-parameters on the Data page, under **Runs**."
    )
    st.info(
        "A sweep is the runs that differ in one hyper-parameter. Their curves are drawn here, beside AC "
        "against its value. This project has no such runs yet.\n\n" + "\n".join(f"- {way}" for way in ways)
    )
    st.page_link(page_named("Data"), label="Load runs on the Data page", icon=":material/folder_open:")
