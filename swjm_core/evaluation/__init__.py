"""How far a fit can be trusted: against known truth, against other fits and on new patients."""
