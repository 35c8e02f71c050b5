"""The `hierviz` command. A command's own module is imported only when it runs, so that --help is quick."""

import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from io import TextIOWrapper

from hierviz.cli.arguments import parser
from hierviz.core.imports import import_quickly
from hierviz.errors import InputError, InputWarning


def main(arguments: Sequence[str] | None = None) -> int:
    """Results go to stdout, and progress and warnings to stderr. Bad input gives 2.

    A command that gives a verdict keeps 1 for a bad one, so any failure of it gives 2.
    """
    given = list(sys.argv[1:] if arguments is None else arguments)
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help", "--version")):
        given.insert(0, "serve")
    for stream in (sys.stdout, sys.stderr):
        # A name that the terminal's encoding lacks must not stop the command.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = parser().parse_args(given)
    has_verdict = getattr(options, "has_verdict", False)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            status: int | None = import_quickly(f"hierviz.cli.{options.command}").run(options)
            sys.stdout.flush()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush and fail again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2 if has_verdict else 1
    except Exception:
        if not has_verdict:
            raise
        traceback.print_exc()
        return 2
    return status or 0
