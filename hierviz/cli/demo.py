"""`hierviz demo`: a project to imitate."""

from argparse import Namespace

from hierviz.project.demo import EXAMPLE_FOLDER, write_demo
from hierviz.project.folder import Folder


def run(options: Namespace) -> None:
    write_demo(Folder.at(options.folder).path)
    print(f"Wrote the demo to {options.folder}. Read its hierviz.toml, or open it with `hierviz serve`.")
    print(f"Its folder {EXAMPLE_FOLDER} has the small files that the manual's examples use.")
