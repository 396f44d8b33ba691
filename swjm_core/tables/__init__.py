"""From a file's bytes to a table of typed columns. Nothing here knows of patients."""
