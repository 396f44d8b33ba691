"""Results as figures, for pages, reports and notebooks."""
