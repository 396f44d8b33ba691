"""From typed tables to a checked cohort."""
