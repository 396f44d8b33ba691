"""The joint frailty model: each factor multiplies a rate."""
