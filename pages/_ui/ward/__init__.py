"""The parts of the Ward list page."""
