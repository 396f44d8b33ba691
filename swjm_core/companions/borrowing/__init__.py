"""Help from a published model or another site's."""
