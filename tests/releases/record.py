"""Records what a release promises: its public names, files that it wrote, and the figures that it gave.

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/releases/record.py tests/releases/COMMIT

The tests beside this file hold today's code against every such folder. Never change one.
"""

import inspect
import json
import shutil
import sys
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import hierviz
from hierviz import Project, comparison, deployment, training
from hierviz.cli.arguments import parser
from hierviz.core.metrics import Metric, Outcomes

MODULES = ("comparison", "deployment", "inspection", "losses", "plots", "training")
# Functions return these. Their constructors took private types, so no program could call them.
RESULTS = ("Evaluation", "Policy", "Predictions", "Readout", "Differences", "Outcomes")
FAMILIES = {
    "bird": {"owl": ["barn", "snowy"], "crow": ["raven", "rook"]},
    "mammal": {"cat": ["lion", "lynx"], "dog": ["fox", "wolf"]},
}
PATHS = [
    ("animal", group, family, leaf)
    for group, families in FAMILIES.items()
    for family, leaves in families.items()
    for leaf in leaves
]
CLASSES = sorted(path[-1] for path in PATHS)
EXAMPLES = 90


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [
        [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)] for one in found
    ]


def members(kind, instance):
    """Each public member's parameters, or None where it takes none. Torch's own are torch's to keep."""
    annotated = (name for base in kind.__mro__ for name in vars(base).get("__annotations__", ()))
    inherited = {*dir(torch.nn.Module()), *torch.nn.Module.__annotations__, *dir(ValueError)} - {"forward"}
    names = {*dir(kind), *annotated, *getattr(instance, "__dict__", ())} - inherited
    found = {name: getattr(kind, name, None) for name in sorted(names) if not name.startswith("_")}
    if kind.__name__ not in RESULTS and not issubclass(kind, Exception):
        found["__init__"] = kind.__init__
    return {
        name: parameters(one) if inspect.isroutine(one) and callable(one) else None
        for name, one in found.items()
    }


def public_names():
    """{dotted name: parameters or None}."""
    tree = hierviz.Hierarchy.from_paths(PATHS)
    ev = hierviz.evaluate(tree, np.eye(8), range(8), parametrisation="flat_softmax", classes=CLASSES)
    guarantee, first = ev.threshold_for(0.5, 0.5), torch.tensor([1])
    instances = [ev, tree, Project("nowhere"), comparison.Comparison({"": ev}), guarantee]
    instances += [kind(tree) for kind in hierviz.losses.LOSSES.values()]
    instances += [Outcomes(tree, first, first, first < 0)]

    public = {f"hierviz.{name}": getattr(hierviz, name) for name in hierviz.__all__}
    for module in MODULES:
        home = getattr(hierviz, module)
        public |= {f"hierviz.{module}.{name}": getattr(home, name) for name in home.__all__}
    public |= {"hierviz.core.metrics.Metric": Metric, "Outcomes": Outcomes, "Guarantee": type(guarantee)}
    found = {}
    for name, value in public.items():
        found[name] = parameters(value) if inspect.isfunction(value) else None
        if inspect.isclass(value):
            instance = next((one for one in instances if type(one) is value), None)
            found |= {f"{name}.{member}": taken for member, taken in members(value, instance).items()}
    return found


def flags():
    """{"command flag": how it is given}."""
    commands = parser()._subparsers._group_actions[0].choices
    return {
        f"{name} {flag}": {
            "kind": type(action).__name__,
            "values": action.nargs,
            "default": action.default,
            "choices": sorted(action.choices or ()),
            "required": action.required,
        }
        for name, command in commands.items()
        for action in command._actions
        for flag in action.option_strings or [action.metavar or action.dest]
    }


def figures_of(evaluation):
    curve = evaluation.curve("f1", "distance")
    # New metrics come after those of the first release.
    means = list(evaluation.at(0.6).values())[:12]
    return {
        "numbers": [*evaluation.summary().values(), *means, curve.y.mean()],
        "answers": " ".join(evaluation.predict(0.6)),
        "names": " ".join(evaluation.tree.names),
        "ids": evaluation.ids and " ".join(evaluation.ids),
        "columns": None if evaluation.examples is None else list(evaluation.examples),
        "order_assumed": evaluation.order_assumed,
    }


def figures(folder):
    """Of every run of every project on each of its splits, of every saved run, and of every policy."""
    found = {}
    for path in sorted(folder.glob("projects/*")):
        project = Project(path)
        for split in project.splits:
            for run in project.summary(split).index:
                found[f"{path.name} {run} {split}"] = figures_of(project.evaluate(run, split))
    for path in sorted(folder.glob("*.hierviz")):
        found[path.name] = figures_of(hierviz.load_evaluation(path))
    for path in sorted(folder.glob("policy-*.json")):
        policy = hierviz.load_policy(path)
        scores = folder / "files" / ("top3.jsonl" if policy.top_k else "logits.npy")
        answers = pd.concat(deployment.predict_batches(policy, scores))
        found[path.name] = {"numbers": answers["confidence"].tolist(), "answers": " ".join(answers["node"])}
    return found


def write_inputs(files):
    random = np.random.default_rng(0)
    steps = np.array(sorted(PATHS, key=lambda path: path[-1]))
    labels = random.integers(len(CLASSES), size=EXAMPLES)
    logits = (1.5 * (steps[labels, None] == steps).sum(2) + random.normal(0, 1, (EXAMPLES, 8))).astype("f4")
    p = pd.DataFrame(torch.tensor(logits).softmax(1).numpy(), columns=CLASSES)
    ids = [f"p{row}" for row in range(EXAMPLES)]
    files.mkdir(parents=True)
    for name, array in {"logits": logits, "reversed": logits[:, ::-1], "positions": labels}.items():
        np.save(files / f"{name}.npy", array)
    np.save(files / "nodes.npy", random.normal(0, 2, (EXAMPLES, 14)).astype("f4"))
    p.assign(id=ids).to_csv(files / "probabilities.csv", index=False, float_format="%.4f")
    examples = pd.DataFrame({"id": ids, "label": steps[labels, -1], "site": labels % 2})
    examples.to_csv(files / "examples.csv", index=False)
    best = (row.nlargest(3).astype(float).round(4) for _, row in p.iterrows())
    edges = list(dict.fromkeys(pair for path in PATHS for pair in pairwise(path)))
    newick = ",".join(
        "({}){}".format(",".join(f"({','.join(leaves)}){name}" for name, leaves in families.items()), group)
        for group, families in FAMILIES.items()
    )
    texts = {
        "top3.jsonl": [json.dumps({"classes": list(row.index), "scores": row.tolist()}) for row in best],
        "classes.txt": CLASSES,
        "reversed.txt": CLASSES[::-1],
        "names.txt": [f"{leaf}\tThe {leaf}" for leaf in CLASSES[1:]],
        "tree-edges.csv": ["parent,child", *map(",".join, edges)],
        "tree-paths.txt": [" > ".join(path) for path in PATHS],
        "tree-ranks.csv": ["kingdom,class,family,species", *map(",".join, PATHS)],
        "tree-nested.json": [json.dumps({"animal": FAMILIES})],
        "tree-newick.nwk": [f"({newick})animal;"],
        "tree-parents.tsv": ["id\tparent", "animal\t", *(f"{child}\t{parent}" for parent, child in edges)],
    }
    for name, lines in texts.items():
        (files / name).write_text("\n".join(lines) + "\n", "utf-8")
    return logits, labels


def write_stored(folder):
    files, projects = folder / "files", folder / "projects"
    logits, labels = write_inputs(files)
    edges, flat = files / "tree-edges.csv", {"parametrisation": "flat_softmax"}
    listed = flat | {"classes": files / "classes.txt"}
    for path in files.glob("tree-*"):
        Project(projects / path.stem).add_runs(
            files / "logits.npy", examples=files / "examples.csv", hierarchy=path, **listed
        )

    project = Project(projects / "by-path")
    hierarchy = {"path": edges, "names": files / "names.txt"}
    project.add_runs({"A": files / "logits.npy"}, files / "positions.npy", hierarchy=hierarchy, **listed)
    project.add_runs(files / "reversed.npy", classes=files / "reversed.txt", temperature=2.0, **flat)
    project.add_runs(
        [files / "probabilities.csv", files / "top3.jsonl"], parametrisation="leaf_probabilities"
    )
    project.add_runs(files / "nodes.npy", parametrisation="conditional_softmax")
    project.add_runs({"A": files / "logits.npy"}, ["owl"] * EXAMPLES, split="Unseen", unseen=True, **listed)

    tree = hierviz.load_hierarchy(edges)
    project = Project(projects / "by-upload")
    project.add_runs({"Few": logits[:, :6]}, labels % 6, hierarchy=tree, classes=CLASSES[:6], **flat)
    project.add_runs({"All": logits}, classes=CLASSES, group="Mine", seed=1, **flat)
    project.add_runs({"Likely": logits[:, :6]}, hyperparameters={"alpha": 2}, **flat)

    project = Project(projects / "assumed")
    project.add_runs({"Assumed": logits, "Confirmed": -logits}, labels, hierarchy=edges, **flat)
    project.confirm_order("confirmed")
    project = Project(projects / "named-later")
    project.add_runs({"Named": logits}, labels, hierarchy=edges, **flat)
    project.name_columns("named", CLASSES)

    for name, classes in (("heads", CLASSES), ("heads-assumed", None)):
        project = Project(projects / name)
        given = ({"train": each[:50], "test": each[50:]} for each in (logits, labels))
        training.add_features(project, *given, hierarchy=edges, classes=classes)
        training.train(project, [training.Recipe(loss, epochs=20) for loss in ("hxe", "ps_softmax")])

    limits = {"min_threshold": 0.1, "temperature": 1.5, "candidates": ["owl", "cat", "fox", "bird"]}
    for name, options in (("plain", listed), ("assumed", flat), ("limited", listed | limits)):
        accumulator = hierviz.Accumulator(tree, rules=["top_down", "climbing"], **options)
        accumulator.update(logits, labels[::-1] if name == "assumed" else labels, range(EXAMPLES))
        accumulator.compute().save(folder / f"{name}.hierviz")
    project = Project(projects / "saved")
    project.add_evaluations([folder / "plain.hierviz", folder / "assumed.hierviz"])
    project.add_evaluations({"Uploaded": hierviz.load_evaluation(folder / "limited.hierviz")})

    top_k = {"parametrisation": "leaf_probabilities", "classes": CLASSES}
    for name, scores, options in (("full", "logits.npy", listed), ("top-k", "top3.jsonl", top_k)):
        evaluation = hierviz.evaluate(tree, files / scores, labels, **options)
        parts = deployment.partition(evaluation, fit_temperature=name == "full")
        deployment.deploy(parts, 0.8, 0.8).save_policy(folder / f"policy-{name}.json")


def write_json(path, entries):
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore", hierviz.InputWarning)
    target = Path(sys.argv[1]).resolve()
    write_stored(target)
    write_json(target / "figures.json", figures(target))
    write_json(target / "names.json", public_names())
    write_json(target / "flags.json", flags())
    for path in target.glob("projects/*/.*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
