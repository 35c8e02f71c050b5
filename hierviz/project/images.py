"""Thumbnails of the images that a table of examples names."""

import base64
import io
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from hierviz.project.folder import Folder

# Pillow reads some other formats by running a program.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF")
_MOST_PIXELS = 50_000_000
_CROSSED_FRAME = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="96" height="96" viewBox="0 0 24 24">'
    '<path d="M3 3h18v18H3zM3 3l18 18M21 3L3 21" fill="none" stroke="#888" stroke-width="0.7"/></svg>'
)


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode('ascii')}"


PLACEHOLDER = _data_url("svg+xml", _CROSSED_FRAME.encode("ascii"))


def thumbnail(folder: Folder, images: str | None, entry: str, size: int) -> str:
    """A data URL of the image at this path within the folder `images`, at most `size` pixels each way.

    It is `PLACEHOLDER` for a path that leaves that folder or the server's, a missing file or a non-image.
    """
    # InputError is a ValueError.
    with suppress(OSError, RuntimeError, ValueError):
        if images is not None:
            root = folder.locate_start(images).resolve()
            # Some tables were written on Windows.
            path = (root / entry.replace("\\", "/")).resolve()
            if path.is_relative_to(root) and path.is_file():
                key = folder.stamp([str(path)]), size
                return folder.memory.inputs.get("thumbnail", key, lambda: _shrunk(path, size), keep=512)
    return PLACEHOLDER


def _shrunk(path: Path, size: int) -> str:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            image.draft("RGB", (size, size))
            if image.width * image.height > _MOST_PIXELS:
                return PLACEHOLDER
            small = _in_eight_bits(ImageOps.exif_transpose(image))
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return PLACEHOLDER
    small.thumbnail((size, size))
    content = io.BytesIO()
    small.save(content, "WEBP", quality=85, method=0)
    return _data_url("webp", content.getvalue())


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Scans and micrographs have deeper greys, which a plain conversion would clip to white."""
    if image.mode.startswith(("I", "F")):
        greys = np.nan_to_num(np.asarray(image, dtype=np.float32))
        image = Image.fromarray((255 * (greys - greys.min()) / (np.ptp(greys) or 1)).astype(np.uint8))
    return image.convert("RGBA" if image.has_transparency_data else "RGB")
