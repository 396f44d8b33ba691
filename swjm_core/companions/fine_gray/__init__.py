"""Elastic-net Fine-Gray regression for competing risks."""
