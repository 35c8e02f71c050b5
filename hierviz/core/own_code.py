"""What is said of a user's own metric, parametrisation or rule when it is ill-made, or fails."""

from hierviz.errors import InputError, quoted


def check_definition(kind: str, texts: tuple[object, ...], code: object, usage: str) -> None:
    """`texts` begin with the name. `usage` says what the code is, with an example."""
    if not (all(isinstance(text, str) for text in texts) and texts[0] and callable(code)):
        raise InputError(f"A {kind} has a name, a title and a line of help, all as text, and then {usage}.")


def failure(kind: str, name: str, part: str, error: Exception, hint: str = "") -> InputError:
    """`part` is what holds the user's code, such as "formula"."""
    cause = f"{type(error).__name__}: {error}"
    return InputError(f"The {kind} {quoted(name)} failed. Mend its {part}. {hint}{cause}")
