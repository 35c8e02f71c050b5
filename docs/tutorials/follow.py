"""Follows a tutorial in the current folder, for its test and its pictures.

Its `python` blocks share their names, and each `sh` block is a command. A `text` block is what the block
before it prints, and a block that has none prints nothing.
"""

import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from hierviz.cli.main import main

_BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Step:
    code: str
    shown: str
    printed: str
    status: int
    """What a command exits with."""


class Tutorial:
    def __init__(self, name: str) -> None:
        self.name = name
        self.text = (Path(__file__).parent / f"{name}.md").read_text("utf-8")
        self.names: dict[str, Any] = {}
        self.served: list[str] = []
        """The arguments of its `hierviz serve`. That never returns, so it is left to the caller."""

    def follow(self) -> list[Step]:
        steps = []
        for language, code, shown in _BLOCK.findall(self.text):
            status = 0
            with redirect_stdout(StringIO()) as output, redirect_stderr(output):
                if language == "python":
                    exec(code, self.names)
                else:
                    status = self._run_command(code)
            steps.append(Step(code, shown, output.getvalue(), status))
        return steps

    def _run_command(self, line: str) -> int:
        match shlex.split(line):
            case ["hierviz", "serve", *arguments]:
                self.served = arguments
                return 0
            case ["hierviz", *arguments]:
                return main(arguments)
        raise ValueError(f"A tutorial can only run hierviz, and this one has: {line}")
