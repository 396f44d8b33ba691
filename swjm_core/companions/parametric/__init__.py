"""Weibull and other accelerated failure time models."""
