"""Where the engine runs, for every page."""

from hierviz.core.devices import device_titles
from hierviz.ui import choices, controls


def choose_device() -> None:
    if len(titles := device_titles()) > 1:
        controls.select("Device", choices.DEVICE, titles, help="Where runs are evaluated, and heads trained.")


def chosen_device() -> str:
    return choices.one_of("Device", choices.DEVICE, device_titles())
