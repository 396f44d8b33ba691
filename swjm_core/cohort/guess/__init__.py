"""A first guess at which column is which, from names and contents. Where two readings stay plausible, it asks."""
