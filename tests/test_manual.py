import inspect
import re
import shlex
from importlib import import_module
from types import ModuleType

import pytest

import hierviz
from docs import build_reference as reference
from hierviz.cli.arguments import parser
from hierviz.project.locations import app_folder

PAGES = [app_folder() / "README.md", *sorted((app_folder() / "docs").rglob("*.md"))]
# The path and anchor in [text](path#anchor), in ![text](path), and in HTML's src="path".
LINK = r"""(?:\]\(|\bsrc=")(?!http)([^)"#]*)#?([^)"]*)[)"]"""


def public_callables():
    for module in reference.public_modules():
        for name, thing in reference.public_names(module).items():
            yield f"{module.__name__}.{name}", thing
            if inspect.isclass(thing):
                yield from ((f"{name}.{own}", one) for own, one in reference.public_members(thing).items())


def lacking_in_docstring(thing):
    text = inspect.getdoc(thing)
    if not text or (inspect.isclass(thing) and text.startswith(f"{thing.__name__}(")):
        return ["a docstring"]
    if reference.is_property(thing):
        return []
    taken, told = {one.name for one in reference.parameters(thing)}, set(reference.names_under(thing, "Args"))
    lacking = [f"the argument {name}" for name in sorted(taken - told)]
    is_function = not inspect.isclass(thing)
    # An exception has no signature to hold its arguments against.
    if is_function or not issubclass(thing, Exception):
        lacking += [f"a use for the argument {name}" for name in sorted(told - taken)]
    has_result = is_function and reference.result_type(thing) not in ("None", "NoReturn")
    if has_result and not reference.section(thing, "Returns"):
        lacking.append("its result")
    if (is_function or taken) and ">>>" not in text:
        lacking.append("an example")
    return lacking


def test_every_public_function_tells_its_arguments_and_result_with_an_example():
    pytest.importorskip("torchmetrics")
    lacking = {name: lacking_in_docstring(thing) for name, thing in public_callables()}
    assert {name: parts for name, parts in lacking.items() if parts} == {}


def test_the_check_of_docstrings_notices_what_is_lacking():
    def halve(number: float) -> float:
        """Divides by two.

        Args:
            value: Any.
        """

    assert lacking_in_docstring(halve) == [
        "the argument number",
        "a use for the argument value",
        "its result",
        "an example",
    ]


def test_the_reference_is_what_the_code_gives_now(monkeypatch):
    pytest.importorskip("torchmetrics")
    monkeypatch.setenv("NO_COLOR", "1")
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run `python -m docs.build_reference`."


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
