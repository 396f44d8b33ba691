"""From a file to a checked cohort, and from covariates to numeric terms."""
