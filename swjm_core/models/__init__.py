"""The joint models: linear predictors in, two residual vectors out."""
