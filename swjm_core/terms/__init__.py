"""From what a user types to the numeric terms of a model."""
