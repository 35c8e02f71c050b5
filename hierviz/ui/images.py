"""The examples' images, where a split has any."""

from hierviz.project.images import thumbnail
from hierviz.ui.selection import ShownRun


def image_of(run: ShownRun, entry: str | None, size: int) -> str | None:
    """A data URL, or None if the table of examples has no such column or no folder is named."""
    folder = run.source.split.images
    return None if entry is None or folder is None else thumbnail(run.source.folder, folder, entry, size)
