"""Installing a plug-in for one test, as pip would: a module, and a folder that lists its entry points."""

from textwrap import dedent

from hierviz.core.metrics import METRIC_CATALOGUE

CATALOGUES = [METRIC_CATALOGUE]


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
