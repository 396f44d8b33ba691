"""The shapes that a table of patients may have, and how each becomes follow-up."""
