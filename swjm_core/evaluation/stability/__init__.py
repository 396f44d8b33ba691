"""Whether other patients would have given the same variables."""
