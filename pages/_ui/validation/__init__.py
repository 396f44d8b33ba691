"""The parts of the Validation page."""
