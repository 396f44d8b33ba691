"""The tabs of the teaching lab."""
