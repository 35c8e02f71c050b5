"""Small made-up files that show what hierviz reads. All describe one model's output on the same photos."""

import io
import json
import zipfile

import numpy as np
import pandas as pd

_FAMILIES = {
    "bird > owl": ("barn owl", "snowy owl", "tawny owl"),
    "bird > crow": ("jackdaw", "raven", "rook"),
    "mammal > cat": ("lion", "lynx", "tiger"),
    "mammal > dog": ("fox", "jackal", "wolf"),
}
_PHOTOS = 300
_TOP_K = 3


def example_files() -> dict[str, bytes]:
    paths = sorted(f"animal > {family} > {name}" for family, names in _FAMILIES.items() for name in names)
    steps = np.array(sorted((path.split(" > ") for path in paths), key=lambda path: path[-1]))
    classes = steps[:, -1]
    random = np.random.default_rng(0)
    labels = random.integers(len(classes), size=_PHOTOS)
    # Evidence for a class is also evidence for its relatives.
    kinship = (steps[labels, None] == steps).sum(2)
    logits = (1.5 * kinship + random.normal(0, 1.2, kinship.shape)).astype(np.float32)
    p = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)

    ids = [f"photo_{number:03}" for number in range(_PHOTOS)]
    labelled = pd.DataFrame({"id": ids, "label": classes[labels]})
    wide = labelled.join(pd.DataFrame(p, columns=classes))
    top = (
        {"id": photo, "classes": classes[best].tolist(), "scores": [round(float(x), 4) for x in row[best]]}
        for photo, row, best in zip(ids, p, np.argsort(-p)[:, :_TOP_K], strict=True)
    )
    array = io.BytesIO()
    np.save(array, logits)
    texts = {
        "hierarchy.txt": "".join(f"{path}\n" for path in paths),
        "classes.txt": "".join(f"{name}\n" for name in classes),
        "labels.csv": labelled.to_csv(index=False, lineterminator="\n"),
        "probabilities.csv": wide.to_csv(index=False, float_format="%.6f", lineterminator="\n"),
        "top3.jsonl": "".join(json.dumps(record) + "\n" for record in top),
    }
    return {name: text.encode("utf-8") for name, text in texts.items()} | {"logits.npy": array.getvalue()}


def example_archive() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, content in example_files().items():
            files.writestr(name, content)
    return archive.getvalue()
