"""Whether examples are matched by their ids or by their rows."""

from collections.abc import Sequence

from hierviz.analysis.evaluation import Evaluation


def ids_serve(evaluation: Evaluation, other_ids: Sequence[str] | None) -> bool:
    """Ids that only count the rows, as a validation loop's do, serve only if the other side has them all."""
    ids = evaluation.ids
    if ids is None or other_ids is None:
        return False
    if ids == other_ids or not all(map(str.__eq__, ids, map(str, evaluation.rows))):
        return True
    return set(other_ids).issuperset(map(str, range(evaluation.row_count)))


def pair_by_id(first: Evaluation, second: Evaluation) -> bool:
    return ids_serve(first, second.ids) and ids_serve(second, first.ids)
