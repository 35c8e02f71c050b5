"""What a data file holds, before it is taken for scores, labels, classes or examples."""

from hierviz.io.contents.documents import Document
from hierviz.io.contents.formats import FORMATS, SUFFIXES, Content, FileFormat, format_of
from hierviz.io.contents.grid import FrameGrid, Grid, Matrix
from hierviz.io.contents.sheets import Sheet, grid_of
from hierviz.io.contents.stored import Arrays, Stored, in_memory

__all__ = [
    "FORMATS",
    "SUFFIXES",
    "Arrays",
    "Content",
    "Document",
    "FileFormat",
    "FrameGrid",
    "Grid",
    "Matrix",
    "Sheet",
    "Stored",
    "format_of",
    "grid_of",
    "in_memory",
]
