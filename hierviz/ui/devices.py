"""Where the engine runs, for every page."""

from hierviz.core.devices import device_titles
from hierviz.ui import choices

_DEVICE = "device"


def choose_device() -> None:
    titles = device_titles()
    alone = len(titles) == 1
    about = "Torch finds no GPU on this machine." if alone else "Where runs are evaluated, and heads trained."
    choices.select("Device", _DEVICE, titles, disabled=alone, help=about)


def chosen_device() -> str:
    titles = device_titles()
    return next(name for name in (choices.chosen(_DEVICE), *titles) if name in titles)
