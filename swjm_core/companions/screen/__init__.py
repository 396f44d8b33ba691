"""The rule-release screen for effects of any shape."""
