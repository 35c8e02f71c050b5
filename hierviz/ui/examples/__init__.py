"""The parts of the Examples page, and the links that lead to it."""
