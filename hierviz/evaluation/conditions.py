"""What a result rests on. Every title, sentence, table, export and promise gets it from `conditions_of`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from hierviz.core.reading import GUESS
from hierviz.core.readout import BY_VALUE, USUAL_RULE, Readout
from hierviz.errors import counted, quoted
from hierviz.notes import Note

ORDER_ASSUMED, TRAINING_DATA = "order_assumed", "judged_on_training_data"
GUESSED, _PARTIAL, _LIMITED, _TEMPERATURE = "guessed", "partial", "answers_limited", "temperature"
INFERENCE_RULE = "inference_rule"
_ALLOWED, POOLED_BY, _MIXED, _MEMBERS = "classes_allowed", "pooled_by", "mixed_groups", "members"
_WHEN_ABSENT: dict[str, bool | float | str] = {
    ORDER_ASSUMED: False,
    _PARTIAL: False,
    _LIMITED: False,
    TRAINING_DATA: False,
    _TEMPERATURE: 1.0,
    GUESSED: False,
    INFERENCE_RULE: USUAL_RULE,
    _ALLOWED: False,
    POOLED_BY: "",
    _MIXED: 0,
    _MEMBERS: 1,
}
CONDITION_COLUMNS = tuple(_WHEN_ABSENT)


@dataclass(frozen=True)
class Condition:
    code: str
    mark: str
    """Follows a title, in brackets."""
    clause: str = ""
    """Follows the threshold in a promise."""
    warning: str = ""
    value: bool | float | str = True
    """For a table's column."""


class Conditional(Protocol):
    @property
    def conditions(self) -> tuple[Condition, ...]: ...


def conditions_of(
    readout: Readout,
    notes: Iterable[Note],
    *,
    order_assumed: bool,
    is_training_data: bool,
    mixed_groups: int = 0,
) -> tuple[Condition, ...]:
    found = []
    if any(note.code == GUESS for note in notes):
        found.append(Condition(GUESSED, "reading guessed", "if the files were read rightly"))
    if order_assumed:
        warning = (
            "Column order assumed: no class list names the columns, or the classes that the labels count. A "
            "wrong order gives a believable but wrong curve, even with the right accuracy. Give the model's "
            "class list."
        )
        found.append(Condition(ORDER_ASSUMED, "order assumed", "if the assumed order is right", warning))
    if is_training_data:
        warning = (
            "This is the model's training data, which flatters it: its figures say nothing of new examples. "
            "Use a split that it was not fitted to."
        )
        found.append(Condition(TRAINING_DATA, "on its training data", warning=warning))
    # That rule has no threshold, and may answer at any confidence.
    lowest = readout.min_threshold
    if lowest > 0 and readout.rule != BY_VALUE:
        warning = (
            f"The curve stops at the minimum threshold, {lowest:g}, so its areas (AP, AC, hAURC) are partial."
        )
        found.append(Condition(_PARTIAL, "partial", f"with a minimum threshold of {lowest:g}", warning))
    if readout.candidates is not None:
        clause = (
            f"with answers limited to {counted(int(readout.candidate_flags().sum()), 'node')} and the root"
        )
        found.append(Condition(_LIMITED, "answers limited", clause))
    if (temperature := float(readout.temperature)) != 1:
        clause = f"at a temperature of {temperature:.10g}"
        found.append(Condition(_TEMPERATURE, f"T = {temperature:.10g}", clause, value=temperature))
    if readout.rule != USUAL_RULE:
        words = readout.rule.replace("_", " ")
        found.append(
            Condition(INFERENCE_RULE, f"by {words}", f"under the rule “{words}”", value=readout.rule)
        )
    if readout.is_given:
        found.append(Condition(INFERENCE_RULE, "given answers", value="given"))
    return (*found, *_of_combining(readout, mixed_groups))


def _of_combining(readout: Readout, mixed_groups: int) -> Iterator[Condition]:
    if count := len(readout.members):
        yield Condition(_MEMBERS, f"mean of {count}", f"for the mean of {count} models", value=count)
    if readout.allowed is not None:
        if (by := readout.allowed.by) is None:
            yield Condition(_ALLOWED, "allowed classes", "with only the allowed classes")
        else:
            yield Condition(_ALLOWED, f"allowed by {by}", f"with the classes allowed for each {quoted(by)}")
    if (by := readout.pool_by) is not None:
        clause = f"where the rows of each {quoted(by)} are pooled into one example"
        yield Condition(POOLED_BY, f"pooled by {by}", clause, value=by)
    if mixed_groups:
        groups = counted(mixed_groups, "group")
        clause = f"leaving out groups whose labels lie on different branches ({mixed_groups:,} so far)"
        warning = (
            f"The labels of {groups} lie on different branches. Such a group is answered but not scored, so "
            "no figure or promise covers it."
        )
        yield Condition(
            _MIXED, f"{counted(mixed_groups, 'mixed group')} not scored", clause, warning, mixed_groups
        )


def of_any(*results: Conditional) -> list[Condition]:
    """What holds of any of these, each once."""
    return list(dict.fromkeys(condition for result in results for condition in result.conditions))


def holds(code: str, *results: Conditional) -> bool:
    return any(condition.code == code for condition in of_any(*results))


def marked(title: str, *results: Conditional) -> str:
    """The title, with what must be said wherever these results are shown."""
    return with_marks(title, of_any(*results))


def with_marks(title: str, conditions: Iterable[Condition]) -> str:
    return title + "".join(f" ({mark})" for mark in dict.fromkeys(condition.mark for condition in conditions))


def condition_notes(conditions: Sequence[Condition]) -> list[Note]:
    return [Note(condition.code, condition.warning) for condition in conditions if condition.warning]


def condition_columns(*results: Conditional) -> dict[str, bool | float | str | None]:
    """What `marked` says, for programs. A number or text that differs among the results is None."""
    rows = [_WHEN_ABSENT | {one.code: one.value for one in result.conditions} for result in results]
    columns: dict[str, bool | float | str | None] = {}
    for code, absent in _WHEN_ABSENT.items():
        values = {row[code] for row in rows}
        if absent is False:
            columns[code] = any(values)
        else:
            columns[code] = values.pop() if len(values) == 1 else None
    return columns
