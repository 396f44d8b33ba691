"""The estimate that predictions use: every effect curved and shrunken, on a short form."""
