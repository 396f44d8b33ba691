"""From a list of patients, or a hospital's export, to a ranked list on which everybody stands."""
