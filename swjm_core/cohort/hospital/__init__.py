"""A hospital's own tables: which is which, who is in the cohort, and what was known at each discharge."""
