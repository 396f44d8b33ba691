"""Forecasts from any discharge, and from any day after one."""
