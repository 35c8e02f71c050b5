"""Installing a plug-in for one test, as pip would: a module, and a folder that lists its entry points."""

from textwrap import dedent

from hierviz.evaluation.registering import CATALOGUES

LAB_TOOLS = """
import hierviz
from tests.heads import BEST_LEAF, SummedSoftmax

SCALE = 1


def module(tree):
    made = SummedSoftmax(tree)
    made.scale.data.fill_(SCALE)
    return made


SUMMED = hierviz.Parametrisation("summed", "Summed *up*", "A [softmax](x).", module, columns="leaves")
FAILING = hierviz.Rule("failing", "Failing", "It fails.", lambda p, tree: p)
"""
LAB_ENTRY_POINTS = {
    "hierviz.parametrisations": {"summed": "SUMMED", "broken": "NOT_THERE"},
    "hierviz.rules": {"best_leaf": "BEST_LEAF", "failing": "FAILING"},
}


def write_plug_in(folder, source, entry_points, package="lab-tools", version="1.0"):
    """`entry_points` is as in {"hierviz.metrics": {"near": "NEAR"}}. Put `folder` on the path afterwards."""
    module = package.replace("-", "_")
    record = folder / f"{module}-{version}.dist-info"
    record.mkdir(parents=True)
    (folder / f"{module}.py").write_text(dedent(source), encoding="utf-8")
    (record / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n", encoding="utf-8")
    sections = [
        f"[{group}]\n" + "".join(f"{name} = {module}:{attribute}\n" for name, attribute in entries.items())
        for group, entries in entry_points.items()
    ]
    (record / "entry_points.txt").write_text("".join(sections), encoding="utf-8")
    return module


def forget_plug_ins():
    """As in a new process."""
    for catalogue in CATALOGUES:
        vars(catalogue).pop("_entry_points", None)
        catalogue._registered.clear()
