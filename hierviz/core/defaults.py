"""A default that can be told, with `is`, from the same number when a user states it."""


class _Default(float):
    pass


DEFAULT_TARGET: float = _Default(0.95)
