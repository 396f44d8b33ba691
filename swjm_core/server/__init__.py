"""Who may reach the dashboard, and what it starts with."""
