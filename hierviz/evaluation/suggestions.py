"""The parametrisations that some scores could have. These are offered to the user, who decides."""

from dataclasses import dataclass

from hierviz.core.class_set import ClassSet
from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kinds import OwnKind, offered_parametrisations
from hierviz.core.parametrisations import PARAMETRISATIONS, Values
from hierviz.core.readout import Readout, Settings
from hierviz.errors import InputError
from hierviz.evaluation.value_checks import apparent_values
from hierviz.io.class_lists import load_classes
from hierviz.io.records import Scores
from hierviz.matching.columns import match_columns
from hierviz.matching.integers import LabelsAs


@dataclass(frozen=True)
class Suggestion:
    fitting: list[str]
    """Every parametrisation that takes these columns."""
    likely: list[str]
    """Those that also take such values. With a column for each node, only the user can tell which."""
    reason: str


def suggest(
    taxonomy: Hierarchy,
    scores: Scores,
    classes: object,
    class_set: ClassSet | None = None,
    labels_as: LabelsAs | None = None,
) -> Suggestion:
    """Where nothing fits, this raises the error of the likeliest reading."""
    fitting, errors = [], []
    classes = None if classes is None else load_classes(classes, taxonomy)
    for kind in offered_parametrisations().values():
        if scores.top_k and kind.takes is Values.LOGITS:
            continue
        try:
            readout, _ = match_columns(
                taxonomy, scores, Settings(parametrisation=kind.name), classes, class_set, labels_as
            )
            fitting.append(kind)
        except InputError as error:
            errors.append(error)
    if not fitting:
        raise errors[0]

    values = apparent_values(scores)
    if scores.top_k:
        is_flat = values is Values.DISTRIBUTION or not _lists_inner_nodes(readout)
    else:
        is_flat = all(kind.is_flat() for kind in fitting)
    # A node's probability is a yes or no, even where the rows happen to sum to 1.
    taken = Values.PROBABILITIES if values is Values.DISTRIBUTION and not is_flat else values
    # Nothing in the scores points to a plug-in.
    ours = [kind for kind in fitting if not isinstance(kind, OwnKind)]
    likely = [kind.name for kind in ours if kind.takes is taken and kind.is_flat() == is_flat]
    layout = (
        "list the top classes" if scores.top_k else f"have a column for each {'class' if is_flat else 'node'}"
    )
    reason = f"The scores {layout}, and look like {values.value}."
    return Suggestion([kind.name for kind in fitting], likely, reason)


def _lists_inner_nodes(readout: Readout) -> bool:
    taxonomy = readout.class_set.taxonomy
    return bool(taxonomy.child_counts[nodes_with_ids(taxonomy, readout.scored_ids())].any())


def other_parametrisations(readout: Readout) -> list[str]:
    """A run's own parametrisation, and the others that take scores of its width."""
    if readout.members:
        return [readout.parametrisation]
    if readout.top_k:
        return [name for name, kind in PARAMETRISATIONS.items() if kind.takes is not Values.LOGITS]
    return [
        name
        for name, kind in offered_parametrisations().items()
        if (kind.is_flat() and readout.kind.is_flat())
        or name == readout.parametrisation
        or len(readout.known_columns()) in kind.widths(readout.tree)
    ]
