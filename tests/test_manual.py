import re
import shlex
from importlib import import_module
from types import ModuleType

import pytest

import hierviz
from hierviz.cli.arguments import parser
from hierviz.project.locations import app_folder

PAGES = [app_folder() / "README.md", *sorted((app_folder() / "docs").rglob("*.md"))]
# The path and anchor in [text](path#anchor), in ![text](path), and in HTML's src="path".
LINK = r"""(?:\]\(|\bsrc=")(?!http)([^)"#]*)#?([^)"]*)[)"]"""


def test_the_reference_has_every_public_name_and_command():
    text = (app_folder() / "docs" / "reference.md").read_text("utf-8")
    public = [getattr(hierviz, name) for name in hierviz.__all__]
    names = [
        *hierviz.__all__,
        *(name for one in public if isinstance(one, ModuleType) for name in one.__all__),
    ]
    names += [name for kind in (hierviz.Project, hierviz.Evaluation) for name in vars(kind) if name[0] != "_"]
    names += [f"hierviz {command}" for command in parser()._subparsers._group_actions[0].choices]
    assert [name for name in names if not re.search(rf"(\[|\*\*|`|# (hierviz\.)?){name}\b", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    for path, anchor in re.findall(LINK, page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_commands_on_the_pages_have_real_flags():
    blocks = re.findall(r"```sh\n(.*?)```", "".join(page.read_text("utf-8") for page in PAGES), re.DOTALL)
    commands = re.findall(r"\bhierviz (\w.*)", "".join(blocks).replace("\\\n", ""))
    assert commands
    for command in commands:
        assert parser().parse_known_args(shlex.split(command, comments=True))[1] == [], command


@pytest.mark.parametrize(
    "name", ["comparison", "deployment", "frameworks", "inspection", "losses", "plots", "training"]
)
def test_a_public_module_can_be_imported_from(name):
    if name == "frameworks":
        pytest.importorskip("torchmetrics")
    module = import_module(f"hierviz.{name}")
    assert module is getattr(hierviz, name)
    assert all(hasattr(module, public) for public in module.__all__)
