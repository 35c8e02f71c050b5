"""Figures of one example, and of the tree at one threshold."""
