"""What a fitted model says about one patient."""
