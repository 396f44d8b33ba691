"""The stagewise path, its cross-validation, and confirmation of what it selects."""
