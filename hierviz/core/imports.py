"""Importing torch and the rest, which is most of a command's start."""

import gc
from importlib import import_module
from types import ModuleType


def import_quickly(name: str) -> ModuleType:
    """Modules last as long as the process, so the garbage collector skips them, both now and later.

    It would otherwise take a quarter of the import's time, and stall the dashboard now and then.
    """
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
