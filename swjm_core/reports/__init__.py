"""Self-contained HTML reports: no script, no outside request, and ready to print."""
