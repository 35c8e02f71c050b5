"""Files to plain records, and back. `formats` opens a file, and a reader for each role sits on top of it."""

__all__: list[str] = []
