"""The parts of the Examples page."""
