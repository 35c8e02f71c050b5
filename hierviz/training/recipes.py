"""All that decides a head besides its examples: the loss, the optimiser's settings and the seed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from hierviz.errors import InputError, choose, quoted
from hierviz.losses import LOSSES, Loss
from hierviz.losses.hyperparameters import Hyperparameter

OPTIMISER = (
    Hyperparameter("epochs", "Epochs", "Passes over the training examples.", 10, 1, is_whole=True),
    Hyperparameter("learning_rate", "Learning rate", "AdamW's, at first. It falls to 0.", 0.01, 1e-8, 10),
    Hyperparameter("weight_decay", "Weight decay", "AdamW's. More of it gives less confident heads.", 0.3),
    Hyperparameter("batch_size", "Batch size", "Examples in each step.", 256, 1, is_whole=True),
)
_SEED = Hyperparameter("seed", "Seed", "Decides the order of the examples.", 0, 0, 2**32 - 1, is_whole=True)


def settings_of(loss: str) -> dict[str, Hyperparameter]:
    """The loss's own hyper-parameters, and then the optimiser's."""
    return {setting.name: setting for setting in (*choose(LOSSES, loss, "loss").hyperparameters, *OPTIMISER)}


def numbers_in(text: str, what: str) -> list[float]:
    """From "0, 0.5 1e-3"."""
    with suppress(ValueError):
        if numbers := [float(word) for word in text.replace(",", " ").split()]:
            return numbers
    raise InputError(f"{what} is {quoted(text)}. Give one or more numbers, such as: 0, 1, 2")


@dataclass(frozen=True, init=False)
class Recipe:
    """How to train one head: a loss, its settings and a seed.

    Args:
        loss: A name in `hierviz.losses.LOSSES`.
        seed: Decides the order of the examples.
        **hyperparameters: Any of the loss's own, and `epochs`, `learning_rate`, `weight_decay` or
            `batch_size`. The attribute of this name has them all, with those left out at their defaults.

    >>> recipe = hierviz.training.Recipe("soft_max_margin", alpha=2, epochs=5)
    >>> recipe.title, recipe.hyperparameters["epochs"], recipe.seed
    ('Soft-max-margin, α = 2', 5, 0)
    """

    loss: str
    hyperparameters: Mapping[str, float] = field(hash=False)
    seed: int

    def __init__(self, loss: str = "flat_softmax", *, seed: float = 0, **hyperparameters: float) -> None:
        settings = settings_of(loss)
        if unknown := [name for name in hyperparameters if name not in settings]:
            raise InputError(
                f"{LOSSES[loss].title} has no hyper-parameter {quoted(unknown[0])}. "
                f"Choose from: {', '.join(settings)}."
            )
        values = {name: one.checked(hyperparameters.get(name, one.default)) for name, one in settings.items()}
        if values["learning_rate"] * values["weight_decay"] >= 1:
            raise InputError(
                "Each step would wipe out the weights. Keep learning_rate × weight_decay below 1."
            )
        vars(self).update(loss=loss, hyperparameters=values, seed=_SEED.checked(seed))

    @property
    def kind(self) -> type[Loss]:
        """The loss's class."""
        return LOSSES[self.loss]

    @property
    def title(self) -> str:
        """The loss, and those of its own hyper-parameters that are not left switched off."""
        return self.title_with([])

    def title_with(self, names: Iterable[str]) -> str:
        """The title, with further settings in it.

        Args:
            names: Those of the hyper-parameters to show, besides the ones that `title` has.

        Returns:
            The loss's title, and then each setting with its value.

        >>> hierviz.training.Recipe("hxe", alpha=0.2).title_with(["epochs"])
        'HXE, α = 0.2, epochs = 10'
        """
        settings, values = settings_of(self.loss), self.hyperparameters
        shown = {*names, *(one.name for one in self.kind.hyperparameters if one.default or values[one.name])}
        parts = (f"{one.words} = {values[name]:.12g}" for name, one in settings.items() if name in shown)
        return ", ".join([self.kind.title, *parts])

    def changed(self, **changes: float) -> "Recipe":
        """A recipe like this one.

        Args:
            **changes: A `seed`, or any hyper-parameters.

        Returns:
            A new recipe, with the same loss.

        >>> hierviz.training.Recipe("hxe", alpha=0.2).changed(alpha=0.5).title
        'HXE, α = 0.5'
        """
        return Recipe(self.loss, **{"seed": self.seed, **self.hyperparameters, **changes})

    def sweep(self, *, seeds: Iterable[float] | None = None, **values: Iterable[float]) -> list["Recipe"]:
        """Recipes like this one, for every combination of some values and seeds.

        Args:
            seeds: By default, only this recipe's.
            **values: A list for each hyper-parameter that is to vary.

        Returns:
            The recipes, with no repeats. The seed varies fastest.

        >>> recipes = hierviz.training.Recipe("soft_max_margin").sweep(alpha=[0, 5], seeds=[0, 1])
        >>> [(each.hyperparameters["alpha"], each.seed) for each in recipes]
        [(0.0, 0), (0.0, 1), (5.0, 0), (5.0, 1)]
        """
        recipes = [self]
        for name, listed in (values | ({} if seeds is None else {"seed": seeds})).items():
            if isinstance(listed, str) or not isinstance(listed, Iterable) or not (listed := list(listed)):
                raise InputError(f"Give a list with at least one value for {name}.")
            recipes = [recipe.changed(**{name: value}) for recipe in recipes for value in listed]
        return list(dict.fromkeys(recipes))
