"""Tables, progress and advice in the terminal."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
from tqdm import tqdm

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kinds import PARAMETRISATION_CATALOGUE
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.core.progress import Progress
from hierviz.errors import InputError, warn_of
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.suggestions import suggest
from hierviz.io.scores import load_scores


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Shown only on a terminal, and only for work of over a second."""
    with tqdm(
        desc=title, bar_format="{l_bar}{bar}| {elapsed}, {remaining} left", disable=None, delay=1, leave=False
    ) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def print_summaries(evaluations: Mapping[str, Evaluation]) -> None:
    rows = [{"examples": len(evaluation), **evaluation.summary()} for evaluation in evaluations.values()]
    table = pd.DataFrame(rows, [marked(title, evaluation) for title, evaluation in evaluations.items()])
    print(table.to_string(float_format="{:.4f}".format, na_rep="-"))


def no_parametrisation(tree: Hierarchy, scores: object, settings: Mapping[str, Any]) -> InputError:
    suggestion = suggest(
        tree,
        load_scores(scores, tree, has_class_list=settings["classes"] is not None),
        settings["classes"],
        labels_as=settings["labels_as"],
    )
    names = suggestion.likely or suggestion.fitting
    advice = (
        f"That suggests {names[0]}"
        if len(names) == 1
        else f"Use the one it was trained with: {', '.join(names)}"
    )
    plug_ins = [name for name in suggestion.fitting if name not in (*PARAMETRISATIONS, *names)]
    if plug_ins:
        advice += f". These plug-ins fit too: {', '.join(plug_ins)}"
    warn_of(PARAMETRISATION_CATALOGUE.problems())
    return InputError(
        f"Say how to read the model's output, with --parametrisation. {suggestion.reason} {advice}."
    )
