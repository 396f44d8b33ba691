"""What the teaching lab works out and draws."""
