"""A result's warnings, by their codes."""


def codes(result):
    return [note.code for note in result.warnings]


def notes(result, code):
    return [note for note in result.warnings if note.code == code]
