"""One answer for each example, written as labels are. The true labels may stand in the same file."""

from dataclasses import dataclass, replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.formats import roles
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.ids import assign_ids, ids_beside, ids_in, possible_ids_in
from hierviz.io.formats.name_lists import table_of_names
from hierviz.io.formats.naming import mostly_name_nodes
from hierviz.io.formats.sources import Part, all_or_none, chosen_array, leave_out_unused_arrays, read_shards
from hierviz.io.formats.stored import Arrays
from hierviz.io.formats.table import Table
from hierviz.io.label_values import labels_in_array, labels_in_columns
from hierviz.io.labels import assign_unnamed_ids, joined_labels
from hierviz.io.records import Labels, with_reading


@dataclass(frozen=True)
class GivenAnswers:
    answers: Labels
    labels: Labels | None


def load_answers(source: object, tree: Hierarchy) -> GivenAnswers:
    """From whatever `load_labels` takes. A reading states the answers' columns as `label`."""
    parts = read_shards(source, tree, lambda part: _read(part, tree))
    labels = all_or_none([(name, part.labels) for name, part in parts], "labels")
    answers = joined_labels([(name, part.answers) for name, part in parts])
    return GivenAnswers(answers, joined_labels(labels) if labels else None)


def _read(part: Part, tree: Hierarchy) -> GivenAnswers:
    part = replace(part, key=part.key_for("label"))
    apart = roles.ANSWER + roles.LABEL + roles.LEVEL
    content, choices = part.arranged(roles.ANSWER, lambda sheet: table_of_names(sheet, tree, apart))
    if isinstance(content, Table):
        return _from_table(content, tree, part.key)
    return _from_arrays(content, tree, part.key, choices)


def _from_arrays(arrays: Arrays, tree: Hierarchy, key: str | None, choices: Choices) -> GivenAnswers:
    def named(role: roles.Role) -> list[str]:
        return [name for name in arrays if roles.is_called(name, role)]

    name = chosen_array(arrays, key, roles.ANSWER, named(roles.ANSWER), "answers", choices)
    if arrays[name].is_matrix and arrays[name].shape[1] > 1:
        raise InputError(
            f"The answers are {arrays[name].description}. Give one node for each example, or its path as "
            "text. For a row of scores, use `evaluate`."
        )
    answers = replace(
        labels_in_array(arrays[name], tree, choices.stated), ids=ids_beside(arrays, name, choices)
    )
    truth = [other for other in named(roles.LABEL) if other != name]
    labels, rest = None, dict(arrays)
    if len(truth) == 1:
        labels = labels_in_array(rest.pop(truth[0]), tree, choices.stated)
    leave_out_unused_arrays(rest, choices)
    return GivenAnswers(with_reading(answers, choices), labels)


def _from_table(table: Table, tree: Hierarchy, key: str | None) -> GivenAnswers:
    choices = table.choices
    if key is not None:
        choices.state(label=(key,))
    assign_ids(table, tree)
    columns = table.assign("label", [] if choices.is_stated("label") else _answer_columns(table, tree))
    if not columns:
        raise InputError("No column is stated to hold the answers. State one as `label`.")
    assign_unnamed_ids(table, table.free)
    truth = table.with_role(roles.LABEL)
    truth = truth if len(truth) == 1 else []
    table.leave_out_unused(truth)
    answers = replace(
        labels_in_columns(table, columns, tree), ids=ids_in(table), possible_ids=possible_ids_in(table)
    )
    if answers.ids is None:
        choices.notes += table.about_empty_rows()
    return GivenAnswers(
        with_reading(answers, choices), labels_in_columns(table, truth, tree) if truth else None
    )


def _answer_columns(table: Table, tree: Hierarchy) -> list[int]:
    """True labels that were taken for the answers would look like a perfect model, so this never guesses."""
    no_answers = table.with_role(roles.SCORE + roles.STATISTIC, "numbers")
    if table.has_header:
        no_answers += table.with_role(roles.TEXT + roles.UNNAMED)
    free = [n for n in table.free if n not in no_answers]
    naming = [n for n in free if table.kind(n) != "numbers" and mostly_name_nodes(tree, table.sample(n))]
    if not table.has_header:
        found = naming if len(free) > 1 else free
    elif table.with_role(roles.PREDICTION):
        found = table.with_role(roles.PREDICTION)
    else:
        levels = roles.with_role(list(map(roles.rank_word, table.words)), roles.LEVEL, free)
        if len(levels) == len(free) > 1:
            return levels
        found = table.with_role(roles.ANSWER)
        # In a data set of questions, "answer" is the truth, and another column has the model's.
        if not found or set(naming) - {*found, *table.with_role(roles.LABEL)}:
            found = free
    if len(found) == 1:
        return found
    if not table.free:
        raise InputError("The table has ids, but no column of answers. Add one, and call it 'prediction'.")
    raise InputError(
        f"It is not clear which column holds the answers: {table.titles(found or table.free)}. Call just one "
        "'prediction', or state it with read_as(..., label=...). A list states the levels of a path."
    )
