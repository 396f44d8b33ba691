"""Results as words and tables, for pages, charts, downloads and the terminal."""
