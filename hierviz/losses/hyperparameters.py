"""A number that the user sets, with what pages and commands need to offer it."""

from dataclasses import dataclass
from math import inf, isfinite
from numbers import Real

from hierviz.errors import InputError, quoted


@dataclass(frozen=True)
class Hyperparameter:
    name: str
    title: str
    help: str
    default: float
    lowest: float = 0
    highest: float = inf
    is_whole: bool = False

    @property
    def words(self) -> str:
        """The title within a sentence."""
        return self.title.lower()

    def checked(self, value: object) -> float:
        """The value as a plain float, or as an int where it must be whole."""
        number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else inf
        is_within = isfinite(number) and self.lowest <= number <= self.highest
        if is_within and (number.is_integer() or not self.is_whole):
            # Adding zero turns -0.0 into 0.0, which is the same setting.
            return int(number) if self.is_whole else number + 0.0
        upwards = "up" if self.highest == inf else f"to {self.highest:.12g}"
        kind = "whole number" if self.is_whole else "number"
        raise InputError(f"{self.name} is {quoted(value)}. Use a {kind} from {self.lowest:g} {upwards}.")
