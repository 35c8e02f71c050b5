"""Notes: what the user should know about a result, as text that code can tell apart without reading it."""

from collections.abc import Iterable, Mapping
from typing import Self


class Note(str):
    """A sentence, with a `code` for its kind. The words may change between releases, and the code stays.

    >>> note = Note("cut_down", "The hierarchy was cut down.")
    >>> note, note.about("ResNet"), note.about("ResNet").code
    ('The hierarchy was cut down.', 'ResNet: The hierarchy was cut down.', 'cut_down')
    """

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)

    def about(self, subject: str) -> "Note":
        return Note(self.code, f"{subject}: {self}")


def as_notes(texts: Iterable[str]) -> list[Note]:
    """Each text once. One that has no code yet, as a reader's remarks don't, gets the code "reading"."""
    return [text if isinstance(text, Note) else Note("reading", text) for text in dict.fromkeys(texts)]


def merged_notes(by_title: Mapping[str, Iterable[Note]]) -> list[Note]:
    """Each note once, after the titles of the runs that it is about, unless it is about all."""
    titles: dict[Note, list[str]] = {}
    for title, notes in by_title.items():
        for note in as_notes(notes):
            titles.setdefault(note, []).append(title)
    return [
        note if len(about) == len(by_title) else note.about(", ".join(about))
        for note, about in titles.items()
    ]
