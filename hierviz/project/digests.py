"""What a file holds, as a SHA-256 that is worked out again only when the file may have changed."""

import hashlib
import json
from contextlib import suppress
from functools import partial
from pathlib import Path

from hierviz.core.memo import Memo
from hierviz.errors import InputError
from hierviz.io.output import replacing
from hierviz.project.folder import Stamp

_digests: Memo[str] = Memo(4096)


def digests_of(stamp: Stamp, records: Path | None) -> dict[Path, str]:
    """`records` is a folder in which digests outlast the process."""
    return {Path(file[0]): _digests.get((file, records), partial(_recorded, file, records)) for file in stamp}


def digest_of_value(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode("ascii")).hexdigest()


def _recorded(file: tuple[str, int, int, int], records: Path | None) -> str:
    if records is None:
        return _read(Path(file[0]))
    record = records / f"{digest_of_value(file[0])}.digest"
    with suppress(OSError, ValueError):
        digest, seal = record.read_text("ascii").split()
        if seal == digest_of_value([file, digest]):
            return digest
    digest = _read(Path(file[0]))
    with suppress(InputError), replacing(record) as draft:
        draft.write(f"{digest} {digest_of_value([file, digest])}\n".encode("ascii"))
    return digest


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
