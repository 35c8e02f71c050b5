"""The parts of the Deploy page."""
