"""Reading a class hierarchy from a file, in a format that is recognised by its content."""

from hierviz.io.hierarchies.formats import FORMATS, Format
from hierviz.io.hierarchies.loading import load_hierarchy

__all__ = ["FORMATS", "Format", "load_hierarchy"]
