"""The joint scale-change model: each factor speeds up a clock."""
