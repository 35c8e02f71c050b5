"""What is said of a split with no labels."""

from hierviz.errors import InputError, quoted
from hierviz.notes import Note
from hierviz.project.locations import MANIFEST
from hierviz.project.manifest import Split

NO_LABELS = "no_labels"
_CURE = f"in the Data page's Project tab, with `Project.update_split`, or as `labels` in {MANIFEST}"


def split_needs_labels(split: Split, what: str = "Telling right answers from wrong") -> InputError:
    return InputError(
        f"The split {quoted(split.title)} has no labels. {what} needs them. Choose another split, or add "
        f"labels to this one: {_CURE}."
    )


def no_labels(split: Split) -> Note:
    """For an import, so that a forgotten file doesn't pass unnoticed."""
    return Note(
        NO_LABELS,
        f"The split {quoted(split.title)} has no labels, so it shows what is answered, and not whether that "
        f"is right. If it has some, add the same files again with them, or give them later: {_CURE}.",
    )
