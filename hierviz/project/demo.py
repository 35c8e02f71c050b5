"""Copies of the demo project. The one that ships with hierviz is never written to."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hierviz.errors import InputError
from hierviz.project.editing import editing
from hierviz.project.example_files import example_files
from hierviz.project.folder import Folder
from hierviz.project.locations import MANIFEST, projects_folder, shipped_demo
from hierviz.project.sources import HeadOnFeatures

EXAMPLE_FOLDER = "example-files"

_AS_SCORE_FILES = ("flat-softmax", "ps-softmax")
_SCORED_SPLITS = ("test", "unseen", "field")


def users_demo() -> Path:
    """The user's own copy. A new demo gets a new copy, and the old one stays with what the user added."""
    shipped = shipped_demo()
    sizes = sorted(file.stat().st_size for file in shipped.rglob("*") if file.is_file())
    version = sha256((shipped / MANIFEST).read_bytes() + repr(sizes).encode("ascii")).hexdigest()[:8]
    target = projects_folder() / f"demo-{version}"
    if not (target / MANIFEST).is_file():
        try:
            with _copy_to(target):
                pass
        except InputError:
            # Another tab may have made it first.
            if not (target / MANIFEST).is_file():
                raise
    return target


def write_demo(target: Path) -> None:
    """A copy to imitate, in which two runs are plain files of scores, with the manual's example files."""
    with _copy_to(target) as copy, editing(Folder(copy)) as draft:
        (copy / EXAMPLE_FOLDER).mkdir()
        for name, content in example_files().items():
            (copy / EXAMPLE_FOLDER / name).write_bytes(content)
        for name in _AS_SCORE_FILES:
            run, entries = draft.manifest.runs[name], {}
            for split in _SCORED_SPLITS:
                features = str(draft.manifest.splits[split].features)
                scores = HeadOnFeatures(
                    draft.folder, draft.manifest.hierarchy, str(run.head), features
                ).open()
                entries[split] = f"{split}/{name}.npy"
                np.save(copy / entries[split], scores.read(0, len(scores)).numpy())
            draft.manifest = draft.manifest.with_run(name, replace(run, scores=entries, head=None))
            (copy / str(run.head)).unlink()


@contextmanager
def _copy_to(target: Path) -> Iterator[Path]:
    """Gives a draft, which becomes the target only once it is whole."""
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{target} already exists, and is not an empty folder. Choose a new one.")
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".draft-", dir=target.parent) as scratch:
            draft = Path(scratch) / "demo"
            # An installed package may be read-only, and its copy must not be.
            for file in filter(Path.is_file, shipped_demo().rglob("*")):
                copy = draft / file.relative_to(shipped_demo())
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            yield draft
            if not target.exists():
                draft.rename(target)
                return
            # The folder may be someone's working directory, so it is filled and not replaced.
            for item in sorted(draft.iterdir(), key=lambda item: item.name == MANIFEST):
                item.rename(target / item.name)
    except OSError as error:
        raise InputError(
            f"The demo could not be copied to {target}: {error.strerror or error}. Choose a folder that you "
            "can write to; HIERVIZ_DATA_DIR sets the dashboard's."
        ) from None
