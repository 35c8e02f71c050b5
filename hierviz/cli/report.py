"""`hierviz report`: a project's comparison as one HTML file, and its figures as PDF."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from hierviz.cli.terminal import progress_bar
from hierviz.comparison import Comparison
from hierviz.core.figures import LEVELS
from hierviz.errors import InputError, choose, warn_of
from hierviz.io.output import replacing
from hierviz.notes import Note
from hierviz.plots.pdf import WIDTHS, pdf_of
from hierviz.plots.report import Report
from hierviz.plots.style import colour_at
from hierviz.project.checkpoints import checkpoints_of, outdone
from hierviz.project.comparing import evaluate_split, model_numbers, seed_groups, unlike_seeds
from hierviz.project.folder import Folder
from hierviz.project.loading import run_on_split
from hierviz.project.locations import absolute

_ONLY_THE_BEST = Note(
    "only_the_best",
    "From Curves on, a model's best checkpoint stands for it, beside any that is the baseline.",
)


def run(options: Namespace) -> None:
    if not options.output.lower().endswith((".html", ".htm")):
        raise InputError("The report is an HTML file. Give --output a name that ends in .html.")
    with replacing(options.output) as file:
        report = _report(options)
        file.write(report.html().encode("utf-8"))
    print(options.output)
    if options.pdf is not None:
        _write_pdfs(report, absolute(options.pdf), WIDTHS[options.pdf_width])


def _write_pdfs(report: Report, folder: Path, width: float) -> None:
    # If this fails, so does the first file, with the reason.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    for name, drawing in report.drawings.items():
        path = folder / f"{name}.pdf"
        with replacing(path) as file:
            file.write(pdf_of(drawing, width))
        print(path)


def _report(options: Namespace) -> Report:
    folder = Folder.at(options.project)
    manifest = folder.manifest()
    with progress_bar("Evaluating") as progress:
        results = evaluate_split(folder, manifest, options.split, device=options.device, progress=progress)
    problems = results.left_out()
    if not results.evaluations:
        raise InputError(" ".join([f"No run has a result on the split {results.split!r}.", *problems]))
    titles = {name: title for name, title in manifest.run_titles().items() if name in results.evaluations}
    groups = seed_groups(manifest, titles)
    levels = [*LEVELS, *options.level]
    series, about_series = checkpoints_of(manifest, results.evaluations, levels, ())
    problems += [*unlike_seeds(manifest, groups), *about_series]
    warn_of([*problems, *results.warnings(manifest)])

    members = {name: title for title, names in groups.items() for name in names}
    known_as = (
        {titles[name]: title for name, title in members.items()}
        | {title: title for title in groups}
        | members
    )
    baseline = None if options.baseline is None else choose(known_as, options.baseline, "run")
    others = outdone(manifest, titles, series, options.best_by)
    compared = {
        title: [results.evaluations[name] for name in names]
        for title, names in groups.items()
        if title == baseline or others.isdisjoint(names)
    }
    if len(compared) < len(groups):
        problems.append(_ONLY_THE_BEST)
    comparison = Comparison(compared, baseline=baseline, levels=levels)
    choose(comparison._figures, options.best_by, "figure")
    with progress_bar("Resampling") as progress:
        differences = comparison.differences(
            resamples=options.resamples, seed=options.seed, progress=progress
        )
    sources = [run_on_split(folder, manifest, name, results.split) for name in titles]
    colours = {title: colour_at(model_numbers(manifest)[names[0]]) for title, names in groups.items()}
    return Report(
        manifest.title, comparison, differences, sources, colours, problems, series, options.best_by
    )
