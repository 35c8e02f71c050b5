"""Rebuilds data/demo from WordNet 3.0. It is seeded, and the only code that needs a model or the network.

pip install transformers
python -m data.build_demo [--wordnet /usr/share/wordnet] [--start examples|tuning|heads]
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomlkit
import torch
from torch import Tensor
from tqdm import tqdm

from data import tuning, wordnet
from hierviz.core.columns import Span
from hierviz.core.kinds import parametrisation_named
from hierviz.project.folder import Folder
from hierviz.project.heads import History, head_file
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, Split
from hierviz.project.manifest_file import as_settings
from hierviz.training import Recipe
from hierviz.training.examples import TrainingSet, training_set
from hierviz.training.fitting import fit_head
from hierviz.training.runs import run_entry

SEED = 0
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 128
CLASS_LISTS = {Span.LEAVES: "leaves.txt", Span.BELOW_ROOT: "nodes.txt", Span.ALL: "nodes-with-root.txt"}
DEMO = Manifest(
    title="WordNet definitions (demo)",
    description="Given a dictionary definition, say what kind of thing it defines.",
    hierarchy=HierarchyEntry(path="hierarchy.csv", names="names.csv"),
    splits={
        name: Split(
            title=title,
            examples=f"{name}/examples.csv",
            features=f"{name}/features.npy",
            unseen=name == "unseen",
        )
        for name, title in {"test": "Test", "unseen": "Unseen classes", "train": "Training"}.items()
    }
    | {
        "field": Split(
            title="Field (no labels)", examples="field/examples.csv", features="unseen/features.npy"
        )
    },
)

# The best three on the examples that tuning held out. Each has another parametrisation.
ENSEMBLE = Run(title="Ensemble", members=["hxe", "ps-softmax", "soft-max-margin"])


@torch.no_grad()
def embed(texts: list[str]) -> Tensor:
    """The encoder's sentence vectors: the mean over tokens, scaled to length 1."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
    vectors = torch.empty(len(texts), model.config.hidden_size)
    by_length = torch.tensor([len(text) for text in texts]).argsort(stable=True)
    for rows in tqdm(torch.split(by_length, 128), desc="Embedding"):
        tokens = tokenizer([texts[row] for row in rows], padding=True, truncation=True, return_tensors="pt")
        vectors[rows] = (model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(vectors)


def reduced(vectors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The training split's principal components, scaled to a mean variance of 1, in float16."""
    mean = vectors["train"].mean(0)
    axes = torch.linalg.svd((vectors["train"] - mean).double(), full_matrices=False).Vh[:DIMENSIONS].float()
    # An axis's sign is arbitrary, and differs between linear algebra libraries.
    axes *= axes.gather(1, axes.abs().argmax(1, keepdim=True)).sign()
    scale = ((vectors["train"] - mean) @ axes.T).std()
    return {split: ((values - mean) @ axes.T / scale).half() for split, values in vectors.items()}


def with_length(table: pd.DataFrame) -> pd.DataFrame:
    """A column to group the examples by, in about equal thirds."""
    words = table["text"].str.count(r"\S+")
    return table.assign(length=pd.cut(words, [0, 7, 12, np.inf], labels=["short", "medium", "long"]))


def write_examples(folder: Path, nouns: Path) -> None:
    task = wordnet.make_task(wordnet.read_nouns(nouns), SEED)
    features = reduced({split: embed(table["text"].tolist()) for split, table in task.splits.items()})
    for subfolder in task.splits:
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
    write_text(folder / "WORDNET-LICENSE.txt", wordnet.licence(nouns))
    tables = {"hierarchy": task.edges, "names": task.names}
    tables |= {f"{split}/examples": with_length(rows) for split, rows in task.splits.items()}
    for stem, table in tables.items():
        write_text(folder / f"{stem}.csv", table.to_csv(index=False, lineterminator="\n"))
    for split, values in features.items():
        np.save(folder / split / "features.npy", values.numpy())


def write_field(folder: Path) -> None:
    """The unseen classes as they would arrive in use, with no labels."""
    table = pd.read_csv(folder / "unseen/examples.csv", keep_default_na=False).drop(columns="label")
    (folder / "field").mkdir(exist_ok=True)
    write_text(folder / "field/examples.csv", table.to_csv(index=False, lineterminator="\n"))


def write_head(folder: Path, examples: TrainingSet, recipe: Recipe) -> dict[str, Any]:
    """Trains one head, saves it in float16, and returns its entry for hierviz.toml."""
    head = fit_head(examples, recipe, "cpu")
    path, classes = (
        f"heads/{recipe.loss}.safetensors",
        CLASS_LISTS[parametrisation_named(recipe.kind.parametrisation).spans[0]],
    )
    (folder / "heads").mkdir(exist_ok=True)
    (folder / path).write_bytes(
        head_file(head.weight.half(), head.bias.half(), History(examples.digest, head.losses))
    )
    write_text(folder / classes, "\n".join(head.columns) + "\n")
    return as_settings(run_entry(recipe, examples, "train", path, classes))


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    here = Path(__file__).parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="holds data.noun")
    parser.add_argument("--output", type=Path, default=here / "demo")
    parser.add_argument("--trials", type=Path, default=here / "tuning.csv", help="the record of the tuning")
    parser.add_argument(
        "--start",
        choices=("examples", "tuning", "heads"),
        default="examples",
        help="the first step to do again; the later two need neither WordNet nor the encoder",
    )
    options = parser.parse_args()
    folder = options.output

    if options.start == "examples":
        write_examples(folder, options.wordnet / "data.noun")
    write_field(folder)
    # Sums round differently with other numbers of threads.
    torch.set_num_threads(1)
    examples = training_set(Folder.at(folder), DEMO, "train")
    if options.start != "heads":
        write_text(options.trials, tuning.tune(examples, SEED).to_csv(index=False, lineterminator="\n"))
    recipes = tuning.best_recipes(pd.read_csv(options.trials), SEED)
    project = {
        "format": 2,
        "title": DEMO.title,
        "description": DEMO.description,
        "hierarchy": as_settings(DEMO.hierarchy),
        "splits": {name: as_settings(split) for name, split in DEMO.splits.items()},
        "runs": {
            recipe.loss.replace("_", "-"): write_head(folder, examples, recipe)
            for recipe in tqdm(recipes, desc="Training")
        }
        | {"ensemble": as_settings(ENSEMBLE)},
    }
    write_text(folder / "hierviz.toml", tomlkit.dumps(project))


if __name__ == "__main__":
    main()
