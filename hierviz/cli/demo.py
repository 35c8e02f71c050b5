"""`hierviz demo`: a project to imitate."""

from argparse import Namespace

from hierviz.project.demo import write_demo
from hierviz.project.folder import Folder


def run(options: Namespace) -> None:
    write_demo(Folder.at(options.folder).path)
    print(f"Wrote the demo to {options.folder}. Read its hierviz.toml, or open it with `hierviz serve`.")
