"""How a project's files are read. An import stores it, so that no later release can read them otherwise."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import Reading
from hierviz.errors import InputError, quoted
from hierviz.io.allowed import load_allowed
from hierviz.io.class_lists import load_classes
from hierviz.io.labels import load_labels
from hierviz.io.records import ClassList, Examples, Labels, Scores
from hierviz.io.stating import stored_reading
from hierviz.project.folder import Folder
from hierviz.project.manifest import FileKind, HierarchyEntry, Manifest
from hierviz.project.sources import ScoreFile, load_taxonomy, open_examples, open_features
from hierviz.project.staging import ONE_READING

Content = Hierarchy | Scores | Labels | ClassList | Examples


def content_of(
    folder: Folder,
    hierarchy: HierarchyEntry,
    kind: FileKind,
    entry: str,
    *,
    has_class_list: bool = False,
    allowed_by: str | None = None,
) -> Content:
    """What the file holds, with its `reading`."""
    taxonomy = load_taxonomy(folder, hierarchy)
    if kind in ("hierarchy", "names"):
        return taxonomy
    if kind == "scores":
        return ScoreFile(folder, hierarchy, entry, has_class_list).open()
    if kind == "features":
        return open_features(folder, entry, taxonomy)
    if kind == "examples":
        return open_examples(folder, entry, taxonomy)

    def load() -> Content:
        source = folder.source(kind, entry)
        if kind == "allowed":
            lists = list(load_allowed(source, taxonomy, allowed_by).values())
            return replace(lists[0], names=tuple(dict.fromkeys(name for one in lists for name in one.names)))
        return load_classes(source, taxonomy) if kind == "classes" else load_labels(source, taxonomy)

    return folder.memory.inputs.get(kind, (taxonomy, entry, folder.state([entry]), allowed_by), load)


def reading_of(folder: Folder, manifest: Manifest, kind: FileKind, entry: str) -> Reading:
    if kind == "names":
        return folder.stated_reading(kind, entry)
    if kind == "scores":
        return ScoreFile(folder, manifest.hierarchy, entry, manifest.has_class_list(entry)).reading()
    content = content_of(folder, manifest.hierarchy, kind, entry, allowed_by=manifest.allowed_by(entry))
    return content.reading or Reading()


def check_readings_stay(folder: Folder, manifest: Manifest) -> None:
    """An import may repeat or confirm how a file of the project is read. A change would alter its runs."""
    for kind, entry in manifest.files():
        if folder.key_of(kind, entry) not in folder.stated:
            continue
        present = reading_of(replace(folder, stated={}), manifest, kind, entry).settings()
        new = reading_of(folder, manifest, kind, entry).settings()
        if changed := [name for name in present | new if present.get(name) != new.get(name)]:
            raise InputError(
                f"The project already reads {Path(entry).name} with another {quoted(changed[0])}. "
                f"{ONE_READING} To change it for every run, use the Files tab or `Project.set_reading`."
            )


def readings_to_store(
    folder: Folder, before: Manifest | None, after: Manifest
) -> dict[tuple[FileKind, str], Reading]:
    """Those of the files that are new, or whose reading is newly stated; and those that were stored."""
    earlier = set(before.files()) if before else set()
    readings = {file: after.readings[file] for file in after.files() if file in after.readings}
    for kind, entry in after.files():
        if (kind, entry) not in earlier or folder.key_of(kind, entry) in folder.stated:
            # A file that nothing uses yet has not been checked, and is read when something does.
            with suppress(InputError):
                readings[kind, entry] = stored_reading(reading_of(folder, after, kind, entry))
    # Arrays and plain lists in JSON leave nothing to choose.
    return {file: one for file, one in readings.items() if one not in (Reading(), Reading(encoding="utf-8"))}
